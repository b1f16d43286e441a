/* Single-flight: tasks that ask for the same key at the same time share one run of the work.
 *
 * The work belongs to none of them. A waiter that is cancelled or times out only leaves, and the
 * work runs on, even with nobody waiting. Nothing is cached: once it has ended, the next to ask
 * starts it again. */
#ifndef WF_SINGLE_FLIGHT_H
#define WF_SINGLE_FLIGHT_H

#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* A resource of the task that opened it. Any worker may ask; the work runs on the owner's. Closing
 * it cancels the work, and fails every wait with WF_CLOSED. */
typedef struct wf_single_flight {
    wf_handle handle;
} wf_single_flight;

/* Only `work` is required. */
typedef struct wf_single_flight_options {
    /* Makes the operation that fills `result`, which is `result_size` zeroed bytes. Both `key` and
     * `result` outlast it. Its status and message go to every waiter. */
    wf_op (*work)(void *context, const char *key, void *result);
    void *context;
    size_t result_size;

    /* Optional, for a result that holds pointers. `copy` fills a waiter's output in place of a
     * plain copy, and its status is the wait's. `destroy` is given the result when the last waiter
     * has left, whatever became of the work. */
    wf_status (*copy)(void *output, const void *result);
    void (*destroy)(void *result);

    /* The task on this worker whose child the work is, such as wf_service(). By default the task
     * that opens the single-flight. */
    wf_task parent;
} wf_single_flight_options;

/* Opens one that this task owns. `options` is copied. */
wf_status wf_single_flight_open(const wf_single_flight_options *options, wf_single_flight *flights);

/* Starts the work for `key` unless it is running, waits for it, and on success stores its result in
 * `output`. `key` is copied. */
WF_MUST_USE wf_op wf_single_flight_join(wf_single_flight flights, const char *key, void *output);

WF_PUBLIC_END

#endif
