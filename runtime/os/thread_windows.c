/* Starts a thread on Windows, where a signal has a thread of its own and needs no blocking. */
#include "os/thread.h"

int wf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    int error = pthread_create(thread, NULL, run, argument);
    if (error == 0) (void)pthread_setname_np(*thread, name);
    return error;
}
