/* Tasks: functions that can wait, and the macros that they are written with.
 *
 *     WF_TASK(greet, { wf_stream peer; }) {
 *         WF_TRY(wf_write(self->peer, wf_string("hello\n")));
 *     } WF_END;
 *
 * The braces after the name declare the frame, reached through `self`. It holds the arguments and
 * all that must last across a wait, since a task has no stack of its own. Members that the caller
 * does not set are zero.
 *
 * When the body ends, its unconsumed operations are cancelled and joined; its spawned children are
 * awaited (cancelled first, unless it succeeded); its finals and resources unwind in reverse; and
 * only then is the frame freed, so a child may point into it. */
#ifndef WF_TASK_H
#define WF_TASK_H

#include <weft/operation.h>

WF_PUBLIC_BEGIN

/* ---- Writing a task ---- */

/* Defines the task `name`, private to its file. To share it, write a function that returns
 * wf_call(name, ...); the function may have the same name. Falling off the end is success. */
#define WF_TASK(name, ...)                                                                    \
    __extension__ typedef struct name##_frame __VA_ARGS__ name##_frame;                       \
    static wf_step name##_resume(void *, uint32_t *, wf_status);                              \
    static const wf_task_type name##_task = {#name,                                           \
                                             __FILE__,                                        \
                                             name##_resume,                                   \
                                             sizeof(name##_frame),                            \
                                             _Alignof(name##_frame),                          \
                                             &(unsigned){WF_CHECKED_CALLS},                   \
                                             __LINE__};                                       \
    __attribute__((unused)) static inline const void *name##_arguments(name##_frame *frame) { \
        WF_CLEAR_PADDING(frame);                                                              \
        return frame;                                                                         \
    }                                                                                         \
    WF_GUARDS_ON                                                                              \
    static wf_step name##_resume(void *wf_frame, uint32_t *wf_point, wf_status wf_outcome) {  \
        name##_frame *const self = wf_frame;                                                  \
        (void)self;                                                                           \
        (void)wf_outcome;                                                                     \
        switch (WF_POINT_BASE + *wf_point) {                                                  \
        default:                                                                              \
            wf_panic("a wait stands inside a switch statement");                              \
        case WF_POINT_BASE:

/* Ends what WF_TASK began, and takes a semicolon. */
#define WF_END               \
    }                        \
    return (wf_step){WF_OK}; \
    }                        \
    _Pragma("GCC diagnostic pop") _Static_assert(1, "WF_END takes a semicolon")

/* Ends the task with a status. */
#define WF_RETURN(status) return ((wf_step){(status)})

/* Awaits an operation, or takes a plain status. A failure ends the task with that failure. */
#define WF_TRY(...)                                     \
    do {                                                \
        WF_WAIT(WF_POINT, __VA_ARGS__)                  \
        if (wf_outcome != WF_OK) WF_RETURN(wf_outcome); \
    } while (0)

/* Awaits an operation, and stores its status for the task to handle. Cancellation, of this task or
 * of what it awaits, still ends the task. */
#define WF_AWAIT(status, ...)                                  \
    do {                                                       \
        WF_WAIT(WF_POINT, __VA_ARGS__)                         \
        if (wf_outcome == WF_CANCELLED) WF_RETURN(wf_outcome); \
        (status) = wf_outcome;                                 \
    } while (0)

/* Like WF_AWAIT, but an operation that another party cancelled is observed, as WF_CANCELLED. Only
 * this task's own cancellation ends it. */
#define WF_RESULT(status, ...)                                                   \
    do {                                                                         \
        WF_WAIT(WF_POINT, __VA_ARGS__)                                           \
        if (wf_outcome == WF_CANCELLED && wf_cancelled()) WF_RETURN(wf_outcome); \
        (status) = wf_outcome;                                                   \
    } while (0)

/* ---- Running one ---- */

/* A task, on any worker. The handle may outlive it. */
typedef struct wf_task {
    wf_handle handle;
} wf_task;

/* An operation that runs the task `name` as a child, with its frame set from the designated
 * initialisers that follow, and gives its status. Pointers are copied, not what they point to; one
 * that points at a local is a bug, which weft-lint and a check at run time look for. */
#define wf_call(name, ...) wf_call_type(&name##_task, WF_FRAME(name, __VA_ARGS__))

/* Starts `name` as a child that nobody awaits, on this worker, and returns its wf_task. It is
 * reaped as it ends. Its failure, or a failure to start it, is logged; in a scope it fails the
 * scope. */
#define wf_spawn(name, ...) wf_spawn_op(wf_call(name, __VA_ARGS__))

/* The same for any operation that has not started. */
wf_task wf_spawn_op(wf_op op);

/* Like wf_spawn_op(), but as a child of `parent`, for work that outlives the caller. If `parent` is
 * on another worker, `op` must be a plain call that holds no resource; it runs there, and the
 * handle returned is empty. If `parent` has ended, nothing runs and an error is logged. */
wf_task wf_spawn_in(wf_task parent, wf_op op);

