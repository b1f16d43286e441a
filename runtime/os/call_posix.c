/* Turning errno into a failure, and keeping SIGPIPE from a program whose handling of it is its own.
 */
#include "os/call_posix.h"

#include <pthread.h>

#include "io/driver.h"

wf_status wf_os_failure(int error) {
    return wf_fail(wf_status_from_errno(error), "%s", wf_native_system.describe(error));
}

wf_status wf_os_checked(intmax_t result) {
    return result < 0 ? wf_os_failure(errno) : WF_OK;
}

static sigset_t only_sigpipe(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

void wf_sigpipe_hold(sigset_t *previous) {
    sigset_t set = only_sigpipe();
    pthread_sigmask(SIG_BLOCK, &set, previous);
}

void wf_sigpipe_drop(const sigset_t *previous, bool may_be_raised) {
    int error = errno;

    sigset_t set = only_sigpipe();
    sigset_t pending;
    int taken;
    if (may_be_raised && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE))
        sigwait(&set, &taken);
    pthread_sigmask(SIG_SETMASK, previous, NULL);

    errno = error;
}
