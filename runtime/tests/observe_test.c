/* Seeing into a run: the task dump, long turns and metrics. */
#include <math.h>
#include <stdio.h>

#include <weft/runtime.h>

#include "allocation_sweep.h"
#include "harness.h"
#include "task/worker.h"

static const wf_task_entry *entry_named(const wf_task_dump *dump, const char *name) {
    static const wf_task_entry none = {.level = -1};

    for (size_t i = 0; i < dump->entry_count; i++) {
        if (strcmp(dump->entries[i].name, name) == 0) return &dump->entries[i];
    }
    EXPECT_CONTAINS(dump->text.data, name);
    return &none;
}

/* ---- The dump ---- */

static const unsigned napper_line = __LINE__ + 2;
WF_TASK(napper, {}) {
    WF_TRY(wf_within(WF_SECONDS(1000000), wf_sleep(WF_SECONDS(1000000))));
}
WF_END;

WF_TASK(keeper, { bool is_idle; }) {
    WF_TRY(self->is_idle ? wf_never() : wf_call(napper));
}
WF_END;

WF_TASK(dump_after_a_pause, { wf_task_dump *dump; }) {
    WF_TRY(wf_pause());
    WF_TRY(wf_dump_tasks(self->dump));
    wf_give_back_all();
}
WF_END;

/* Cancels its children by failing. */
#define END_WITH_CHILDREN() WF_RETURN(WF_CLOSED)

static void run_until_closed(wf_config config, const wf_task_type *type, const void *frame) {
    assert_int_equal(run_task_with(config, type, frame), WF_CLOSED);
}

#define TREE_TEST(name, ...)                                                      \
    static void test_##name(void **state) {                                       \
        (void)state;                                                              \
        run_until_closed((wf_config){__VA_ARGS__}, &name##_task, WF_FRAME(name)); \
    }

WF_TASK(like_siblings_and_their_children_are_folded, { wf_task_dump dump; }) {
    for (int i = 0; i < 1000; i++)
        wf_spawn(keeper, .is_idle = i % 10 == 9);
    WF_TRY(wf_call(dump_after_a_pause, .dump = &self->dump));

    const wf_task_entry *keepers = entry_named(&self->dump, "keeper");
    EXPECT(keepers[0].count == 900 && keepers[1].count == 900 && keepers[2].count == 100);
    EXPECT(keepers[1].level == keepers[0].level + 1 && keepers[2].level == keepers[0].level);
    EXPECT_CONTAINS(keepers[0].activity, "waits for napper");
    EXPECT_CONTAINS(keepers[2].activity, "waits to be cancelled");

    char line[200];
    snprintf(line, sizeof line, "\n      900 x napper (%s:%u) waits for within(sleep); age ",
             __FILE__, napper_line);
    EXPECT_CONTAINS(self->dump.text.data, line);
    END_WITH_CHILDREN();
}
WF_END;
TREE_TEST(like_siblings_and_their_children_are_folded, .workers = 1)

WF_TASK(every_worker_is_dumped, { wf_task_dump dump; }) {
    wf_spawn_op(wf_on_worker(2, wf_call(keeper)));
    WF_TRY(wf_call(dump_after_a_pause, .dump = &self->dump));

    EXPECT_CONTAINS(entry_named(&self->dump, "keeper")->activity, "runs on another worker");
    EXPECT_EQUAL(entry_named(&self->dump, "napper")->worker, 2);
    EXPECT_CONTAINS(self->dump.text.data, "worker 1:\n  service");
    END_WITH_CHILDREN();
}
WF_END;
TREE_TEST(every_worker_is_dumped, .workers = 3)

WF_TASK(descend, {
    int levels;
    wf_task_dump *dump;
}) {
    if (self->levels > 0) {
        WF_TRY(wf_call(descend, .levels = self->levels - 1, .dump = self->dump));
    } else {
        WF_TRY(wf_dump_tasks(self->dump));
    }
    wf_give_back_all();
}
WF_END;

WF_TASK(tasks_nested_too_deep_are_counted, { wf_task_dump dump; }) {
    WF_TRY(wf_call(descend, .levels = 1036, .dump = &self->dump));
    EXPECT_CONTAINS(self->dump.text.data, "1000 are nested too deep");
}
WF_END;
TASK_TEST(tasks_nested_too_deep_are_counted, 1)

