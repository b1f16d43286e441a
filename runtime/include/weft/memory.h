/* The worker's heap: small blocks without a lock. */
#ifndef WF_MEMORY_H
#define WF_MEMORY_H

#include <weft/base.h>

WF_PUBLIC_BEGIN

/* `size` bytes, not zeroed and aligned as malloc's are; or NULL. Only on a worker. No task owns
 * them: see wf_task_alloc() for memory that is freed by itself. */
void *wf_alloc(size_t size) __attribute__((malloc, alloc_size(1)));

/* Frees a block on the worker that made it, given the size that was asked for. Takes NULL. */
void wf_free(void *block, size_t size);

/* malloc(), for memory that another thread may free(). It obeys wf_fail_allocation(). */
void *wf_alloc_shared(size_t size) __attribute__((malloc, alloc_size(1)));

/* For tests: makes this worker's nth allocation from now fail, once; 0 takes that back. Returns
 * what was left of the previous count, which is 0 if that allocation did fail. */
size_t wf_fail_allocation(size_t nth);

WF_PUBLIC_END

#endif
