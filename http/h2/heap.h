/* The worker's heap, as nghttp2 wants an allocator. */
#ifndef WF_H2_HEAP_H
#define WF_H2_HEAP_H

#include <nghttp2/nghttp2.h>

nghttp2_mem wf_h2_heap(void);

#endif
