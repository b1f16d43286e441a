/* The buffers that each thread keeps for reuse. */
#ifndef WF_STREAM_BUFFER_CACHE_H
#define WF_STREAM_BUFFER_CACHE_H

#include <weft/buffer.h>
#include <weft/clock.h>

/* As wf_buffer_make(), but NULL rather than a new allocation. */
wf_buffer *wf_buffer_cache_take(size_t capacity);

/* Once a second, frees as many as this thread has had no use for in that time. A thread that means
 * to sleep for `timeout` calls it first, and sleeps for what it gives: that is shorter until the
 * cache is empty. */
wf_duration wf_buffer_cache_tend(wf_time now, wf_duration timeout);

/* Frees what this thread keeps. A thread that has freed a buffer calls it before it ends. */
void wf_buffer_cache_clear(void);

#endif
