/* Makes one call of this process fail: the nth of its kind, on whichever thread it comes.
 *
 * The program defines the C library's functions itself and passes each call on, so those that
 * OpenSSL, c-ares and zlib make are counted too. */
#ifndef WF_TESTS_FAULT_H
#define WF_TESTS_FAULT_H

#include <weft/base.h>

typedef enum fault_kind {
    FAULT_NONE,
    FAULT_SYSTEM_CALL, /* with io_uring, also each request and each completion of a multishot one */
    FAULT_MALLOC,      /* and calloc() and realloc() */
    FAULT_HEAP         /* of the worker that arms it: see wf_fail_allocation() */
} fault_kind;

/* Counts only the calls named `call`, unless that is NULL. Waits come in a different number in each
 * run, so a count of all system calls would pass some by. */
void fault_arm(fault_kind kind, const char *call, size_t nth);

/* The names of the system calls that have been made while armed so far; NULL after the last. */
const char *fault_call_seen(size_t index);

/* The name of the call that was made to fail since fault_arm(), or NULL. */
const char *fault_struck(void);

/* No call fails from now on. */
void fault_disarm(void);

/* Leaves this thread's calls alone, or counts them again. */
void fault_spare_thread(bool is_spared);

/* ---- For the functions that stand in ---- */

/* Counts a call, and says whether it is the one to fail. */
bool fault_is_due(fault_kind kind, const char *name);

/* The function that `name` would be without this program's own. It is looked up once. */
void *fault_original(void *_Atomic *found, const char *name);

#define STAND_IN __attribute__((visibility("default")))

#endif
