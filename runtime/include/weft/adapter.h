/* Adapting a callback library: an operation that is completed later, from any thread.
 *
 * Each operation has a *record*, which is what the library's callback should be given. It stays
 * valid until wf_complete() is called on it, whatever becomes of the task that waited. */
#ifndef WF_ADAPTER_H
#define WF_ADAPTER_H

#include <weft/operation.h>

WF_PUBLIC_BEGIN

/* Only `name` and `start` are required. */
typedef struct wf_adapter {
    const char *name;

    /* Calls the library, on the waiter's worker. Exactly one wf_complete() must follow, and may
     * come from in here. An operation that is cancelled before it starts never calls this. */
    void (*start)(void *record);

    /* Tells of a cancellation, at most once, on the waiter's worker. Another thread may be
     * completing at that moment. The wait lasts until wf_complete(), so the library may use the
     * waiter's memory. Without it, a cancelled wait ends at once, and abandons the record to the
     * library. */
    void (*cancel)(void *record);

    /* After a success that the waiter takes: runs as the waiting task, to write the outputs and
     * make resources, and gives the status. */
    wf_status (*commit)(void *record);

    /* Frees what the record holds. For an abandoned one, it runs inside wf_complete(). */
    void (*release)(void *record);
} wf_adapter;

/* Makes an operation, and returns its record for the caller to fill in: `size` zeroed bytes,
 * aligned as malloc's are. If there is no memory it gives NULL, and `*op` reports that. */
void *wf_adapt(const wf_adapter *adapter, size_t size, wf_op *op);

/* Ends the operation with `status`, and with the message that wf_message(status) gives on this
 * thread. The record must not be used afterwards. */
void wf_complete(void *record, wf_status status);

WF_PUBLIC_END

#endif
