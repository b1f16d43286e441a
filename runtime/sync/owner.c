/* Joining, leaving, cancelling and draining an owner. */
#include "sync/owner.h"

#include <stdlib.h>

#include <weft/memory.h>

#include "os/latch.h"
#include "task/choice.h"
#include "task/operation.h"
#include "task/relay.h"

/* An owner's seats on one worker. */
typedef struct owner_bench {
    wf_link seats, doomed;
    wf_mail sweep;
    bool is_sweep_posted;
    wf_owner *owner;
} owner_bench;

struct wf_owner {
    wf_owner_policy policy;
    _Atomic size_t holders; /* the resource, groups, members, waits, and sweeps on their way */
    wf_runtime *runtime;
    wf_owner *root;
    pthread_mutex_t *lock, own_lock;

    bool is_closed;
    size_t count, doomed_count;
    uint64_t times_emptied;
    wf_link waiters, sleepers;
    owner_bench benches[];
};

typedef struct owner_seat {
    wf_link link;
    struct owner_member *member;
    wf_owner *owner; /* NULL unless it is taken */
    bool is_doomed;
} owner_seat;

typedef struct owner_member {
    wf_owner *owner; /* NULL if that was closed from the first */
    owner_seat seats[2];
    bool is_refused;
} owner_member;

typedef struct sleeper {
    wf_link link;
    wf_latch latch;
} sleeper;

static const wf_resource_kind owner_kind;

/* NULL if the handle is stale. */
static wf_owner *hold(wf_handle handle) {
    wf_owner **state = wf_resource_lock(handle, &owner_kind);
    if (!state) return NULL;

    wf_owner *owner = *state;
    owner->holders++;
    wf_resource_unlock(state);
    return owner;
}

static void let_go(wf_owner *owner) {
    while (owner && --owner->holders == 0) {
        wf_owner *root = owner->root;
        pthread_mutex_destroy(&owner->own_lock);
        free(owner);
        owner = root;
    }
}

/* With the lock held. */
static bool is_closed(const wf_owner *owner) {
    return owner->is_closed || (owner->root && owner->root->is_closed);
}

/* ---- Members ---- */

static void join(owner_member *self) {
    self->is_refused = true;

    if (self->owner) {
        pthread_mutex_lock(self->owner->lock);
        self->is_refused = is_closed(self->owner);

        owner_seat *place = self->seats;
        for (wf_owner *owner = self->owner; owner && !self->is_refused; owner = owner->root) {
            *place = (owner_seat){.member = self, .owner = owner};
            wf_list_append(&owner->benches[wf_this_worker->index].seats, &place++->link);
            owner->count++;
        }
        pthread_mutex_unlock(self->owner->lock);
    }

    if (self->is_refused) wf_guard_trip(self);
}

static void vacate(owner_seat *seat) {
    wf_owner *owner = seat->owner;
    seat->owner = NULL;
    wf_list_remove(&seat->link);

    bool is_emptied = --owner->count == 0;
    bool is_joined = seat->is_doomed && --owner->doomed_count == 0;
    owner->times_emptied += is_emptied;
    if (is_emptied || is_joined) wf_waiters_wake(&owner->waiters);
}

static void leave(owner_member *self) {
    if (!self->seats[0].owner) return;

    pthread_mutex_lock(self->owner->lock);
    for (size_t index = 0; index < WF_COUNT_OF(self->seats); index++)
        if (self->seats[index].owner) vacate(&self->seats[index]);
    pthread_mutex_unlock(self->owner->lock);
}

static void release_member(void *state) {
    owner_member *self = state;
    leave(self);
    let_go(self->owner);
}

static wf_status commit_group_member(void *state) {
    const owner_member *self = state;
    return self->is_refused ? wf_fail(WF_CLOSED, "join a group: it is closed") : WF_PENDING;
}

static wf_status commit_token_member(void *state) {
    return ((owner_member *)state)->is_refused ? WF_CANCELLED : WF_PENDING;
}

static const wf_op_kind group_member_kind = {
    .name = "in group",
    .commit = commit_group_member,
    .release = release_member,
};

static const wf_op_kind token_member_kind = {
    .name = "until",
    .external = true, /* a foreign thread may yet cancel it */
    .commit = commit_token_member,
    .release = release_member,
};

wf_op wf_owner_enrol(wf_handle handle, wf_owner_policy policy, wf_op op) {
    const wf_op_kind *kind = policy == WF_OWNER_TOKEN ? &token_member_kind : &group_member_kind;

    wf_op guard;
    owner_member *self = wf_guard_make(kind, sizeof *self, op, &guard);
    if (!self) return guard;

    /* Now, and not as it starts: what is spawned starts later, and would escape a cancellation. */
    *self = (owner_member){.owner = hold(handle)};
    join(self);
    return guard;
}

static const wf_node *beneath_guards(const wf_node *node) {
    while (node && node->role == WF_ROLE_GUARD)
        node = node->children;
    return node;
}

