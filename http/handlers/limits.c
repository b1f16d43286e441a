/* Bounds on how long a route's requests may take, and on how many may run at a time. */
#include <stdatomic.h>

#include <weft/http.h>

/* ---- Deadlines ---- */

/* A race tells this deadline from a handler's own WF_TIMED_OUT, which wf_within() would not. */
WF_TASK(run_until_deadline, {
    wf_request *request;
    long long millis;
    int winner;
}) {
    WF_TRY(wf_race(&self->winner, wf_next(self->request), wf_sleep(WF_MILLIS(self->millis))));
    if (self->winner == 0 || wf_reply_is_complete(self->request)) WF_RETURN(WF_OK);

    WF_RETURN(wf_refuse(self->request, 503, "the request outlasted its deadline of %lld ms",
                        self->millis));
}
WF_END;

wf_status wf_deadline(wf_request *request) {
    uintptr_t millis = (uintptr_t)wf_route_context(request);
    if (millis >= WF_FOREVER / WF_MILLIS(1)) return wf_pass(request);

    return wf_continue(request, run_until_deadline, .request = request,
                       .millis = (long long)millis);
}

/* ---- Concurrency ---- */

static bool enter(wf_concurrency *limit) {
    size_t running = atomic_load(&limit->running);
    while (running < limit->most) {
        if (atomic_compare_exchange_weak(&limit->running, &running, running + 1)) return true;
    }
    return false;
}

static void leave(wf_request *request, void *limit) {
    (void)request;
    atomic_fetch_sub(&((wf_concurrency *)limit)->running, 1);
}

wf_status wf_limit_concurrency(wf_request *request) {
    wf_concurrency *limit = (wf_concurrency *)wf_route_context(request);
    if (!enter(limit)) {
        wf_set_header(request, "Retry-After", "1");
        return wf_refuse(request, 503, "too many such requests are under way");
    }

    wf_status status = wf_on_end(request, leave, limit);
    return status == WF_OK ? wf_pass(request) : status;
}
