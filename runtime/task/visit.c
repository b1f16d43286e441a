/* Calls that run on another worker. */
#include "task/visit.h"

#include <stdlib.h>

#include <weft/memory.h>

#include "task/failure.h"
#include "task/local.h"
#include "task/operation.h"
#include "task/resource.h"
#include "task/spawn.h"
#include "task/statistics.h"

struct wf_visit {
    _Atomic int references; /* the proxy, the guest, and a cancellation on its way */
    wf_mail start, cancel, result;

    /* Fixed before the host hears of it. The proxy outlives the guest, so its frame can be read. */
    wf_worker *home;
    wf_task_node *proxy;
    wf_origin *origin;
    bool portable;
    bool is_scope, is_grouped;
    wf_time offered_at;

    /* Under the home worker's lock, once offered. */
    wf_link link;
    wf_worker *host;

    /* The home worker's. */
    bool sent, cancel_sent, returned;

    /* The host's, until `result` is posted. */
    wf_task guest;
    wf_status status;
    char *message;
};

void wf_visit_release(wf_visit *visit) {
    if (--visit->references > 0) return;

    free(visit->origin);
    free(visit->message);
    free(visit);
}

/* ---- On the host ---- */

static void guest_ended(wf_task_node *guest) {
    wf_visit *visit = guest->extra->visit;
    const char *text = wf_failure_text(guest->extra->failure, guest->status);

    visit->status = guest->status;
    if (text != wf_status_text(guest->status)) visit->message = strdup(text);
    wf_mailbox_post(visit->home, &visit->result);
}

static void start_guest(wf_mail *mail) {
    wf_visit *visit = WF_CONTAINER_OF(mail, wf_visit, start);
    wf_worker *host = wf_this_worker;

    wf_task_node *guest =
        wf_spawn_top(host, visit->proxy->node.type, wf_task_frame(visit->proxy), guest_ended);
    if (!guest) {
        visit->status = WF_NO_MEMORY;
        wf_mailbox_post(visit->home, &visit->result);
        return;
    }

    visit->references++;
    visit->guest.handle = wf_node_handle(host, &guest->node);
    guest->extra->visit = visit;
    guest->extra->origin = visit->origin;
    guest->extra->is_scope = visit->is_scope;
    if (visit->is_grouped) guest->node.flags |= WF_FLAG_GROUPED;
}

static void cancel_guest(wf_mail *mail) {
    wf_visit *visit = WF_CONTAINER_OF(mail, wf_visit, cancel);
    wf_cancel(visit->guest);
    wf_visit_release(visit);
}

static wf_visit *take_offer(wf_worker *victim, wf_worker *thief) {
    pthread_mutex_lock(&victim->offers_lock);
    wf_link *link = wf_list_pop(&victim->offers);
    wf_visit *visit = link ? WF_CONTAINER_OF(link, wf_visit, link) : NULL;
    if (visit) {
        visit->host = thief;
        thief->runtime->offer_count--;
    }
    pthread_mutex_unlock(&victim->offers_lock);
    return visit;
}

bool wf_visit_steal(wf_worker *thief) {
    wf_runtime *runtime = thief->runtime;
    int count = runtime->config.workers;

    for (int step = 1; step < count && runtime->offer_count > 0; step++) {
        wf_visit *visit = take_offer(runtime->workers[(thief->index + step) % count], thief);
        if (!visit) continue;

        thief->statistics.steals++;
        wf_statistics_add_start_delay(thief, visit->offered_at);
        start_guest(&visit->start);
        return true;
    }
    return false;
}

/* ---- At home ---- */

static void receive_result(wf_mail *mail) {
    wf_visit *visit = WF_CONTAINER_OF(mail, wf_visit, result);
    visit->returned = true;
    wf_task_wake(visit->home, visit->proxy);
}

static bool prepare(wf_visit *visit) {
    visit->is_scope = wf_task_is_scope(visit->proxy);
    visit->is_grouped = wf_task_has(visit->proxy, WF_FLAG_GROUPED);
    visit->origin = wf_origin_make(visit->proxy);
    return visit->origin != NULL;
}

void wf_visit_start(wf_worker *worker, wf_task_node *proxy) {
    wf_visit *visit = proxy->extra->visit;
    if (visit->portable) wf_list_append(&worker->unpublished, &visit->link);
}

void wf_visit_publish(wf_worker *worker) {
    wf_runtime *runtime = worker->runtime;
    wf_time now = wf_now();
    int published = 0;

    for (wf_link *link; (link = wf_list_pop(&worker->unpublished));) {
        wf_visit *visit = WF_CONTAINER_OF(link, wf_visit, link);
        if (!prepare(visit)) continue;

        visit->offered_at = now;
        visit->sent = true;
        published++;
        pthread_mutex_lock(&worker->offers_lock);
        wf_list_append(&worker->offers, link);
        runtime->offer_count++;
        pthread_mutex_unlock(&worker->offers_lock);
    }

    for (int index = 0; index < runtime->config.workers && published > 0; index++) {
        if (index != worker->index) published -= wf_mailbox_rouse(runtime->workers[index]);
    }
}