/* A guard goes only when it is awaited, but a call ends by itself. A relay awaits it then. */
wf_op wf_owner_adopt(wf_handle handle, wf_owner_policy policy, wf_op op) {
    wf_op guard = wf_owner_enrol(handle, policy, op);
    if (wf_op_is_constant(guard) || beneath_guards(guard.handle.node)->role != WF_ROLE_TASK)
        return guard;

    wf_task_node *relay = wf_relay_make(wf_this_worker, guard.handle.node, NULL);
    return relay ? wf_op_of(wf_this_worker, &relay->node) : wf_op_constant(WF_NO_MEMORY);
}

/* ---- Cancelling ---- */

/* Whether an operation was cancelled, and has nothing left to do but be awaited. */
static bool has_stopped(const wf_node *node) {
    if (!(node->flags & WF_FLAG_CANCELLED)) return false;

    bool has_started = node->flags & WF_FLAG_STARTED;
    if (node->role == WF_ROLE_TASK) return !has_started || (node->flags & WF_FLAG_DONE);
    if (node->role == WF_ROLE_PRIMITIVE) return !has_started || !node->kind->cancel;
    if (wf_choice_only_watches(node)) return true;

    for (const wf_node *part = node->children; part; part = part->next)
        if (!has_stopped(part)) return false;
    return true;
}

void wf_owner_note_stop(const wf_node *call) {
    for (wf_node *node = call->owner; node->role != WF_ROLE_TASK; node = node->owner) {
        bool is_member = node->kind == &group_member_kind || node->kind == &token_member_kind;
        if (is_member && has_stopped(node)) leave(wf_node_state(node));
    }
}

static void sweep(owner_bench *bench) {
    for (;;) {
        pthread_mutex_lock(bench->owner->lock);
        wf_link *link = wf_list_pop(&bench->doomed);
        pthread_mutex_unlock(bench->owner->lock);
        if (!link) return;

        owner_member *doomed = WF_CONTAINER_OF(link, owner_seat, link)->member;
        wf_cancel_op(wf_op_handle(doomed));
        if (has_stopped(wf_node_of(doomed))) leave(doomed);
    }
}

static void sweep_by_mail(wf_mail *mail) {
    owner_bench *self = WF_CONTAINER_OF(mail, owner_bench, sweep);

    pthread_mutex_lock(self->owner->lock);
    self->is_sweep_posted = false;
    pthread_mutex_unlock(self->owner->lock);

    sweep(self);
    let_go(self->owner);
}

/* With the lock held, which keeps a worker that has members from stopping before it gets mail. */
static void doom(owner_bench *bench, wf_worker *worker) {
    wf_owner *owner = bench->owner;
    if (wf_list_is_empty(&bench->seats)) return;

    for (wf_link *link; (link = wf_list_pop(&bench->seats)); owner->doomed_count++) {
        WF_CONTAINER_OF(link, owner_seat, link)->is_doomed = true;
        wf_list_append(&bench->doomed, link);
    }
    if (worker == wf_this_worker || bench->is_sweep_posted) return;

    bench->is_sweep_posted = true;
    owner->holders++;
    wf_mailbox_post(worker, &bench->sweep);
}

static void cancel(wf_owner *owner, bool closes) {
    pthread_mutex_lock(owner->lock);
    for (int index = 0; index < owner->runtime->config.workers; index++)
        doom(&owner->benches[index], owner->runtime->workers[index]);

    if (closes) {
        owner->is_closed = true;
        wf_waiters_wake(&owner->waiters);
        WF_LIST_EACH (link, &owner->sleepers)
            wf_latch_set(&WF_CONTAINER_OF(link, sleeper, link)->latch);
    }
    pthread_mutex_unlock(owner->lock);

    const wf_worker *worker = wf_this_worker;
    if (worker && worker->runtime == owner->runtime) sweep(&owner->benches[worker->index]);
}

void wf_owner_cancel(wf_handle handle) {
    wf_owner *owner = hold(handle);
    if (owner) cancel(owner, owner->policy == WF_OWNER_TOKEN);
    let_go(owner);
}

/* ---- Watching ---- */

size_t wf_owner_count(wf_handle handle) {
    wf_owner *owner = hold(handle);
    if (!owner) return 0;

    pthread_mutex_lock(owner->lock);
    size_t count = is_closed(owner) ? 0 : owner->count;
    pthread_mutex_unlock(owner->lock);

    let_go(owner);
    return count;
}

/* Entered and left with the lock held. */
static void sleep_until_closed(wf_owner *owner, wf_duration limit) {
    sleeper self;
    wf_latch_init(&self.latch);
    wf_list_append(&owner->sleepers, &self.link);

    pthread_mutex_unlock(owner->lock);
    wf_latch_wait(&self.latch, limit);
    pthread_mutex_lock(owner->lock);

    wf_list_remove(&self.link);
    wf_latch_destroy(&self.latch);
}

