/* The buffers that each thread keeps for reuse. */
#ifndef WF_STREAM_BUFFER_CACHE_H
#define WF_STREAM_BUFFER_CACHE_H

#include <weft/buffer.h>

/* As wf_buffer_make(), but NULL rather than a new allocation. */
wf_buffer *wf_buffer_cache_take(size_t capacity);

/* Frees as many as this thread has had no use for since it last called this. */
void wf_buffer_cache_trim(void);

/* Frees what this thread keeps. A thread that has freed a buffer calls it before it ends. */
void wf_buffer_cache_clear(void);

#endif
