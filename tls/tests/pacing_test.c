/* The pacing of handshakes. The pacer is compiled here with a clock that only the test's work
 * moves, since on the real one a loaded machine would change what it measures. */
#include <weft/runtime.h>

#include "harness.h"

static wf_time work_done;

#define wf_now() work_done
#include "pacing.c"
#undef wf_now

typedef struct tally {
    int steps;
    int most_in_a_batch;
    int in_this_batch;
    wf_time batch;
} tally;

static void compute_for_a_millisecond(void) {
    work_done += WF_MILLIS(1);

    /* Batches are told apart by their time, so the real clock has to move too. */
    while (wf_now() == wf_recent()) {
    }
}

static wf_status costly_step(void *context) {
    tally *count = context;
    count->in_this_batch = count->batch == wf_recent() ? count->in_this_batch + 1 : 1;
    count->batch = wf_recent();
    if (count->in_this_batch > count->most_in_a_batch) count->most_in_a_batch++;

    compute_for_a_millisecond();
    count->steps++;
    return WF_OK;
}

WF_TASK(a_flood_of_steps_is_spread_over_batches, {
    tally count;
    wf_task tasks[20];
}) {
    for (size_t i = 0; i < WF_COUNT_OF(self->tasks); i++)
        self->tasks[i] = wf_spawn_op(wf_tls_paced(costly_step, &self->count));
    WF_TRY(wf_pause());

    wf_cancel(self->tasks[10]);
    WF_TRY(wf_children());
    EXPECT_EQUAL(self->count.steps, 19);
    EXPECT(self->count.most_in_a_batch == 1);
}
WF_END;
TASK_TEST(a_flood_of_steps_is_spread_over_batches, 1)

enum {
    BUSY_TASKS = 16,
    WAITING_STEPS = 40
};

WF_TASK(keep_busy, {
    const tally *count;
    int *turns;
}) {
    for (; self->count->steps < WAITING_STEPS; ++*self->turns) {
        compute_for_a_millisecond();
        WF_TRY(wf_pause());
    }
}
WF_END;

WF_TASK(a_long_run_queue_does_not_starve_the_steps, {
    tally count;
    int turns;
}) {
    for (int i = 0; i < BUSY_TASKS; i++)
        wf_spawn(keep_busy, .count = &self->count, .turns = &self->turns);
    for (int i = 0; i < WAITING_STEPS; i++)
        wf_spawn_op(wf_tls_paced(costly_step, &self->count));

    /* With one step for each pass through the queue, there would be as many passes as steps. */
    WF_TRY(wf_children());
    EXPECT(self->turns / BUSY_TASKS < WAITING_STEPS * 3 / 4);
}
WF_END;
TASK_TEST(a_long_run_queue_does_not_starve_the_steps, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_flood_of_steps_is_spread_over_batches),
        cmocka_unit_test(test_a_long_run_queue_does_not_starve_the_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
