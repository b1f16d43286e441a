/* Values that tasks on any worker share, and that end with the task that made them.
 *
 * Each is a resource holding a copy of `size` bytes. `destroy`, which may be NULL, is given the
 * address of that copy when the resource closes; it is not called if opening fails. */
#ifndef WF_SHARED_H
#define WF_SHARED_H

#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* A value that never changes. */
typedef struct wf_shared {
    wf_handle handle;
} wf_shared;

/* Copies `value` into a resource that this task owns. */
wf_status wf_shared_open(const void *value, size_t size, void (*destroy)(void *value),
                         wf_shared *shared);

/* The value, or NULL once it is closed. The pointer lasts until then, so it is safe in the owner's
 * descendants, which end first. */
const void *wf_shared_get(wf_shared shared);

/* A value that changes, one update at a time. */
typedef struct wf_ref {
    wf_handle handle;
} wf_ref;

/* Copies `value` into a resource that this task owns. */
wf_status wf_ref_open(const void *value, size_t size, void (*destroy)(void *value), wf_ref *ref);

/* Calls `change` with the value, from any thread, while nothing else can reach it. Other users spin
 * meanwhile, so it must be brief and must not call Weft. WF_CLOSED, with no call, once closed. */
wf_status wf_ref_update(wf_ref ref, void (*change)(void *value, void *context), void *context);

/* Copies the value to `*value`, or exchanges the two. WF_INVALID if their sizes differ. */
#define wf_ref_get(ref, value) wf_ref_get_sized(ref, value, sizeof *(value))
#define wf_ref_swap(ref, value) wf_ref_swap_sized(ref, value, sizeof *(value))

/* The same for a value that has no type. */
wf_status wf_ref_get_sized(wf_ref ref, void *value, size_t size);
wf_status wf_ref_swap_sized(wf_ref ref, void *value, size_t size);

WF_PUBLIC_END

#endif
