/* Random trees of tasks, with random cancellations, deadlines, failures and channel traffic.
 *
 * Whatever happens, every cleanup runs once and in order, no child outlives its parent, no message
 * is lost or doubled, and nothing is left alive. A failure names its seed; set PROPERTY_SEED to
 * begin there, and PROPERTY_SEEDS for how many to run. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/channel.h>
#include <weft/runtime.h>

#include "harness.h"

enum {
    DEFAULT_SEEDS = 150,
    DEPTH = 4,
    MOST_STEPS = 6,
    MOST_MESSAGES = 1 << 16,
    CHANNELS = 2
};

typedef struct traffic {
    wf_channel channels[CHANNELS];
    _Atomic int made;
    _Atomic int balance[MOST_MESSAGES]; /* sends that succeeded, less arrivals */
    _Atomic int sent, cleanups;
} traffic;

static traffic world;

/* What one task of the tree keeps for its children and its cleanups to check. */
typedef struct ledger {
    struct ledger *parent;
    _Atomic int children;
    int cleanups; /* registered and not yet run */
} ledger;

typedef struct cleanup {
    ledger *owner;
    int place;
} cleanup;

static unsigned draw(uint64_t *seed, unsigned below) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % below;
}

static void run_cleanup(void *pointer) {
    const cleanup *self = pointer;
    EXPECT_EQUAL(self->owner->cleanups--, self->place);
    world.cleanups++;
}

static void check_out(void *pointer) {
    ledger *self = pointer;
    EXPECT_EQUAL(self->cleanups, 0);
    EXPECT_EQUAL(self->children, 0);
    if (self->parent) self->parent->children--;
}

WF_TASK(slow_final, { cleanup *entry; }) {
    EXPECT_EQUAL(self->entry->owner->children, 0);
    WF_TRY(wf_pause());
    run_cleanup(self->entry);
}
WF_END;

static void arrive(void *message) {
    world.balance[*(int *)message]--;
}

static wf_op branch(ledger *parent, uint64_t *seed, int depth);

static wf_duration short_time(uint64_t *seed) {
    return WF_MICROS(draw(seed, 3) * draw(seed, 100));
}

/* Something that ends by itself, and touches no channel. */
static wf_op random_work(ledger *parent, uint64_t *seed, int depth, int nesting) {
    wf_op parts[3];
    size_t count = 1 + draw(seed, WF_COUNT_OF(parts));
    unsigned pick = draw(seed, nesting > 0 && depth > 0 ? 14 : depth > 0 ? 8 : 3);

    if (pick >= 10) {
        for (size_t index = 0; index < count; index++) {
            parts[index] = random_work(parent, seed, depth, nesting - 1);
        }
    }

    switch (pick) {
    case 0:
        return wf_pause();
    case 1:
        return wf_sleep(short_time(seed));
    case 2:
        return wf_always(draw(seed, 4) ? WF_OK : WF_DENIED);
    case 3:
        return wf_scope(branch(parent, seed, depth));
    case 4:
        return wf_portable(branch(parent, seed, depth));
    case 5: {
        int index = (int)draw(seed, (unsigned)wf_worker_count());
        return wf_on_worker(index, branch(parent, seed, depth));
    }
    case 8: {
        wf_duration limit = short_time(seed);
        return wf_within(limit, random_work(parent, seed, depth, nesting - 1));
    }
    case 9:
        return wf_shield(random_work(parent, seed, depth, nesting - 1));
    case 10:
        return wf_race_of(NULL, parts, count);
    case 11:
        return wf_any_of(NULL, parts, count);
    case 12:
        return wf_all_of(NULL, parts, count);
    case 13:
        return wf_first_of(NULL, wf_op_mark(), parts, count);
    default:
        return branch(parent, seed, depth);
    }
}

