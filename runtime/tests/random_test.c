/* The generator, against vectors from a separate implementation in unbounded integers. The last
 * seed is the least whose increment needs repair. */
#include <weft/random.h>

#include "harness.h"

static const struct {
    uint64_t seed, words[3];
} seeds[] = {
    {0, {0x9474f0eb06d79fd8, 0xf89e0ce996962508, 0xccccc18cf3dc6f98}},
    {42, {0x11b3a82dc43ce230, 0x9091b75f0deac297, 0x1d51e2d69c70605f}},
    {UINT64_MAX, {0xb089e30c676d082d, 0x3f2398db712d1efe, 0xa74c3a21e4dad235}},
    {12, {0x4ab49a1a080b9dba, 0x2c8aa1391adc1583, 0xaaf739150e2425dc}},
};

/* The first word at each path below seed 42. */
static const struct {
    size_t length;
    uint32_t steps[3];
    uint64_t word;
} paths[] = {
    {0, {0}, 0x11b3a82dc43ce230},    {1, {1}, 0xa01e6036684cf516},
    {1, {2}, 0x9be5282cccac1054},    {1, {3}, 0x0ed76675411e014d},
    {2, {2, 1}, 0x5f2bfac3b7b8e3e6}, {3, {7, 1000, 4294967295}, 0x310050a1095e08a3},
};

static const uint64_t split_words[] = {0x3bb1a6e2331164cf, 0xd29b039fa6199e74};

/* Below 2^63 + 1, where almost every other word is rejected. */
static const uint64_t bounded[] = {0x11b3a82dc43ce230, 0x1d51e2d69c70605f, 0x25d648075f33fb0f,
                                   0x3ff678f4760600d0, 0x59853d1343651e17};

static const double first_fraction = 0x1.1b3a82dc43ce0p-4;

static void test_a_seed_gives_the_known_words(void **state) {
    (void)state;
    for (size_t index = 0; index < WF_COUNT_OF(seeds); index++) {
        wf_random random = wf_random_from_seed(seeds[index].seed);
        for (size_t draw = 0; draw < 3; draw++)
            assert_int_equal(wf_random_word(&random), seeds[index].words[draw]);
    }
}

static void test_a_path_gives_the_known_word_whole_or_in_pieces(void **state) {
    (void)state;
    for (size_t index = 0; index < WF_COUNT_OF(paths); index++) {
        wf_random whole = wf_random_from_seed(42);
        wf_random pieces = whole;
        assert_int_equal(wf_random_follow(&whole, paths[index].steps, paths[index].length), WF_OK);
        for (size_t step = 0; step < paths[index].length; step++)
            assert_int_equal(wf_random_follow(&pieces, &paths[index].steps[step], 1), WF_OK);

        assert_int_equal(wf_random_word(&whole), paths[index].word);
        assert_int_equal(wf_random_word(&pieces), paths[index].word);
    }
}

static void test_a_split_gives_the_known_words_until_a_draw(void **state) {
    (void)state;
    wf_random random = wf_random_from_seed(42), first, second;
    wf_random_split(random, &first, &second);
    assert_int_equal(wf_random_word(&first), split_words[0]);
    assert_int_equal(wf_random_word(&second), split_words[1]);

    wf_random_word(&random);
    wf_random_split(random, &first, &second);
    assert_int_not_equal(wf_random_word(&first), split_words[0]);
}

static void test_bounded_numbers_and_fractions_are_the_known_ones(void **state) {
    (void)state;
    wf_random random = wf_random_from_seed(42);
    for (size_t index = 0; index < WF_COUNT_OF(bounded); index++) {
        uint64_t number;
        assert_int_equal(wf_random_below(&random, (UINT64_C(1) << 63) + 1, &number), WF_OK);
        assert_int_equal(number, bounded[index]);
    }

    random = wf_random_from_seed(42);
    assert_true(wf_random_fraction(&random) == first_fraction);
}

static void test_a_bad_bound_or_step_changes_nothing(void **state) {
    (void)state;
    uint64_t number;
    wf_random random = wf_random_from_seed(42);

    assert_int_equal(wf_random_below(&random, 0, &number), WF_INVALID);
    assert_int_equal(wf_random_follow(&random, (const uint32_t[]){1, 0}, 2), WF_INVALID);
    assert_int_equal(wf_random_word(&random), paths[0].word);
}

WF_TASK(draw, { uint64_t expected; }) {
    wf_random random;
    EXPECT_EQUAL(wf_random_for_task(42, &random), WF_OK);
    EXPECT(wf_random_word(&random) == self->expected);
}
WF_END;

WF_TASK(a_task_draws_from_its_path_on_any_worker, {}) {
    for (size_t child = 1; child <= 2; child++)
        wf_spawn_portable(draw, .expected = paths[child].word);
    WF_TRY(wf_on_worker(3, wf_call(draw, .expected = paths[3].word)));
}
WF_END;
TASK_TEST(a_task_draws_from_its_path_on_any_worker, 4)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_seed_gives_the_known_words),
        cmocka_unit_test(test_a_path_gives_the_known_word_whole_or_in_pieces),
        cmocka_unit_test(test_a_split_gives_the_known_words_until_a_draw),
        cmocka_unit_test(test_bounded_numbers_and_fractions_are_the_known_ones),
        cmocka_unit_test(test_a_bad_bound_or_step_changes_nothing),
        cmocka_unit_test(test_a_task_draws_from_its_path_on_any_worker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
