/* The life of an exchange: its chain of handlers, and what is done about the way that they end. */
#include "server/exchange.h"

static void reset(wf_request *request) {
    request->chain = (wf_chain_state){0};
    request->reply = (wf_reply_state){0};
    request->body = NULL;
    request->attachments = NULL;
    request->refusal = NULL;
    request->failure = NULL;
    request->task = (wf_task){0};
}

/* ---- The chain ---- */

wf_status wf_pass(wf_request *request) {
    request->chain.passed = true;
    return WF_OK;
}

wf_status wf_continue_type(wf_request *request, const wf_task_type *type, const void *frame) {
    void *copy = wf_arena_grow(&request->arena, frame, type->frame_size, type->frame_size);
    if (!copy) return wf_request_out_of_memory(request);

    request->chain.task = type;
    request->chain.frame = copy;
    return WF_OK;
}

/* Runs plain handlers from `step` on, until one does not pass, or asks to continue as a task. */
static inline wf_status run_plain_handlers(wf_request *request, const wf_chain_step *step) {
    wf_chain_state *chain = &request->chain;
    for (;; step++) {
        chain->step = step;
        chain->passed = false;
        wf_status status = step->handler(request);
        if (status != WF_OK || chain->task || !chain->passed) return status;
    }
}

static wf_op take_continuation(wf_chain_state *chain) {
    const wf_task_type *task = chain->task;
    chain->task = NULL;
    return wf_call_type(task, chain->frame);
}

static bool chain_goes_on(const wf_chain_state *chain) {
    return chain->task || chain->passed;
}

WF_TASK(run_later_handlers, { wf_request *request; }) {
    while (chain_goes_on(&self->request->chain)) {
        if (self->request->chain.task) {
            WF_TRY(take_continuation(&self->request->chain));
        } else {
            WF_TRY(run_plain_handlers(self->request, self->request->chain.step + 1));
        }
    }
}
WF_END;

typedef struct chain_place {
    wf_request *request;
    const wf_chain_step *step;
} chain_place;

static void return_to(void *pointer) {
    const chain_place *place = pointer;
    place->request->chain = (wf_chain_state){.step = place->step};
}

WF_TASK(next_handlers, { chain_place caller; }) {
    WF_TRY(wf_own(&self->caller, return_to, NULL));
    WF_TRY(run_plain_handlers(self->caller.request, self->caller.step + 1));
    WF_TRY(wf_call(run_later_handlers, .request = self->caller.request));
}
WF_END;

wf_op wf_next(wf_request *request) {
    return wf_call(next_handlers, .caller = {request, request->chain.step});
}

/* ---- How the handlers ended ---- */

static wf_trouble diagnose(const wf_request *request, wf_status outcome) {
    if (request->failure) return *request->failure;
    if (request->refusal && request->refusal->failure == outcome) return *request->refusal;
    if (outcome != WF_OK) return (wf_trouble){outcome, 0, wf_message(outcome)};

    return (wf_trouble){WF_FAILED, 0, "the handler ended without a reply"};
}

static void answer_trouble(wf_request *request, wf_trouble trouble) {
    request->failure = NULL;

    if (trouble.status != 0) {
        /* Headers such as WWW-Authenticate belong to a refusal, but its text is always plain. */
        wf_set_header(request, "Content-Type", WF_PLAIN_TEXT);
        wf_remove_header(request, "Content-Encoding");
        wf_reply_with_reason(request, trouble.status, trouble.message);
    } else {
        request->reply = (wf_reply_state){.closes_connection = request->reply.closes_connection};
        wf_reply_with_reason(request, trouble.failure == WF_NO_MEMORY ? 503 : 500, NULL);
    }
}

static __attribute__((cold)) void conclude_badly(wf_request *request, wf_status outcome) {
    wf_reply_state *reply = &request->reply;
    wf_trouble trouble = diagnose(request, outcome);

    if (trouble.status == 0 && !reply->peer_is_gone) {
        wf_bytes path = wf_raw_path(request);
        wf_log_limited_by(request->match.endpoint, WF_LOG_ERROR, "%s %.*s: %s", wf_method(request),
                          path.size < 200 ? (int)path.size : 200, path.data, trouble.message);
    }

    if (reply->stage == WF_REPLY_NONE) answer_trouble(request, trouble);
    if (reply->stage != WF_REPLY_COMPLETE) reply->stage = WF_REPLY_BROKEN;
}

static inline void conclude(wf_request *request, wf_status outcome) {
    if (outcome != WF_OK || request->failure || request->reply.stage != WF_REPLY_COMPLETE) {
        conclude_badly(request, outcome);
    }
}

/* ---- For engines ---- */

bool wf_request_start(wf_request *request) {
    reset(request);

    wf_status outcome = wf_router_match(request->service->router, request->head.method,
                                        request->head.target, &request->arena, &request->match);
    if (outcome == WF_OK) outcome = run_plain_handlers(request, request->match.endpoint->steps);

    bool goes_on =
        request->chain.task || request->reply.pipe || request->reply.stage == WF_REPLY_UPGRADED;
    if (outcome == WF_OK && goes_on) return false;

    conclude(request, outcome);
    return true;
}

WF_TASK(respond, {
    wf_request *request;
    wf_status outcome;
}) {
    self->request->task = wf_self();
    if (self->request->reply.pipe) wf_reply_pipe_start(self->request);

    /* Most chains end with their first task. */
    if (self->request->chain.task) {
        WF_RESULT(self->outcome, take_continuation(&self->request->chain));
    }
    if (self->outcome == WF_OK && chain_goes_on(&self->request->chain)) {
        WF_RESULT(self->outcome, wf_call(run_later_handlers, .request = self->request));
    }
    if (self->request->body) wf_cancel(self->request->body->watcher);

    if (self->request->reply.pipe) {
        wf_reply_pipe_end(self->request, self->outcome == WF_OK && !self->request->failure);
        if (self->outcome == WF_OK) WF_TRY(wf_children());
    }

    if (self->outcome == WF_OK && self->request->reply.stage == WF_REPLY_UPGRADED) {
        self->request->reply.stage = WF_REPLY_COMPLETE;
    }
    conclude(self->request, self->outcome);
}
WF_END;

wf_op wf_request_finish(wf_request *request) {
    return wf_call(respond, .request = request);
}

void wf_request_turn_away(wf_request *request, int status, const char *reason) {
    static const wf_metric turned_away = {"weft_http_unreadable_requests_total",
                                          "Requests refused before routing.", .kind = WF_COUNTER};
    wf_series_add(wf_series_of(&turned_away), 1);

    request->head = (wf_head){.version = WF_HTTP_1_1, .method = WF_LITERAL("")};
    reset(request);
    request->reply.closes_connection = true;
    wf_reply_with_reason(request, status, reason);
}

static __attribute__((noinline)) void release_parts(wf_request *request) {
    if (request->attachments) wf_run_end_hooks(request);
    if (request->reply.pipe) wf_reply_pipe_release(request);
    if (request->body && request->body->transport) wf_abort(request->body->stream);
}

void wf_request_release(wf_request *request) {
    if (request->attachments || request->reply.pipe || request->body) release_parts(request);
}
