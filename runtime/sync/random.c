/* SplitMix, and the tree of generators that splits and paths walk.
 *
 * Each derivation is a string of bits, and each bit picks one of a generator's two children. The
 * strings are prefix-free, so no two derivations meet: a split is 00 or 01, and a path's step is 1
 * followed by the Elias gamma code of its index. */
#include <weft/random.h>

#include <weft/memory.h>
#include <weft/task.h>

static uint64_t mix_word(uint64_t bits) {
    bits = (bits ^ bits >> 33) * UINT64_C(0xff51afd7ed558ccd);
    bits = (bits ^ bits >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return bits ^ bits >> 33;
}

/* An odd increment. One whose bits seldom alternate would mix badly, and is repaired. */
static uint64_t mix_gamma(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    bits = (bits ^ bits >> 31) | 1;

    bool weak = __builtin_popcountll(bits ^ bits >> 1) < 24;
    return weak ? bits ^ UINT64_C(0xaaaaaaaaaaaaaaaa) : bits;
}

/* Making a child uses up two draws, so the second child begins two draws on. */
static wf_random child(wf_random parent, bool second) {
    uint64_t state = parent.state + (second ? 2 * parent.gamma : 0);
    return (wf_random){mix_word(state + parent.gamma), mix_gamma(state + 2 * parent.gamma)};
}

static wf_random follow_step(wf_random random, uint32_t step) {
    int top_bit = 31 - __builtin_clz(step);

    random = child(random, true);
    for (int zeros = 0; zeros < top_bit; zeros++)
        random = child(random, false);
    for (int bit = top_bit; bit >= 0; bit--)
        random = child(random, step >> bit & 1);
    return random;
}

wf_random wf_random_from_seed(uint64_t seed) {
    return (wf_random){mix_word(seed), mix_gamma(seed + UINT64_C(0x9e3779b97f4a7c15))};
}

uint64_t wf_random_word(wf_random *random) {
    random->state += random->gamma;
    return mix_word(random->state);
}

wf_status wf_random_below(wf_random *random, uint64_t bound, uint64_t *number) {
    if (bound == 0) return wf_fail(WF_INVALID, "draw a random number: the bound is 0");

    /* The words past the last whole multiple of `bound` would favour the small numbers. */
    uint64_t highest = UINT64_MAX - (0 - bound) % bound;
    uint64_t word = wf_random_word(random);
    while (word > highest)
        word = wf_random_word(random);

    *number = word % bound;
    return WF_OK;
}

double wf_random_fraction(wf_random *random) {
    return (double)(wf_random_word(random) >> 11) * 0x1p-53;
}

void wf_random_split(wf_random random, wf_random *first, wf_random *second) {
    wf_random splits = child(random, false);
    *first = child(splits, false);
    *second = child(splits, true);
}

wf_status wf_random_follow(wf_random *random, const uint32_t *steps, size_t count) {
    wf_random reached = *random;
    for (size_t index = 0; index < count; index++) {
        if (steps[index] == 0)
            return wf_fail(WF_INVALID, "follow a random path: step %zu is 0", index + 1);
        reached = follow_step(reached, steps[index]);
    }

    *random = reached;
    return WF_OK;
}

wf_status wf_random_for_task(uint64_t seed, wf_random *random) {
    size_t count = wf_task_path(NULL, 0);
    size_t size = (count + 1) * sizeof(uint32_t);
    uint32_t *steps = wf_alloc(size);
    if (!steps) return wf_fail(WF_NO_MEMORY, "make a task's random generator: out of memory");

    wf_task_path(steps, count);
    *random = wf_random_from_seed(seed);
    wf_status status = wf_random_follow(random, steps, count);

    wf_free(steps, size);
    return status;
}
