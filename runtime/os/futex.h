/* Sleeping on a word of memory, which each system offers under its own name. */
#ifndef WF_OS_FUTEX_H
#define WF_OS_FUTEX_H

#include <stdatomic.h>

#include <weft/clock.h>

/* Sleeps if `word` holds `expected`, until a wake or until `timeout`, which is above 0, has passed.
 * It may return early. */
void wf_futex_wait(_Atomic uint32_t *word, uint32_t expected, wf_duration timeout);

/* Wakes one thread that sleeps on `word`. Safe in a signal handler, but may change errno. */
void wf_futex_wake(_Atomic uint32_t *word);

#endif
