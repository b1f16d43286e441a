/* What the callers of POSIX functions have in common: errno, EINTR, SIGPIPE and stat. */
#ifndef WF_OS_CALL_POSIX_H
#define WF_OS_CALL_POSIX_H

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include <weft/file.h>
#include <weft/status.h>

/* Makes a call again for as long as a signal interrupts it, and gives its result. */
#define WF_UNINTERRUPTED(call)                   \
    __extension__({                              \
        __typeof__(call) wf_result;              \
        do                                       \
            wf_result = (call);                  \
        while (wf_result < 0 && errno == EINTR); \
        wf_result;                               \
    })

/* Fails with the status and the words of an errno value. */
wf_status wf_os_failure(int error);

/* WF_OK, or for a negative `result` the failure that errno names. */
wf_status wf_os_checked(intmax_t result);

wf_metadata wf_os_metadata_from(const struct stat *facts);

/* Between these two, a write to a reader that has gone only fails, with EPIPE. `may_be_raised` is
 * false if every write went whole. errno is kept. */
void wf_sigpipe_hold(sigset_t *previous);
void wf_sigpipe_drop(const sigset_t *previous, bool may_be_raised);

#endif
