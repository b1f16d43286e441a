/* Starts a thread that takes no signals. */
#include "os/thread.h"

#include <signal.h>

int wf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);

    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);

#ifdef __linux__
    if (error == 0) (void)pthread_setname_np(*thread, name);
#else
    (void)name;
#endif
    return error;
}
