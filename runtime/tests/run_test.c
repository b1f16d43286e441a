/* Starting and stopping a run, its log, and its memory. */
#include "journal.h"
#include "os/sanitizer.h"

WF_TASK(await_shutdown, {}) {
    if (wf_worker_index() == wf_worker_count() - 1) wf_shutdown();
    WF_TRY(wf_shutdown_requested());
    EXPECT(wf_shutting_down());
}
WF_END;

WF_TASK(every_worker_hears_of_a_shutdown, {}) {
    EXPECT(!wf_shutting_down());
    WF_TRY(wf_on_every_worker(wf_call(await_shutdown)));
}
WF_END;
TASK_TEST(every_worker_hears_of_a_shutdown, 4)

WF_TASK(ignore_shutdown, {}) {
    wf_shutdown();
    WF_TRY(note_when_cancelled("cleaned"));
}
WF_END;

static void test_main_is_cancelled_when_the_grace_period_is_over(void **state) {
    (void)state;
    wf_config config = {.shutdown_grace = WF_MILLIS(1)};

    assert_int_equal(run_task_with(config, &ignore_shutdown_task, WF_FRAME(ignore_shutdown)),
                     WF_CANCELLED);
    assert_true(EXPECT_JOURNAL("cleaned"));
}

WF_TASK(fail_into, { int *output; }) {
    *self->output = wf_worker_count();
    WF_RETURN(wf_fail(WF_NOT_FOUND, "no such thing"));
}
WF_END;

static void test_a_run_gives_mains_failure_and_may_use_its_callers_locals(void **state) {
    (void)state;
    int workers = 0;

    wf_status status =
        run_task_with((wf_config){.workers = 3}, &fail_into_task, WF_FRAME(fail_into, &workers));
    assert_int_equal(status, WF_NOT_FOUND);
    assert_string_equal(wf_message(status), "no such thing");
    assert_int_equal(workers, 3);
    assert_int_equal(wf_worker_index(), -1);
}

static void test_a_bad_configuration_starts_nothing(void **state) {
    (void)state;
    int workers = 0;

    wf_status status =
        run_task_with((wf_config){.workers = 1025}, &fail_into_task, WF_FRAME(fail_into, &workers));
    assert_int_equal(status, WF_BAD_SETTING);
    assert_non_null(strstr(wf_message(status), "WEFT_WORKERS"));
    assert_int_equal(workers, 0);
}

WF_TASK(a_peers_text_cannot_forge_a_log_line, {}) {
    wf_log(WF_LOG_INFO, "user %s", "a\r\nerror: forged\x1b[0m");
    wf_log(WF_LOG_DEBUG, "hidden");
    EXPECT(strcmp(logged_text(), "user a\\x0d\\x0aerror: forged\\x1b[0m\n") == 0);
}
WF_END;
TASK_TEST(a_peers_text_cannot_forge_a_log_line, 1)

WF_TASK(a_flood_of_one_line_is_limited_and_spares_other_lines, {}) {
    for (int index = 0; index < 1000; index++)
        wf_log_limited(WF_LOG_INFO, "flood");
    wf_log_limited(WF_LOG_INFO, "other");

    EXPECT(strlen(logged_text()) < 500);
    EXPECT_CONTAINS(logged_text(), "flood\nother\n");
}
WF_END;
TASK_TEST(a_flood_of_one_line_is_limited_and_spares_other_lines, 1)

WF_TASK(blocks_of_every_size_are_aligned_and_apart, { unsigned char *blocks[300]; }) {
    for (size_t index = 0; index < WF_COUNT_OF(self->blocks); index++) {
        self->blocks[index] = memset(wf_alloc(index * index), (int)index, index * index);
        EXPECT_EQUAL((uintptr_t)self->blocks[index] % 16, 0);
    }

    for (size_t index = 0; index < WF_COUNT_OF(self->blocks); index++) {
        const unsigned char *block = self->blocks[index];
        EXPECT(index == 0 || (block[0] == index % 256 && block[index * index - 1] == index % 256));
        wf_free(self->blocks[index], index * index);
#ifdef WF_ADDRESS_SANITIZER
        EXPECT(__asan_address_is_poisoned(block + 8));
#endif
    }
}
WF_END;
TASK_TEST(blocks_of_every_size_are_aligned_and_apart, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_worker_hears_of_a_shutdown),
        cmocka_unit_test(test_main_is_cancelled_when_the_grace_period_is_over),
        cmocka_unit_test(test_a_run_gives_mains_failure_and_may_use_its_callers_locals),
        cmocka_unit_test(test_a_bad_configuration_starts_nothing),
        cmocka_unit_test(test_a_peers_text_cannot_forge_a_log_line),
        cmocka_unit_test(test_a_flood_of_one_line_is_limited_and_spares_other_lines),
        cmocka_unit_test(test_blocks_of_every_size_are_aligned_and_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
