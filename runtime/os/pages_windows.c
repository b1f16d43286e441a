/* Aligned pages, from VirtualAlloc(), whose own unit is 64 KiB. */
#include "os/pages.h"

#include <windows.h>

void *wf_pages_map(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void wf_pages_unmap(void *pages, size_t size) {
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}
