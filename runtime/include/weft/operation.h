/* Operations: the one kind of thing that a task waits for, and the ways to combine them.
 *
 * An operation is a primitive (a read, a timer, a send), a call of a task, or a combination.
 * Making one does nothing; it starts when it is awaited, watched or given to wf_start(). A
 * primitive takes effect and writes its outputs only if its wait commits it, so a lost race or a
 * deadline loses no data. Outputs must outlive the wait: point into `self`, never at a local.
 *
 * An operation belongs to the task that made it, on that worker. Awaiting it, or making it part of
 * a combination, consumes it; using it again is a panic. What is left when the task ends is
 * cancelled and joined. If there is no memory to make one, awaiting it gives WF_NO_MEMORY. */
#ifndef WF_OPERATION_H
#define WF_OPERATION_H

#include <weft/status.h>

WF_PUBLIC_BEGIN

/* An operation's handle. Keep it in the frame to watch it more than once. */
typedef struct wf_op {
    wf_handle handle;
} wf_op;

/* wf_always(), wf_never() and wf_pause() hold no memory, so they are constants that wf_cancel()
 * cannot change, unless they go through wf_start(). */

/* Ready at once, with `status`. It carries the message that wf_message(status) gives now, so
 * `return wf_always(wf_fail(...))` is how a function that makes an operation reports bad input. */
WF_MUST_USE wf_op wf_always(wf_status status);

/* Never ready: only cancellation ends the wait. */
WF_MUST_USE wf_op wf_never(void);

/* Lets every other runnable task of this worker take a turn. */
WF_MUST_USE wf_op wf_pause(void);

/* Starts `op` without waiting for it, and returns it: a call joins the run queue, and a timer
 * begins to count. Await it later for its result. */
WF_MUST_USE wf_op wf_start(wf_op op);

/* Keeps cancellation from outside away from `op`, which is returned. A deadline inside the shield
 * still works. The cancellation is seen at the first wait after it. */
WF_MUST_USE wf_op wf_shield(wf_op op);

/* Gives up `op` without awaiting it. A call that runs is cancelled, and has stopped before this
 * task's next wait returns. Its results are released. */
void wf_discard(wf_op op);

/* Asks an operation or a task (task.h) to stop; it is not consumed. A waiting primitive lets go of
 * its lease before this returns. A task may be on any worker. Cancelling what has ended does
 * nothing. */
#define wf_cancel(target) _Generic((target), wf_op : wf_cancel_op, default : wf_cancel_task)(target)

/* wf_cancel(), for an operation. */
void wf_cancel_op(wf_op op);

/* What wf_op_state_of() gives. */
typedef enum wf_op_state {
    WF_OP_MADE,      /* not started */
    WF_OP_WAITING,   /* started, and not yet ended */
    WF_OP_READY,     /* a call that has ended: awaiting it does not wait */
    WF_OP_CANCELLED, /* asked to stop, or stopped */
    WF_OP_TAKEN      /* consumed: the handle is stale */
} wf_op_state;

/* Where `op` stands. It may be stale. */
wf_op_state wf_op_state_of(wf_op op);

/* Waits for the leftmost part that is ready, commits it alone, and gives its status. `winner`, if
 * not NULL, receives its index. The others stay as they were: a call keeps running, a timer keeps
 * its deadline, and each can be watched again. Primitives that are made in the argument list
 * itself are released, so a listening loop holds constant memory. */
#define wf_first(winner, ...) WF_FIRST(wf_first_of, __COUNTER__, winner, __VA_ARGS__)

/* The same, but the search begins after the part that `*winner` names on entry, so a loop that
 * keeps `winner` serves busy parts in rotation. */
#define wf_first_fair(winner, ...) WF_FIRST(wf_first_fair_of, __COUNTER__, winner, __VA_ARGS__)

/* Like wf_first(), but the others are cancelled and joined, and their results released. */
#define wf_race(winner, ...) wf_race_of(winner, WF_PARTS(__VA_ARGS__))

/* A race for the first success. If every part fails, it gives the last failure. */
#define wf_any(winner, ...) wf_any_of(winner, WF_PARTS(__VA_ARGS__))

/* Runs every part at the same time. The first failure cancels the rest; once they have stopped,
 * the leftmost failure is the result. What the finished parts did and returned is kept. */
#define wf_all(...) wf_all_of(NULL, WF_PARTS(__VA_ARGS__))

/* The same over arrays, which are copied. A `first` or `race` of nothing is never ready, an `any`
 * of nothing is WF_INVALID, and an `all` of nothing succeeds. `results`, if not NULL, receives each
 * part's status, and so tells how far a failed `all` got. `first` releases the losing primitives
 * that were made after wf_op_mark() gave `mark`. */
WF_MUST_USE wf_op wf_first_of(int *winner, uint32_t mark, const wf_op *parts, size_t count);
WF_MUST_USE wf_op wf_first_fair_of(int *winner, uint32_t mark, const wf_op *parts, size_t count);
WF_MUST_USE wf_op wf_race_of(int *winner, const wf_op *parts, size_t count);
WF_MUST_USE wf_op wf_any_of(int *winner, const wf_op *parts, size_t count);
WF_MUST_USE wf_op wf_all_of(wf_status *results, const wf_op *parts, size_t count);
uint32_t wf_op_mark(void);

/* ---- What the macros expand to ---- */

#define WF_PARTS(...) (const wf_op[]){__VA_ARGS__}, sizeof((wf_op[]){__VA_ARGS__}) / sizeof(wf_op)
#define WF_FIRST(function, id, ...) WF_FIRST_NUMBERED(function, id, __VA_ARGS__)
#define WF_FIRST_NUMBERED(function, id, winner, ...)           \
    wf_must_await(__extension__({                              \
        const uint32_t wf_mark_##id = wf_op_mark();            \
        function(winner, wf_mark_##id, WF_PARTS(__VA_ARGS__)); \
    }))

/* gcc does not miss the value of a statement expression, but does miss that of this function. */
WF_MUST_USE static inline wf_op wf_must_await(wf_op op) {
    return op;
}

WF_PUBLIC_END

#endif
