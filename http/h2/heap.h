/* The worker's heap, as nghttp2 wants an allocator. */
#ifndef WF_H2_HEAP_H
#define WF_H2_HEAP_H

#include <nghttp2/nghttp2.h>

#include <weft/list.h>

/* Empties `blocks`, and gives an allocator that keeps each of its blocks there. */
nghttp2_mem wf_h2_heap_open(wf_link *blocks);

/* Frees every block. This stands for nghttp2_session_del(), which in 1.52 frees a block twice
 * if an allocation failed while a body was being scheduled. */
void wf_h2_heap_close(wf_link *blocks);

#endif
