/* Semaphores and mutexes that make a task wait, never its worker. They work across workers.
 *
 * Both are fair: a permit that is given up goes to the task that has waited longest, and nobody
 * can take it in between. Both are resources of the task that opened them; closing one fails every
 * wait on it with WF_CLOSED. */
#ifndef WF_SEMAPHORE_H
#define WF_SEMAPHORE_H

#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* Lets so many tasks in at a time. */
typedef struct wf_semaphore {
    wf_handle handle;
} wf_semaphore;

/* Lets one task in at a time. */
typedef struct wf_mutex {
    wf_handle handle;
} wf_mutex;

/* A held permit or lock. It is a resource of the task that took it: wf_close() gives it up, and so
 * does the end of that task, however it ends. wf_give() passes it to another task. */
typedef struct wf_permit {
    wf_handle handle;
} wf_permit;

/* `permits` must be at least 1. */
wf_status wf_semaphore_open(size_t permits, wf_semaphore *semaphore);

/* Waits for a permit. `permit` may be NULL, to hold it until the task ends. */
WF_MUST_USE wf_op wf_semaphore_acquire(wf_semaphore semaphore, wf_permit *permit);

/* The same at once: WF_WOULD_BLOCK in place of a wait. */
wf_status wf_semaphore_try_acquire(wf_semaphore semaphore, wf_permit *permit);

/* How many permits are free now. */
size_t wf_semaphore_available(wf_semaphore semaphore);

/* A mutex is a semaphore with one permit. It may be held across waits, and is not recursive. */
wf_status wf_mutex_open(wf_mutex *mutex);
WF_MUST_USE wf_op wf_mutex_lock(wf_mutex mutex, wf_permit *lock);
wf_status wf_mutex_try_lock(wf_mutex mutex, wf_permit *lock);

WF_PUBLIC_END

#endif