bool wf_visit_take_back(wf_task_node *proxy) {
    wf_visit *visit = proxy->extra->visit;
    if (!visit->portable) return false;

    pthread_mutex_lock(&visit->home->offers_lock);
    bool here = !visit->host;
    if (here) wf_list_remove(&visit->link);
    if (here && visit->sent) visit->home->runtime->offer_count--;
    pthread_mutex_unlock(&visit->home->offers_lock);

    if (here) proxy->node.flags &= ~WF_FLAG_PROXY;
    return here;
}

wf_status wf_visit_follow(wf_task_node *proxy) {
    wf_visit *visit = proxy->extra->visit;
    bool cancelled = wf_task_has(proxy, WF_FLAG_CANCELLED);

    if (visit->returned) {
        return visit->message ? wf_fail(visit->status, "%s", visit->message) : visit->status;
    }

    if (!visit->sent) {
        if (cancelled) return WF_CANCELLED;
        if (!prepare(visit)) return WF_NO_MEMORY;
        visit->sent = true;
        wf_mailbox_post(visit->host, &visit->start);
    } else if (cancelled && !visit->cancel_sent) {
        visit->cancel_sent = true;
        visit->references++;
        wf_mailbox_post(visit->host, &visit->cancel);
    }
    return wf_task_park(proxy);
}

static const wf_node *bound_resource(const wf_task_node *task) {
    const wf_node *resource = task->resources;
    while (resource && resource->resource_kind->shared)
        resource = resource->next;
    return resource;
}

/* Makes `task` a proxy; with no `host`, a portable one. */
static bool make_proxy(wf_worker *worker, wf_task_node *task, wf_worker *host) {
    if (!wf_task_extend(task)) return false;
    if (task->extra->visit) wf_panic("this call has been given a place to run already");

    wf_visit *visit = wf_alloc_shared(sizeof *visit);
    if (!visit) return false;

    *visit = (wf_visit){
        .references = 1,
        .start.deliver = start_guest,
        .cancel.deliver = cancel_guest,
        .result.deliver = receive_result,
        .home = worker,
        .proxy = task,
        .portable = !host,
        .host = host,
    };
    task->extra->visit = visit;
    task->node.flags |= WF_FLAG_PROXY;
    return true;
}

/* Without memory for a visit, it simply runs here. */
wf_op wf_portable(wf_op call) {
    wf_worker *worker = wf_worker_required();
    wf_task_node *task = wf_op_take_call(worker, call, "wf_portable");

    if (task && worker->runtime->config.workers > 1 && !bound_resource(task) &&
        !wf_task_has(task, WF_FLAG_CANCELLED)) {
        make_proxy(worker, task, NULL);
    }
    return call;
}

static void check_can_leave(const wf_task_node *task) {
    const wf_node *bound = bound_resource(task);
    if (bound) wf_panic("a %s cannot go to another worker", bound->resource_kind->name);
}

wf_op wf_on_worker(int index, wf_op call) {
    wf_worker *worker = wf_worker_required();
    wf_task_node *task = wf_op_take_call(worker, call, "wf_on_worker");
    if (!task || index == worker->index) return call;

    int count = worker->runtime->config.workers;
    if (index < 0 || index >= count) {
        wf_discard(call);
        return wf_always(wf_fail(WF_INVALID, "run on worker %d: there are only %d", index, count));
    }

    check_can_leave(task);
    return make_proxy(worker, task, worker->runtime->workers[index]) ? call
                                                                     : wf_op_out_of_memory(call);
}

/* What the model was given serves every copy, and so must last until they have all ended. */
static void share_belongings(wf_task_node *model, wf_task_node *scope) {
    while (model->resources)
        wf_resource_move(scope, model->resources);

    if (!model->extra) return;

    scope->extra->locals = model->extra->locals;
    model->extra->locals = NULL;
}

wf_op wf_on_every_worker(wf_op call) {
    wf_worker *worker = wf_worker_required();
    wf_task_node *model = wf_op_take_call(worker, call, "wf_on_every_worker");
    size_t count = (size_t)worker->runtime->config.workers;
    if (model) check_can_leave(model);
    if (!model || count == 1) return call;

    wf_op *parts = wf_alloc(count * sizeof *parts);
    if (!parts) return wf_op_out_of_memory(call);

    for (int index = 0; (size_t)index < count; index++) {
        wf_task_node *copy = index == worker->index
                                 ? model
                                 : wf_task_copy(worker, worker->task, model->node.type,
                                                wf_task_frame(model), wf_task_is_scope(model));
        if (copy) copy->node.flags |= model->node.flags & (WF_FLAG_SHIELDED | WF_FLAG_GROUPED);
        parts[index] = copy ? wf_on_worker(index, wf_op_of(worker, &copy->node))
                            : wf_op_constant(WF_NO_MEMORY);
    }

    wf_op all = wf_all_of(NULL, parts, count);
    wf_free(parts, count * sizeof *parts);
    if (!wf_op_is_constant(all)) share_belongings(model, (wf_task_node *)all.handle.node);
    return all;
}