bool wf_owner_wait_closed(wf_handle handle, wf_duration limit) {
    wf_owner *owner = hold(handle);
    if (!owner) return true;

    pthread_mutex_lock(owner->lock);
    if (limit > 0 && !is_closed(owner)) sleep_until_closed(owner, limit);
    bool closed = is_closed(owner);
    pthread_mutex_unlock(owner->lock);

    let_go(owner);
    return closed;
}

typedef struct watch {
    wf_waiter waiter;
    wf_owner *owner;
    wf_owner_event event;
    uint64_t times_emptied; /* when it started */
} watch;

/* With the lock held. */
static bool has_happened(const watch *self) {
    const wf_owner *owner = self->owner;
    if (self->event == WF_OWNER_JOINED) return owner->doomed_count == 0;
    if (self->event == WF_OWNER_CLOSED) return is_closed(owner);
    return is_closed(owner) || owner->count == 0 || owner->times_emptied != self->times_emptied;
}

static void start_watch(void *state) {
    watch *self = state;
    if (self->event == WF_OWNER_JOINED) cancel(self->owner, false);

    pthread_mutex_lock(self->owner->lock);
    self->times_emptied = self->owner->times_emptied;
    pthread_mutex_unlock(self->owner->lock);
}

static wf_status commit_watch(void *state) {
    watch *self = state;

    pthread_mutex_lock(self->owner->lock);
    bool is_ready = has_happened(self);
    pthread_mutex_unlock(self->owner->lock);
    return is_ready ? WF_OK : WF_PENDING;
}

static void arm_watch(void *state) {
    watch *self = state;

    pthread_mutex_lock(self->owner->lock);
    wf_list_append(&self->owner->waiters, &self->waiter.link);
    if (has_happened(self)) wf_op_wake(self);
    pthread_mutex_unlock(self->owner->lock);
}

static void withdraw_watch(void *state) {
    watch *self = state;

    pthread_mutex_lock(self->owner->lock);
    wf_waiter_withdraw(self);
    pthread_mutex_unlock(self->owner->lock);
}

static void release_watch(void *state) {
    let_go(((watch *)state)->owner);
}

#define WATCH_CALLBACKS                                                                         \
    .start = start_watch, .commit = commit_watch, .arm = arm_watch, .withdraw = withdraw_watch, \
    .release = release_watch

static const wf_op_kind group_watch_kind = {.name = "group", WATCH_CALLBACKS};
static const wf_op_kind token_watch_kind = {.name = "token", .external = true, WATCH_CALLBACKS};

wf_op wf_owner_await(wf_handle handle, wf_owner_event event) {
    wf_owner *owner = hold(handle);
    if (!owner) return wf_always(WF_OK);

    wf_op op;
    const wf_op_kind *kind =
        owner->policy == WF_OWNER_TOKEN ? &token_watch_kind : &group_watch_kind;
    watch *self = wf_op_make(kind, sizeof *self, &op);
    if (self)
        *self = (watch){.owner = owner, .event = event};
    else
        let_go(owner);
    return op;
}

bool wf_owner_is_group_operation(const wf_node *node) {
    return node->kind == &group_member_kind || node->kind == &group_watch_kind;
}

/* ---- The resource ---- */

static void release_owner(void *state, bool clean) {
    (void)clean;
    wf_owner *owner = *(wf_owner **)state;
    cancel(owner, true);
    let_go(owner);
}

static const wf_resource_kind owner_kind = {
    .name = "group or token",
    .shared = true,
    .release = release_owner,
};

/* Takes over a hold on `root`, which may be NULL. */
static wf_status make(wf_owner_policy policy, wf_owner *root, wf_handle *handle) {
    wf_runtime *runtime = wf_worker_required()->runtime;
    size_t workers = (size_t)runtime->config.workers;

    wf_owner *owner = wf_alloc_shared(sizeof *owner + workers * sizeof(owner_bench));
    wf_owner **state = owner ? wf_resource_make(&owner_kind, sizeof(wf_owner *), handle) : NULL;
    if (!state) {
        free(owner);
        let_go(root);
        return wf_fail(WF_NO_MEMORY, "open a group or token: out of memory");
    }

    *owner = (wf_owner){.policy = policy, .holders = 1, .runtime = runtime, .root = root};
    pthread_mutex_init(&owner->own_lock, NULL);
    owner->lock = root ? root->lock : &owner->own_lock;
    wf_list_init(&owner->waiters);
    wf_list_init(&owner->sleepers);

    for (owner_bench *each = owner->benches; each < owner->benches + workers; each++) {
        *each = (owner_bench){.sweep.deliver = sweep_by_mail, .owner = owner};
        wf_list_init(&each->seats);
        wf_list_init(&each->doomed);
    }

    *state = owner;
    return WF_OK;
}

wf_status wf_owner_open(wf_owner_policy policy, wf_handle root, wf_handle *handle) {
    wf_owner *held = hold(root);
    if (root.node && !held) return wf_fail(WF_CLOSED, "open a group: its root is closed");
    if (!held || held->policy == WF_OWNER_ROOT) return make(policy, held, handle);

    let_go(held);
    return wf_fail(WF_INVALID, "open a group: its root is only a group");
}