/* Makes `call` a scope, and returns it: the first failure of a spawned child cancels its siblings
 * and the body. Once all have stopped, the result is the body's own failure, or else that of the
 * earliest spawned child that failed. */
WF_MUST_USE wf_op wf_scope(wf_op call);

/* Ready when this task has no spawned children left. */
WF_MUST_USE wf_op wf_children(void);

/* ---- The running task ---- */

/* The task that is running. */
wf_task wf_self(void);

/* This worker's service scope: the parent for work that lasts as long as the program. It is
 * cancelled after the main task ends, and only logs its children's failures. */
wf_task wf_service(void);

/* Whether this task has been asked to stop. For long loops that do not wait. */
bool wf_cancelled(void);

/* Whether `task`, which is on this worker, has yet to end. */
bool wf_task_is_alive(wf_task task);

/* See wf_cancel(). Fails only for want of memory, and only towards another worker. */
wf_status wf_cancel_task(wf_task task);

/* Writes up to `capacity` steps of this task's path and returns its whole length. Main's path is
 * empty; a task's nth started child, counting calls and from 1, adds n. A portable task has the
 * same path wherever it runs. */
size_t wf_task_path(uint32_t *steps, size_t capacity);

/* Sets a value that this task and its descendants see. `key` is any address that is unique to the
 * purpose. A descendant on another worker sees the values as they were when it started. */
wf_status wf_local_set(const void *key, void *value);

/* The value that this task or its nearest ancestor set for `key`, or NULL. */
void *wf_local_get(const void *key);

/* ---- What the macros expand to ---- */

/* A struct, so that a plain `return` in a task does not compile. */
typedef struct wf_step {
    wf_status status;
} wf_step;

typedef struct wf_task_type {
    const char *name;
    const char *file;
    wf_step (*resume)(void *frame, uint32_t *point, wf_status outcome);
    size_t frame_size;
    size_t frame_alignment;
    unsigned *checks_left; /* of its arguments; any worker may count it down */
    unsigned line;
} wf_task_type;

WF_MUST_USE wf_op wf_call_type(const wf_task_type *type, const void *frame);
wf_status wf_wait(wf_op op);

static inline wf_status wf_no_wait(wf_status status) {
    return status;
}

#define WF_FRAME(name, ...) name##_arguments(__extension__ &(name##_frame){__VA_ARGS__})

/* A frame can be searched for pointers to locals only if no stale bytes lie between its members,
 * or in the rest of a union. These compilers can promise that. The search cannot tell a pointer
 * from a number, so it stops before a peer could guess one that stops the program. */
#if !defined(__clang__) && __GNUC__ >= 11 && __GNUC__ < 15
#define WF_CHECKED_CALLS 1000
#define WF_CLEAR_PADDING(frame) __builtin_clear_padding(frame)
#else
#define WF_CHECKED_CALLS 0
#define WF_CLEAR_PADDING(frame) (void)(frame)
#endif

/* A resume point is the wait's line, and a serial number to tell apart two on one line. As a label
 * it lies above 2^32, where it overflows any `int` switch that the wait has strayed into. */
#define WF_POINT_BASE 0x100000000ULL
#define WF_POINT_LINE_SHIFT 8
#define WF_POINT ((uint32_t)__LINE__ << WF_POINT_LINE_SHIFT | (__COUNTER__ & 0xff))

#define WF_WAIT(point, ...)                                                                   \
    {                                                                                         \
        *wf_point = (point);                                                                  \
        __extension__ __auto_type wf_subject = (__VA_ARGS__);                                 \
        wf_outcome = _Generic(wf_subject, wf_op : wf_wait, default : wf_no_wait)(wf_subject); \
    }                                                                                         \
    if (wf_outcome == WF_PENDING) {                                                           \
        WF_RETURN(WF_PENDING);                                                                \
    case WF_POINT_BASE + (point):;                                                            \
    }

/* The warnings that reveal a local used across a wait, a wait inside a switch, a plain `return`
 * and a forgotten operation are errors inside a task. A call rightly names only some members. */
/* clang-format off */
#ifdef __clang__
#define WF_COMPILER_GUARDS \
    _Pragma("GCC diagnostic error \"-Wsometimes-uninitialized\"") \
    _Pragma("GCC diagnostic error \"-Wconditional-uninitialized\"") \
    _Pragma("GCC diagnostic error \"-Wint-conversion\"") \
    _Pragma("GCC diagnostic error \"-Wswitch\"")
#else
#define WF_COMPILER_GUARDS \
    _Pragma("GCC diagnostic error \"-Wjump-misses-init\"") \
    _Pragma("GCC diagnostic error \"-Wmaybe-uninitialized\"") \
    _Pragma("GCC diagnostic error \"-Woverflow\"")
#endif
#define WF_GUARDS_ON \
    _Pragma("GCC diagnostic push") \
    _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"") \
    _Pragma("GCC diagnostic error \"-Wuninitialized\"") \
    _Pragma("GCC diagnostic error \"-Wreturn-type\"") \
    _Pragma("GCC diagnostic error \"-Wunused-result\"") \
    WF_COMPILER_GUARDS
/* clang-format on */

WF_PUBLIC_END

#endif
