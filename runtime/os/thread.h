/* Starts the runtime's own threads. */
#ifndef WF_OS_THREAD_H
#define WF_OS_THREAD_H

#include <pthread.h>

/* pthread_create(), for a thread that has every signal blocked from its first instruction, so that
 * signals go to the program's threads. Debuggers show `name`, which has at most 15 bytes. */
int wf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
