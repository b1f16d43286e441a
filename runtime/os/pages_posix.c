/* Aligned pages, from mmap(). */
#include "os/pages.h"

#include <stdint.h>
#include <sys/mman.h>

void *wf_pages_map(size_t size) {
    char *mapped = mmap(NULL, size + WF_PAGES_ALIGNMENT, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;

    size_t before = -(uintptr_t)mapped % WF_PAGES_ALIGNMENT;
    if (before > 0) munmap(mapped, before);
    munmap(mapped + before + size, WF_PAGES_ALIGNMENT - before);
    return mapped + before;
}

void wf_pages_unmap(void *pages, size_t size) {
    munmap(pages, size);
}