/* Its thousands of wakes have the timeline thinned out many times. */
WF_TASK(ages_are_right_to_a_sixteenth, {
    int seconds;
    wf_task_dump dump;
}) {
    for (; self->seconds < 10000; self->seconds++) {
        if (self->seconds == 2000 || self->seconds == 9900) wf_spawn(napper);
        WF_TRY(wf_sleep(WF_SECONDS(1)));
    }
    WF_TRY(wf_dump_tasks(&self->dump));

    const wf_task_entry *nappers = entry_named(&self->dump, "napper");
    EXPECT(nappers->oldest >= WF_SECONDS(8000) && nappers->oldest <= WF_SECONDS(8501));
    EXPECT(nappers->youngest >= WF_SECONDS(100) && nappers->youngest <= WF_SECONDS(107));
    EXPECT_CONTAINS(self->dump.text.data, " s to 2 h\n");
    END_WITH_CHILDREN();
}
WF_END;
TREE_TEST(ages_are_right_to_a_sixteenth, .simulation = &(wf_simulation){0})

WF_TASK(a_task_stays_old_when_generations_wrap, {
    int minutes;
    wf_task_dump dump;
}) {
    wf_spawn(keeper, .is_idle = true);
    for (; self->minutes < 16; self->minutes++) {
        wf_this_worker->generation += UINT32_C(1) << 28;
        WF_TRY(wf_sleep(WF_SECONDS(60)));
    }
    wf_spawn(napper);
    WF_TRY(wf_dump_tasks(&self->dump));

    const wf_task_entry *old = entry_named(&self->dump, "keeper");
    EXPECT(old->is_older && old->oldest >= WF_SECONDS(120) && old->oldest <= WF_SECONDS(960));
    EXPECT(entry_named(&self->dump, "napper")->oldest < WF_SECONDS(1));
    END_WITH_CHILDREN();
}
WF_END;
TREE_TEST(a_task_stays_old_when_generations_wrap, .simulation = &(wf_simulation){0})

/* ---- Long turns ---- */

static const unsigned hog_line = __LINE__ + 2;
WF_TASK(hog, { wf_time limit; }) {
    WF_TRY(wf_sleep(WF_MILLIS(50)));

    self->limit = wf_now() + WF_SECONDS(20);
    while (!strstr(logged_text(), "task hog") && wf_now() < self->limit)
        continue;
}
WF_END;

/* The sleep is long enough for the watchdog to doze. */
WF_TASK(a_long_turn_is_logged_while_it_runs, { wf_bytes metrics; }) {
    WF_TRY(wf_on_worker(1, wf_call(hog)));

    char line[200];
    snprintf(line, sizeof line, "task hog has held worker 1 for over 20 ms, after %s:%u\n",
             __FILE__, hog_line);
    EXPECT_CONTAINS(logged_text(), line);

    WF_TRY(wf_scrape_metrics(&self->metrics));
    EXPECT(!strstr(self->metrics.data, "weft_long_turns_total{worker=\"1\"} 0"));
    END_WITH_CHILDREN();
}
WF_END;
TREE_TEST(a_long_turn_is_logged_while_it_runs, .workers = 2, .long_turn = WF_MILLIS(20))

/* ---- Metrics ---- */

static const wf_metric orders = {"orders_total", "Back\\slash,\nline.", .labels = {"country"},
                                 .max_series = 200};
static const wf_metric depth = {"depth", "A gauge.", .kind = WF_GAUGE};
static const wf_metric sizes = {"size_bytes", "A histogram.", WF_HISTOGRAM,
                                .bounds = (const double[]){0.5, 10}, .bound_count = 2};

WF_TASK(measure, {}) {
    wf_series_add(wf_series_of(&orders, "de"), 2);
    wf_series_set(wf_series_of(&depth), 0.25);
    wf_series_observe(wf_series_of(&sizes), 0.5);
    wf_series_observe(wf_series_of(&sizes), 11);
}
WF_END;

