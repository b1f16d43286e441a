/* The wait between requests is wf_within() with a deadline that a drain can bring forward. Most
 * connections are idle most of the time, and this spares each a wf_shutdown_requested(). */
#include "server/idle.h"

/* A connection that has said nothing may be a browser's spare, or may have a request on its way. */
#define SILENT_GRACE WF_SECONDS(1)

static void expire(wf_timer *timer) {
    wf_idle_timer *wait = WF_CONTAINER_OF(timer, wf_idle_timer, timer);
    wf_list_remove(&wait->link);
    wf_op_wake(wait);
}

static wf_status commit_idle(void *state) {
    const wf_idle_timer *wait = state;
    return wf_link_is_listed(&wait->link) ? WF_PENDING : WF_TIMED_OUT;
}

void wf_idle_timer_release(void *state) {
    wf_idle_timer *wait = state;
    wf_timer_stop(&wait->timer);
    wf_list_remove(&wait->link);
}

static const wf_op_kind idle_kind = {
    .name = "the next request",
    .commit = commit_idle,
    .release = wf_idle_timer_release,
};

static wf_op await_request(wf_link *list, wf_duration limit, wf_stream peer) {
    wf_op op;
    wf_idle_timer *wait = wf_guard_make(&idle_kind, sizeof *wait, wf_readable(peer), &op);
    if (!wait) return op;

    wait->timer = (wf_timer){.fire = expire};
    wf_timer_start(&wait->timer, limit);
    wf_list_append(list, &wait->link);
    return op;
}

wf_op wf_await_first_request(wf_http_service *service, wf_stream peer) {
    wf_duration limit = service->draining ? SILENT_GRACE : service->options.head_timeout;
    return await_request(&service->silent, limit, peer);
}

wf_op wf_await_next_request(wf_http_service *service, wf_stream peer) {
    return await_request(&service->idle, service->draining ? 0 : service->options.idle_timeout,
                         peer);
}

static void restart_timers(wf_link *list, wf_duration limit) {
    WF_LIST_EACH (link, list) {
        wf_timer_start(&WF_CONTAINER_OF(link, wf_idle_timer, link)->timer, limit);
    }
}

void wf_service_drain(wf_http_service *service) {
    service->draining = true;
    restart_timers(&service->silent, SILENT_GRACE);
    restart_timers(&service->idle, 0);
}
