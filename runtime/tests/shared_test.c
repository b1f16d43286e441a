/* Shared values and refs. */
#include "spread.h"

typedef struct setting {
    int number;
    int *destroyed;
} setting;

static void destroy_setting(void *value) {
    ++*((setting *)value)->destroyed;
}

WF_TASK(read_setting, { wf_shared shared; }) {
    EXPECT_EQUAL(((const setting *)wf_shared_get(self->shared))->number, 42);
}
WF_END;

WF_TASK(own_setting, {
    wf_shared *shared;
    int *destroyed;
}) {
    WF_TRY(wf_shared_open(&(setting){42, self->destroyed}, sizeof(setting), destroy_setting,
                          self->shared));
    wf_spawn_op(wf_on_every_worker(wf_call(read_setting, .shared = *self->shared)));
}
WF_END;

WF_TASK(a_shared_value_lasts_as_long_as_its_scope, {
    wf_shared shared;
    int destroyed;
}) {
    WF_TRY(wf_call(own_setting, .shared = &self->shared, .destroyed = &self->destroyed));

    EXPECT_EQUAL(self->destroyed, 1);
    EXPECT(wf_shared_get(self->shared) == NULL);
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(a_shared_value_lasts_as_long_as_its_scope)

static void add_one(void *value, void *context) {
    (void)context;
    ++*(long *)value;
}

WF_TASK(add_many, { wf_ref ref; }) {
    for (int i = 0; i < 5000; i++)
        EXPECT_EQUAL(wf_ref_update(self->ref, add_one, NULL), WF_OK);
}
WF_END;

WF_TASK(no_update_of_a_ref_is_lost, {
    wf_ref ref;
    long value;
}) {
    WF_TRY(wf_ref_open(&(long){7}, sizeof(long), NULL, &self->ref));
    WF_TRY(wf_on_every_worker(wf_call(add_many, .ref = self->ref)));

    WF_TRY(wf_ref_get(self->ref, &self->value));
    EXPECT_EQUAL(self->value, 7 + 5000 * wf_worker_count());
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(no_update_of_a_ref_is_lost)

WF_TASK(a_ref_destroys_only_the_value_that_it_holds, {
    wf_ref ref;
    setting other;
    int destroyed[2];
}) {
    WF_TRY(wf_ref_open(&(setting){1, &self->destroyed[0]}, sizeof(setting), destroy_setting,
                       &self->ref));
    self->other = (setting){2, &self->destroyed[1]};

    EXPECT_EQUAL(wf_ref_swap(self->ref, &self->other.number), WF_INVALID);
    WF_TRY(wf_ref_swap(self->ref, &self->other));
    EXPECT_EQUAL(self->other.number, 1);

    wf_close(self->ref);
    EXPECT(self->destroyed[0] == 0 && self->destroyed[1] == 1);
    EXPECT_EQUAL(wf_ref_update(self->ref, NULL, NULL), WF_CLOSED);
    EXPECT_EQUAL(wf_ref_get(self->ref, &self->other), WF_CLOSED);
}
WF_END;
TASK_TEST(a_ref_destroys_only_the_value_that_it_holds, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_shared_value_lasts_as_long_as_its_scope),
        cmocka_unit_test(test_a_shared_value_lasts_as_long_as_its_scope_across_workers),
        cmocka_unit_test(test_no_update_of_a_ref_is_lost),
        cmocka_unit_test(test_no_update_of_a_ref_is_lost_across_workers),
        cmocka_unit_test(test_a_ref_destroys_only_the_value_that_it_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
