/* The queue of handshake steps on one worker.
 *
 * Once the steps have used their allowance they rest for one whole round of the worker's loop, in
 * which all else is read, served and sent. Whatever time others take while steps wait is added to
 * the allowance, so on a busy worker each side gets half the time, and on an idle one handshakes
 * get nearly all. A delay counts only as far as the one before it did: a single stall must not be
 * followed by as long a run of handshakes. */
#include "pacing.h"

#include <weft/primitive.h>
#include <weft/worker.h>

#include "cause.h"

#define LEAST_ALLOWANCE WF_MICROS(200)

typedef struct step_pacer {
    wf_link queue;
    wf_duration allowance; /* what is left of it */
    wf_time waiting_since; /* the end of the last step, or when the queue began to form */
    wf_duration last_delay;
    wf_timer rest;
    wf_chore resume;
} step_pacer;

typedef struct paced_step {
    wf_link link; /* in the queue, from its start to its release */
    step_pacer *pacer;
    wf_status (*run)(void *context);
    void *context;
} paced_step;

/* ---- The pacer ---- */

static wf_duration shorter(wf_duration one, wf_duration other) {
    return one < other ? one : other;
}

static void call_next(step_pacer *pacer) {
    if (pacer->allowance <= 0 || wf_list_is_empty(&pacer->queue)) return;
    wf_op_wake(WF_CONTAINER_OF(pacer->queue.next, paced_step, link));
}

/* A chore, so that the next step begins only after the round's output has gone. */
static void resume(wf_chore *chore) {
    step_pacer *self = WF_CONTAINER_OF(chore, step_pacer, resume);
    self->allowance = LEAST_ALLOWANCE;
    call_next(self);
}

static void end_rest(wf_timer *timer) {
    wf_chore_request(&WF_CONTAINER_OF(timer, step_pacer, rest)->resume);
}

/* A step that is woken joins the back of the run queue. If each woke only the next, there would be
 * one for every pass through that queue, however long it is. So it wakes as many as may fit. */
static void earn(step_pacer *pacer, wf_duration delay) {
    if (delay <= LEAST_ALLOWANCE) return;

    wf_duration earned = shorter(delay, pacer->last_delay);
    pacer->last_delay = delay;
    pacer->allowance = earned + shorter(pacer->allowance, delay);

    wf_link *link = pacer->queue.next->next;
    for (wf_duration left = pacer->allowance; left > 0 && link != &pacer->queue;
         left -= LEAST_ALLOWANCE, link = link->next) {
        wf_op_wake(WF_CONTAINER_OF(link, paced_step, link));
    }
}

static void spend(step_pacer *pacer, wf_time began, wf_time ended) {
    pacer->waiting_since = ended;
    pacer->allowance -= ended - began;
    if (pacer->allowance > 0) return;

    /* A timer of no length fires after the batch that follows this one. */
    wf_timer_start(&pacer->rest, 0);
}

static void init_pacer(void *value) {
    step_pacer *self = value;
    *self = (step_pacer){.allowance = LEAST_ALLOWANCE, .rest.fire = end_rest, .resume.run = resume};
    wf_list_init(&self->queue);
}

static void destroy_pacer(void *value) {
    step_pacer *self = value;
    wf_timer_stop(&self->rest);
    wf_list_remove(&self->resume.link);
}

/* ---- A step ---- */

static void join_queue(void *state) {
    paced_step *step = state;
    if (wf_list_is_empty(&step->pacer->queue)) step->pacer->waiting_since = wf_now();
    wf_list_append(&step->pacer->queue, &step->link);
}

static wf_status commit_step(void *state) {
    paced_step *step = state;
    if (step->pacer->allowance <= 0 || step->pacer->queue.next != &step->link) return WF_PENDING;

    wf_time began = wf_now();
    earn(step->pacer, began - step->pacer->waiting_since);

    wf_status status = step->run(step->context);
    spend(step->pacer, began, wf_now());
    return status;
}

static void leave_queue(void *state) {
    paced_step *step = state;
    step_pacer *pacer = step->pacer;
    wf_list_remove(&step->link);

    /* Nothing is saved up for a later flood. */
    if (wf_list_is_empty(&pacer->queue))
        pacer->allowance = shorter(pacer->allowance, LEAST_ALLOWANCE);
    call_next(pacer);
}

wf_op wf_tls_paced(wf_status (*run)(void *context), void *context) {
    static wf_worker_slot slot = {
        .size = sizeof(step_pacer), .init = init_pacer, .destroy = destroy_pacer};
    static const wf_op_kind kind = {
        .name = "a turn to shake hands",
        .start = join_queue,
        .commit = commit_step,
        .release = leave_queue,
    };

    step_pacer *pacer = wf_worker_local(&slot);
    if (!pacer) return wf_always(wf_tls_fail_for_memory());

    wf_op op;
    paced_step *step = wf_op_make(&kind, sizeof *step, &op);
    if (step) *step = (paced_step){.pacer = pacer, .run = run, .context = context};
    return op;
}
