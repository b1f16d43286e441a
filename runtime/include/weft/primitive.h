/* Writing a primitive operation.
 *
 * One protocol serves every primitive, within and across workers. A wait first tries to *commit*
 * each of its primitives, left to right. If none is ready it *arms* them all and suspends. When it
 * is woken it *withdraws* them all and tries again. So nothing is armed while a commit runs, and
 * only one commit of a wait takes effect.
 *
 * A source has two ways to end the suspension:
 *
 * - wf_op_wake() says "look again". Nothing is promised: another part may win, so the source
 *   keeps what it has. This suits a source with one waiter, or news that concerns them all.
 * - wf_op_claim() makes this primitive the winner, whatever else happens. The source then hands
 *   over its item, into the primitive's state, and calls wf_op_deliver(). This suits a queue of
 *   waiters. If the claim fails, the wait is awake already: pass on to the next waiter.
 *
 * Another thread may do either, provided that it holds a lock which `arm` and `withdraw` take.
 * Every callback runs on the waiter's worker. */
#ifndef WF_PRIMITIVE_H
#define WF_PRIMITIVE_H

#include <weft/clock.h>
#include <weft/list.h>

WF_PUBLIC_BEGIN

/* Only `name` and `commit` are required. */
typedef struct wf_op_kind {
    const char *name;

    /* Something other than a task or a timer can make it ready: the kernel, or a foreign thread.
     * While one is armed, the program is not deadlocked. */
    bool external;

    /* Runs once, when the operation starts. Not if it was cancelled before. */
    void (*start)(void *state);

    /* Takes effect, writes the outputs and gives the status; or gives WF_PENDING, having done
     * nothing that a loser would need to undo. It runs as the waiting task, which receives the
     * resources that it makes and its wf_fail() message. After a claim it must not be pending. */
    wf_status (*commit)(void *state);

    /* Registers with the source. If the source became ready since `commit`, wakes itself. */
    void (*arm)(void *state);

    /* Undoes `arm`, whether or not the source has woken or claimed it. */
    void (*withdraw)(void *state);

    /* For work that `start` hands elsewhere and that must be joined, such as a blocking job. With
     * it the operation behaves as a call: cancellation only asks, through this, and the wait lasts
     * until `commit` gives a status. */
    void (*cancel)(void *state);

    /* Frees what the state holds, whether or not it started or committed. */
    void (*release)(void *state);
} wf_op_kind;

/* Makes a primitive, and returns `size` bytes of state for the caller to fill in, not zeroed and
 * aligned for a pointer. If there is no memory it gives NULL, and `*op` reports that. */
void *wf_op_make(const wf_op_kind *kind, size_t size, wf_op *op);

/* Makes a guard: a primitive that stands over `inner`, as the timer of wf_within() does, and gives
 * its result. Once the guard's `commit` is no longer pending, `inner` is cancelled; if it stops for
 * that reason, the status of the guard's `commit` is the result. A guard is woken, never claimed.
 */
void *wf_guard_make(const wf_op_kind *kind, size_t size, wf_op inner, wf_op *op);

/* On the guard's worker: cancels its inner operation now, without waiting for the waiter's turn.
 * From then on its `commit` must give the status to report. */
void wf_guard_trip(void *state);

/* The handle of a primitive's or a guard's state. */
wf_op wf_op_handle(const void *state);

/* Has the wait look at its parts again. Does nothing unless `state` is armed. */
void wf_op_wake(void *state);

/* Tries to make the armed `state` its wait's winner. If so, wf_op_deliver() must follow; the state
 * stays valid until then, so that may come after the source's lock is released. */
bool wf_op_claim(void *state);
void wf_op_deliver(void *state);

/* Whether a claim of the armed `state` could succeed now. False for a part of the running task's
 * own wait, so that an `arm` can tell a real partner from its sibling. */
bool wf_op_is_claimable(const void *state);

/* In `commit`: whether a source claimed this primitive. */
bool wf_op_was_claimed(const void *state);

/* Whether `pointer` is in the stack of the running turn, and so will not outlast a wait. */
bool wf_is_local(const void *pointer);

/* Panics if `output` points at a local. Call it on each out-pointer as the operation is made. */
void wf_check_output(const void *output);

/* ---- Waiting on a source of the same worker ---- */

/* Put one first in a primitive's state. `arm` appends its link to the source's list, and
 * wf_waiter_withdraw() serves as `withdraw`. */
typedef struct wf_waiter {
    wf_link link;
} wf_waiter;

/* Takes the waiter at the start of `state` off its list. */
void wf_waiter_withdraw(void *state);

/* Wakes every waiter and empties the list, which may then be freed. */
void wf_waiters_wake(wf_link *waiters);

/* ---- Callbacks on the worker, between turns ---- */

/* Zero it and set `fire` before its first use. */
typedef struct wf_timer {
    wf_link link;
    wf_time deadline;
    void (*fire)(struct wf_timer *timer);
} wf_timer;

/* Has `fire` called once, after `duration`. Starting a running timer moves it. Stop a timer before
 * freeing it; stopping one that does not run does nothing. */
void wf_timer_start(wf_timer *timer, wf_duration duration);
void wf_timer_stop(wf_timer *timer);

/* Work that is best done once for a whole batch of turns, such as sending what they wrote. Zero it
 * and set `run` before its first use; wf_list_remove(&chore->link) takes it back. */
typedef struct wf_chore {
    wf_link link;
    void (*run)(struct wf_chore *chore);
} wf_chore;

/* Has `run` called once when this batch ends, however often it is asked. */
void wf_chore_request(wf_chore *chore);

WF_PUBLIC_END

#endif
