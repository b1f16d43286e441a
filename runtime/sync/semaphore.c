/* Semaphores, mutexes and the permits that tasks hold of them.
 *
 * A permit that is given up goes straight to the first waiter, and is counted as free only when
 * nobody waits. */
#include <weft/semaphore.h>

#include "sync/wait_queue.h"

typedef struct semaphore_state {
    size_t available;
    wf_wait_queue waiters;
} semaphore_state;

typedef struct acquisition {
    wf_queued queued;
    wf_permit *output;
} acquisition;

static void dismiss_waiters(void *state) {
    semaphore_state *semaphore = state;
    wf_wait_queue_wake_all(&semaphore->waiters);
}

static const wf_resource_kind semaphore_kind = {
    .name = "semaphore", .shared = true, .dismiss = dismiss_waiters};

wf_status wf_semaphore_open(size_t permits, wf_semaphore *semaphore) {
    *semaphore = (wf_semaphore){0};
    if (permits == 0) return wf_fail(WF_INVALID, "open a semaphore: it needs at least one permit");

    semaphore_state *state = wf_resource_make(&semaphore_kind, sizeof *state, &semaphore->handle);
    if (!state) return wf_fail(WF_NO_MEMORY, "open a semaphore or mutex: out of memory");

    state->available = permits;
    wf_wait_queue_init(&state->waiters, &semaphore_kind, false);
    return WF_OK;
}

size_t wf_semaphore_available(wf_semaphore semaphore) {
    semaphore_state *state = wf_resource_lock(semaphore.handle, &semaphore_kind);
    if (!state) return 0;

    size_t available = state->available;
    wf_resource_unlock(state);
    return available;
}

/* ---- Permits ---- */

static wf_status take_permit(wf_handle handle) {
    semaphore_state *semaphore = wf_resource_lock(handle, &semaphore_kind);
    if (!semaphore) return wf_fail(WF_CLOSED, "acquire a semaphore or mutex: closed");

    bool taken = semaphore->available > 0;
    if (taken) semaphore->available--;
    wf_resource_unlock(semaphore);

    return taken ? WF_OK : WF_PENDING;
}

static void return_permit(wf_handle handle) {
    semaphore_state *semaphore = wf_resource_lock(handle, &semaphore_kind);
    if (!semaphore) return;

    wf_queued *next = wf_wait_queue_claim(&semaphore->waiters);
    if (!next) semaphore->available++;
    wf_resource_unlock(semaphore);

    if (next) wf_queued_deliver(next);
}

/* A permit's state is the handle of its semaphore. */
static void release_permit(void *state, bool clean) {
    (void)clean;
    return_permit(*(wf_handle *)state);
}

static const wf_resource_kind permit_kind = {
    .name = "permit", .shared = true, .release = release_permit};

/* Makes a permit that was taken a resource of the running task. */
static wf_status hold_permit(wf_handle semaphore, wf_permit *output) {
    wf_permit permit;
    wf_handle *state = wf_resource_make(&permit_kind, sizeof *state, &permit.handle);
    if (!state) {
        return_permit(semaphore);
        return wf_fail(WF_NO_MEMORY, "acquire a semaphore or mutex: out of memory");
    }

    *state = semaphore;
    if (output) *output = permit;
    return WF_OK;
}

/* ---- Acquiring ---- */

static wf_status acquire_now(wf_handle semaphore, wf_permit *output) {
    wf_status status = take_permit(semaphore);
    return status == WF_OK ? hold_permit(semaphore, output) : status;
}

static wf_status commit_acquire(void *state) {
    acquisition *acquire = state;
    if (acquire->queued.served) return hold_permit(acquire->queued.source, acquire->output);

    return acquire_now(acquire->queued.source, acquire->output);
}

static void arm_acquire(void *state) {
    wf_queued *waiter = state;
    semaphore_state *semaphore = wf_resource_lock(waiter->source, &semaphore_kind);
    bool must_wait = semaphore && semaphore->available == 0;
    wf_queued_arm(waiter, semaphore, must_wait ? &semaphore->waiters : NULL);
}

static const wf_op_kind acquire_kind = {.name = "semaphore or mutex",
                                        .commit = commit_acquire,
                                        .arm = arm_acquire,
                                        .withdraw = wf_queued_withdraw};

wf_op wf_semaphore_acquire(wf_semaphore semaphore, wf_permit *permit) {
    wf_check_output(permit);

    wf_op op;
    acquisition *acquire = wf_op_make(&acquire_kind, sizeof *acquire, &op);
    if (acquire) {
        wf_queued_init(&acquire->queued, semaphore.handle);
        acquire->output = permit;
    }
    return op;
}

wf_status wf_semaphore_try_acquire(wf_semaphore semaphore, wf_permit *permit) {
    wf_status status = acquire_now(semaphore.handle, permit);
    return status == WF_PENDING ? WF_WOULD_BLOCK : status;
}

/* ---- Mutexes ---- */

wf_status wf_mutex_open(wf_mutex *mutex) {
    wf_semaphore semaphore;
    wf_status status = wf_semaphore_open(1, &semaphore);
    mutex->handle = semaphore.handle;
    return status;
}

wf_op wf_mutex_lock(wf_mutex mutex, wf_permit *lock) {
    return wf_semaphore_acquire((wf_semaphore){mutex.handle}, lock);
}

wf_status wf_mutex_try_lock(wf_mutex mutex, wf_permit *lock) {
    return wf_semaphore_try_acquire((wf_semaphore){mutex.handle}, lock);
}
