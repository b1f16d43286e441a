/* Reading dates, conditions and ranges. */
#include "harness.h"
#include "message/conditional.h"

#define MODIFIED 784111777
#define THEN "Sun, 06 Nov 1994 08:49:37 GMT"
#define EARLIER "Sun, 06 Nov 1994 08:49:36 GMT"

static const wf_representation fifty = {50, {"\"e\"", 3}, MODIFIED};

/* Takes names and values in turn. */
#define SELECT(...) select_with((const char *const[]){__VA_ARGS__, NULL})

static wf_selection select_with(const char *const *words) {
    wf_field fields[4];
    size_t count = 0;
    for (; *words; words += 2)
        fields[count++] = (wf_field){wf_string(words[0]), wf_string(words[1])};
    return wf_select((wf_fields){fields, count}, &fifty);
}

static void check_range(const char *range, int status, uint64_t offset, uint64_t size) {
    wf_selection chosen = SELECT("range", range);
    assert_int_equal(chosen.status, status);
    assert_int_equal(chosen.offset, offset);
    assert_int_equal(chosen.size, size);
}

static void each_form_of_a_date_gives_the_same_time(void **state) {
    (void)state;
    static const char *const forms[] = {THEN, "Sunday, 06-Nov-94 08:49:37 GMT",
                                        "Sun Nov  6 08:49:37 1994"};
    for (size_t i = 0; i < WF_COUNT_OF(forms); i++) {
        int64_t seconds;
        assert_true(wf_http_date_parse(wf_string(forms[i]), &seconds));
        assert_int_equal(seconds, MODIFIED);
    }
}

static void a_date_that_is_not_in_the_calendar_is_refused(void **state) {
    (void)state;
    static const char *const dates[] = {"",
                                        "0",
                                        THEN " ",
                                        "Sun, 29 Feb 2100 08:49:37 GMT",
                                        "Sun, 06 Nox 1994 08:49:37 GMT",
                                        "Sun, 06 Nov 1994 24:00:00 GMT",
                                        "Sun, 06 Nov 1994 08:49:37 CET"};
    for (size_t i = 0; i < WF_COUNT_OF(dates); i++)
        assert_false(wf_http_date_parse(wf_string(dates[i]), &(int64_t){0}));
}

static void a_range_is_cut_to_the_size(void **state) {
    (void)state;
    check_range("bytes=0-0", 206, 0, 1);
    check_range("BYTES= 49- ,", 206, 49, 1);
    check_range("bytes=-51", 206, 0, 50);
    check_range("bytes=1-18446744073709551616", 206, 1, 49);
    check_range("bytes=18446744073709551616-", 416, 0, 0);
    check_range("bytes=-0", 416, 0, 0);
}

static void a_range_that_is_malformed_or_multiple_is_ignored(void **state) {
    (void)state;
    static const char *const ranges[] = {
        "",          "bytes",      "bytes=",    "bytes=-",      "bytes=5",
        "bytes=5-4", "bytes=+1-2", "lines=0-1", "bytes=0-1,3-4"};
    for (size_t i = 0; i < WF_COUNT_OF(ranges); i++)
        check_range(ranges[i], 200, 0, 50);
}

static void only_if_none_match_takes_a_weak_tag(void **state) {
    (void)state;
    assert_int_equal(SELECT("If-None-Match", "\"a\"", "If-None-Match", "\"b,\", W/\"e\"").status,
                     304);
    assert_int_equal(SELECT("If-Match", "W/\"e\"").status, 412);
    assert_int_equal(SELECT("If-Match", "*").status, 200);
    assert_int_equal(SELECT("If-Range", "W/\"e\"", "Range", "bytes=1-").status, 200);
}

static void a_date_counts_only_without_a_tag(void **state) {
    (void)state;
    assert_int_equal(SELECT("If-Modified-Since", THEN).status, 304);
    assert_int_equal(SELECT("If-Modified-Since", EARLIER).status, 200);
    assert_int_equal(SELECT("If-Modified-Since", THEN, "If-None-Match", "\"a\"").status, 200);
    assert_int_equal(SELECT("If-Unmodified-Since", EARLIER).status, 412);
    assert_int_equal(SELECT("If-Unmodified-Since", EARLIER, "If-Match", "\"e\"").status, 200);
    assert_int_equal(SELECT("If-Range", THEN, "Range", "bytes=1-").status, 206);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_of_a_date_gives_the_same_time),
        cmocka_unit_test(a_date_that_is_not_in_the_calendar_is_refused),
        cmocka_unit_test(a_range_is_cut_to_the_size),
        cmocka_unit_test(a_range_that_is_malformed_or_multiple_is_ignored),
        cmocka_unit_test(only_if_none_match_takes_a_weak_tag),
        cmocka_unit_test(a_date_counts_only_without_a_tag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
