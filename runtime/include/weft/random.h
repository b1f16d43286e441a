/* Repeatable random numbers: the splittable SplitMix generator of Steele, Lea and Flood.
 *
 * A generator is a plain value, and a copy repeats the same numbers. It is not for secrets. */
#ifndef WF_RANDOM_H
#define WF_RANDOM_H

#include <weft/status.h>

WF_PUBLIC_BEGIN

/* A generator. Make one with wf_random_from_seed(). */
typedef struct wf_random {
    uint64_t state;
    uint64_t gamma;
} wf_random;

/* The generator that `seed` always gives. */
wf_random wf_random_from_seed(uint64_t seed);

/* Draws 64 bits. */
uint64_t wf_random_word(wf_random *random);

/* Draws a number under `bound`, without bias. A bound of 0 is WF_INVALID, and draws nothing. */
wf_status wf_random_below(wf_random *random, uint64_t bound, uint64_t *number);

/* Draws one of the multiples of 2^-53 in [0, 1). */
double wf_random_fraction(wf_random *random);

/* Derives two generators from one. */
void wf_random_split(wf_random random, wf_random *first, wf_random *second);

/* Moves `random` to the generator at a path below it. Following a path in pieces gives the same as
 * following it whole. Steps count from 1: a 0 is WF_INVALID, and changes nothing. */
wf_status wf_random_follow(wf_random *random, const uint32_t *steps, size_t count);

/* The generator at the running task's path (see wf_task_path()) below `seed`. A task gets the same
 * numbers in every run, on whichever worker it lands. Fails only for want of memory. */
wf_status wf_random_for_task(uint64_t seed, wf_random *random);

WF_PUBLIC_END

#endif
