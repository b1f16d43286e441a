/* What the walk beneath a root needs from the system: opening one name. */
#ifndef WF_OS_BENEATH_H
#define WF_OS_BENEATH_H

#include "os/filesystem.h"

enum {
    WF_LONGEST_PATH = 4096,

    /* The 255 characters of Windows and macOS can take three bytes each. */
    WF_LONGEST_NAME = 3 * 255
};

typedef struct wf_found_entry {
    wf_descriptor file; /* WF_NO_DESCRIPTOR for a link that is to be followed */
    size_t target_size;
    char target[WF_LONGEST_PATH];
} wf_found_entry;

/* Opens `name`, which may be "." but not "..", in `directory`, or reads it if it is a link. Unless
 * it `is_last` in its path, it has to be a directory. */
wf_status wf_os_open_entry(wf_descriptor directory, const char *name, bool is_last,
                           wf_found_entry *entry);

#endif