WF_TASK(a_scrape_adds_up_the_workers, { wf_bytes text; }) {
    WF_TRY(wf_on_every_worker(wf_call(measure)));
    WF_TRY(wf_scrape_metrics(&self->text));

    EXPECT_CONTAINS(self->text.data, "# HELP depth A gauge.\n# TYPE depth gauge\ndepth 0.75\n"
                                     "# HELP orders_total Back\\\\slash,\\nline.\n"
                                     "# TYPE orders_total counter\n"
                                     "orders_total{country=\"de\"} 6\n"
                                     "# HELP size_bytes A histogram.\n"
                                     "# TYPE size_bytes histogram\n"
                                     "size_bytes_bucket{le=\"0.5\"} 3\n"
                                     "size_bytes_bucket{le=\"10\"} 3\n"
                                     "size_bytes_bucket{le=\"+Inf\"} 6\n"
                                     "size_bytes_sum 34.5\nsize_bytes_count 6\n");
    EXPECT_CONTAINS(self->text.data, "\nweft_tasks{worker=\"2\"} ");
}
WF_END;
TASK_TEST(a_scrape_adds_up_the_workers, 3)

WF_TASK(label_values_stay_valid_text, {
    char long_value[300];
    wf_bytes text;
}) {
    memset(self->long_value, 'x', 199);
    memcpy(self->long_value + 199, "\xc3\xa9", 2);
    wf_series_add(wf_series_of(&orders, self->long_value), 1);
    wf_series_add(wf_series_of(&orders, "a\"} 1\n\\ \xc3\xa9 \xed\xa0\x80 \xff\xe2\x82"), 1);
    wf_series_set(wf_series_of(&depth), -INFINITY);
    WF_TRY(wf_scrape_metrics(&self->text));

    EXPECT_CONTAINS(self->text.data, "{country=\"a\\\"} 1\\n\\\\ \xc3\xa9 ??? ???\"} 1\n");
    EXPECT_CONTAINS(self->text.data, "xxx\"} 1\n");
    EXPECT_CONTAINS(self->text.data, "depth -Inf\n");
}
WF_END;
TASK_TEST(label_values_stay_valid_text, 1)

WF_TASK(values_past_the_limit_share_one_series, { wf_bytes text; }) {
    for (int i = 0; i < 1000; i++) {
        char value[16];
        snprintf(value, sizeof value, "%d", i % 500);
        wf_series_add(wf_series_of(&orders, value), 1);
    }
    WF_TRY(wf_scrape_metrics(&self->text));

    EXPECT_CONTAINS(self->text.data, "{country=\"199\"} 2\n");
    EXPECT_CONTAINS(self->text.data, "{country=\"overflow\"} 600\n");
    EXPECT_CONTAINS(logged_text(), "metric orders_total: too many label values");
}
WF_END;
TASK_TEST(values_past_the_limit_share_one_series, 1)

WF_TASK(two_metrics_with_one_name_fail_the_scrape, { wf_bytes text; }) {
    static const wf_metric twin = {"depth", "Another.", .kind = WF_GAUGE};
    wf_series_of(&depth);
    wf_series_of(&twin);

    EXPECT_RESULT(WF_INVALID, wf_scrape_metrics(&self->text));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "two are called depth");
}
WF_END;
TASK_TEST(two_metrics_with_one_name_fail_the_scrape, 1)

/* ---- Out of memory ---- */

WF_TASK(observe_everything, {
    wf_bytes text;
    wf_task_dump dump;
}) {
    WF_TRY(wf_call(measure));
    WF_TRY(wf_scrape_metrics(&self->text));
    WF_TRY(wf_dump_tasks(&self->dump));
    EXPECT_CONTAINS(self->text.data, "weft_turns_total{");
    EXPECT_CONTAINS(self->dump.text.data, "is running");
}
WF_END;

static void any_allocation_can_fail_without_a_leak(void **state) {
    (void)state;
    SWEEP_ALLOCATIONS(2, observe_everything);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_like_siblings_and_their_children_are_folded),
        cmocka_unit_test(test_every_worker_is_dumped),
        cmocka_unit_test(test_tasks_nested_too_deep_are_counted),
        cmocka_unit_test(test_ages_are_right_to_a_sixteenth),
        cmocka_unit_test(test_a_task_stays_old_when_generations_wrap),
        cmocka_unit_test(test_a_long_turn_is_logged_while_it_runs),
        cmocka_unit_test(test_a_scrape_adds_up_the_workers),
        cmocka_unit_test(test_label_values_stay_valid_text),
        cmocka_unit_test(test_values_past_the_limit_share_one_series),
        cmocka_unit_test(test_two_metrics_with_one_name_fail_the_scrape),
        cmocka_unit_test(any_allocation_can_fail_without_a_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
