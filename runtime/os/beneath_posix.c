/* Opening one name in a directory on POSIX systems. */
#include "os/beneath.h"

#include <fcntl.h>
#include <unistd.h>

#include "os/call_posix.h"

#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW)

/* A directory on the way need not be readable. */
#if defined(O_PATH)
#define PASS_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW)
#elif defined(O_SEARCH)
#define PASS_FLAGS (O_SEARCH | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW)
#else
#define PASS_FLAGS (READ_FLAGS | O_DIRECTORY)
#endif

wf_status wf_os_open_entry(wf_descriptor directory, const char *name, bool is_last,
                           wf_found_entry *entry) {
    entry->file = WF_UNINTERRUPTED(openat((int)directory, name, is_last ? READ_FLAGS : PASS_FLAGS));
    if (entry->file != WF_NO_DESCRIPTOR) return WF_OK;

    /* The failure stands, unless it was because this is a link. */
    int error = errno;
    ssize_t size = readlinkat((int)directory, name, entry->target, sizeof entry->target);
    if (size < 0) return wf_os_failure(error);

    entry->target_size = (size_t)size;
    return WF_OK;
}
