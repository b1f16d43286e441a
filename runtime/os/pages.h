/* Memory straight from the system. */
#ifndef WF_OS_PAGES_H
#define WF_OS_PAGES_H

#include <stddef.h>

enum {
    WF_PAGES_ALIGNMENT = 64 * 1024
};

/* Zeroed memory at a multiple of WF_PAGES_ALIGNMENT, which `size` must be too; or NULL. */
void *wf_pages_map(size_t size);
void wf_pages_unmap(void *pages, size_t size);

#endif
