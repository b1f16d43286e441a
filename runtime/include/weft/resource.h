/* Resources and finals: what a task must clean up.
 *
 * A socket, a lock or any pointer with a destructor belongs to a task from the moment it exists,
 * and is closed when that task ends, in reverse order of creation. Any task on the same worker may
 * use it meanwhile; use from another worker is a panic, unless its kind is shared. A handle that
 * outlives its resource reports WF_CLOSED. The macros here take any resource's handle. */
#ifndef WF_RESOURCE_H
#define WF_RESOURCE_H

#include <weft/task.h>

WF_PUBLIC_BEGIN

/* A resource of any kind. */
typedef struct wf_resource {
    wf_handle handle;
} wf_resource;

/* Closes now, and wakes whatever waits on it with WF_CLOSED. Closing twice does nothing. Bytes that
 * a stream has queued still go out, and the owner waits for that before it ends. A shared resource
 * of another worker closes a moment later, when that worker hears of it. */
#define wf_close(resource) wf_resource_close((resource).handle)

/* Closes as the owner's failure would: a stream drops its queue, and resets its peer. */
#define wf_abort(resource) wf_resource_abort((resource).handle)

/* Makes `receiver` the owner: a wf_task, or a call that has not ended. If the receiver is gone or
 * could not be made, the resource is aborted and the result is WF_CLOSED. */
#define wf_give(receiver, resource) wf_resource_give((receiver).handle, (resource).handle)

/* Marks one of this task's resources as a result: if the task succeeds, it passes to the caller
 * that awaits it, through any combinator. Otherwise it is released. */
#define wf_give_back(resource) wf_resource_give_back((resource).handle)

/* Does so with every resource that this task has now: for a task that runs others on its caller's
 * behalf, and does not know what they gave back. */
void wf_give_back_all(void);

/* Has destroy(pointer) called when this task ends. `resource` may be NULL. If there is no memory
 * to record that, it is called at once, and the result is WF_NO_MEMORY. */
wf_status wf_own(void *pointer, void (*destroy)(void *), wf_resource *resource);

/* Zeroed memory that is freed when this task ends, or NULL. `resource` may be NULL. */
void *wf_task_alloc(size_t size, wf_resource *resource);

/* Has `op`, which has not started, awaited when this task ends, however it ends, in its place
 * among the resources. It is shielded, and may wait and spawn. Its failure fails a task that had
 * succeeded. An error here means that `op` will not run. */
wf_status wf_finally(wf_op op);

/* Marks this task's place among its resources and finals, so that a part of its body can have its
 * own. */
wf_status wf_region_open(wf_resource *region);

/* Unwinds what this task gained since wf_region_open(), as its successful end would. */
WF_MUST_USE wf_op wf_region_close(wf_resource region);

/* ---- Writing a kind of resource ---- */

/* What all resources of one kind do. Define it as a static. */
typedef struct wf_resource_kind {
    const char *name;

    /* Any thread may use it, between wf_resource_lock() and wf_resource_unlock(). */
    bool shared;

    /* Optional. Every handle goes stale, because it closes or is detached: wake the waiters, and
     * forget them, for they cannot find it again to withdraw. A shared resource's lock is held. */
    void (*dismiss)(void *state);

    /* Optional. Follows `dismiss`, under the same lock, if closing has begun. */
    void (*revoke)(void *state);

    /* Optional. Makes the operation that ends it gracefully, such as a flush under a deadline,
     * with a handle that only this call knows. Not called when the owner failed or aborts it. */
    wf_op (*finish)(void *state, wf_handle handle);

    /* Frees what `state` holds. `clean` is false after an abort, a failure or a cancellation. */
    void (*release)(void *state, bool clean);
} wf_resource_kind;

/* Makes a resource of the running task, and returns `size` zeroed bytes of state, aligned for a
 * pointer. NULL if there is no memory. */
void *wf_resource_make(const wf_resource_kind *kind, size_t size, wf_handle *handle);

/* The state behind a handle, or NULL once it is closed. A handle of another kind is a panic. */
void *wf_resource_state(wf_handle handle, const wf_resource_kind *kind);

/* The same for a shared kind, from any thread while the run lasts. Unless it gives NULL, it holds
 * a spin lock that also keeps the resource open: do little, and never wait, before unlocking. */
void *wf_resource_lock(wf_handle handle, const wf_resource_kind *kind);
void wf_resource_unlock(void *state);

/* The current handle of a resource's state. */
wf_handle wf_resource_handle(const void *state);

/* Takes a resource from its task, to be a part of another one: TLS holds its socket this way. The
 * old handle goes stale, which wakes its waiters with WF_CLOSED, and the new one is returned; the
 * holder must close, abort or give it. Permits, subscriptions and loans of the old handle are cut
 * off, so detach before making any. A listener cannot be detached. */
wf_handle wf_resource_detach(wf_handle resource);

/* wf_close(), wf_abort(), wf_give() and wf_give_back(), for bare handles. */
void wf_resource_close(wf_handle resource);
void wf_resource_abort(wf_handle resource);
wf_status wf_resource_give(wf_handle receiver, wf_handle resource);
void wf_resource_give_back(wf_handle resource);

WF_PUBLIC_END

#endif