WF_TASK(node, {
    ledger *parent;
    uint64_t seed;
    int depth;
    ledger own;
    cleanup cleanups[MOST_STEPS];
    int step, action, winner, outgoing, incoming;
    wf_op started;
    wf_status status;
}) {
    self->own.parent = self->parent;
    if (self->parent) self->parent->children++;
    WF_TRY(wf_own(&self->own, check_out, NULL));

    for (self->step = (int)draw(&self->seed, MOST_STEPS); self->step >= 0; self->step--) {
        self->action = (int)draw(&self->seed, 12);
        self->cleanups[self->step] = (cleanup){&self->own, self->own.cleanups + 1};

        if (self->action == 0) {
            self->own.cleanups++;
            WF_TRY(wf_own(&self->cleanups[self->step], run_cleanup, NULL));
        } else if (self->action == 1) {
            WF_TRY(wf_finally(wf_call(slow_final, &self->cleanups[self->step])));
            self->own.cleanups++;
        } else if (self->action == 2) {
            wf_spawn_op(random_work(&self->own, &self->seed, self->depth, 2));
        } else if (self->action == 3) {
            self->started = wf_start(random_work(&self->own, &self->seed, self->depth, 2));
        } else if (self->action == 4) {
            wf_cancel(self->started);
        } else if (self->action == 5 && draw(&self->seed, 4) == 0) {
            if (draw(&self->seed, 2)) WF_RETURN(wf_fail(WF_INVALID, "on purpose"));
            wf_cancel(wf_self());
        } else if (self->action <= 8) {
            WF_RESULT(self->status, random_work(&self->own, &self->seed, self->depth, 2));
        } else {
            self->outgoing = world.made++ % MOST_MESSAGES;
            WF_RESULT(self->status,
                      wf_within(WF_MICROS(300),
                                wf_race(&self->winner,
                                        wf_channel_send(world.channels[self->action % CHANNELS],
                                                        &self->outgoing),
                                        wf_channel_receive(world.channels[self->step % CHANNELS],
                                                           &self->incoming),
                                        draw(&self->seed, 2) ? wf_never()
                                                             : random_work(&self->own, &self->seed,
                                                                           self->depth, 0))));

            if (self->status == WF_OK && self->winner == 0) {
                world.balance[self->outgoing]++;
                world.sent++;
            }
            if (self->status == WF_OK && self->winner == 1) arrive(&self->incoming);
        }
    }
}
WF_END;

static wf_op branch(ledger *parent, uint64_t *seed, int depth) {
    return wf_call(node, .parent = parent, .seed = draw(seed, 1U << 31), .depth = depth - 1);
}

static uint64_t setting(const char *name, uint64_t fallback) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : fallback;
}

WF_TASK(fail_an_allocation, { size_t nth; }) {
    wf_fail_allocation(self->nth);
}
WF_END;

WF_TASK(grow_a_forest, {
    uint64_t seed;
    size_t failing;
    size_t *left;
    ledger own;
    wf_status status;
}) {
    for (size_t index = 0; index < CHANNELS; index++) {
        wf_channel_options options = {sizeof(int), .capacity = 2 * index, .destroy = arrive};
        EXPECT_EQUAL(wf_channel_open(&options, &world.channels[index]), WF_OK);
    }

    if (self->failing && wf_worker_count() > 1) {
        WF_TRY(wf_on_worker(1, wf_call(fail_an_allocation, self->failing)));
    }
    wf_fail_allocation(self->failing);

    for (int tree = 0; tree < (self->failing ? 3 : 12); tree++) {
        wf_spawn_op(wf_portable(branch(&self->own, &self->seed, DEPTH)));
    }
    do {
        WF_AWAIT(self->status, wf_children());
    } while (self->status == WF_NO_MEMORY);

    EXPECT_EQUAL(self->own.children, 0);
    *self->left = wf_fail_allocation(0);
}
WF_END;

static uint64_t seed_under_test;

/* Gives whether the allocation that was to fail was reached. */
static bool check_seed(int workers, uint64_t seed, size_t failing) {
    size_t left = 0;
    seed_under_test = seed;
    world.made = 0;
    RUN_TASK(workers, grow_a_forest, .seed = seed, .failing = failing, .left = &left);

    assert_in_range(world.made, 0, MOST_MESSAGES);
    for (int message = 0; message < world.made; message++)
        assert_int_equal(world.balance[message], 0);
    seed_under_test = 0;
    return left == 0;
}

static void check_seeds(int workers) {
    uint64_t first = setting("PROPERTY_SEED", 1);
    uint64_t count = setting("PROPERTY_SEEDS", DEFAULT_SEEDS);
    world.sent = world.cleanups = 0;

    for (uint64_t seed = first; seed < first + count; seed++)
        check_seed(workers, seed, 0);
    assert_true(world.sent > 0 && world.cleanups > 0);
}

static void test_random_trees_leave_nothing_behind_on_one_worker(void **state) {
    (void)state;
    check_seeds(1);
}

static void test_random_trees_leave_nothing_behind_on_four_workers(void **state) {
    (void)state;
    check_seeds(4);
}

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    uint64_t first = setting("PROPERTY_SEED", 1);
    uint64_t count = 1 + setting("PROPERTY_SEEDS", DEFAULT_SEEDS) / 100;
    size_t failures = 0;

    for (uint64_t seed = first; seed < first + count; seed++) {
        for (size_t nth = 1; check_seed(1 + (int)(seed % 2), seed, nth); nth++)
            failures++;
    }
    assert_true(failures > 0);
}

static int name_the_seed(void **state) {
    (void)state;
    if (seed_under_test)
        fprintf(stderr, "PROPERTY_SEED=%llu\n", (unsigned long long)seed_under_test);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_random_trees_leave_nothing_behind_on_one_worker,
                                  name_the_seed),
        cmocka_unit_test_teardown(test_random_trees_leave_nothing_behind_on_four_workers,
                                  name_the_seed),
        cmocka_unit_test_teardown(test_any_allocation_may_fail, name_the_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
