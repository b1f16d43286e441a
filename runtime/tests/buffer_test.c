/* Buffers and their cache. */
#include <pthread.h>

#include "harness.h"
#include "stream/buffer_cache.h"

static int clear_cache(void **state) {
    (void)state;
    wf_buffer_cache_clear();
    return 0;
}

static void a_buffer_is_empty_and_has_the_room_asked_for(void **state) {
    (void)state;
    const size_t capacities[] = {0, 1, 512, 513, 16384, 65536, 65537, 1 << 20, 512, 65536};

    for (size_t index = 0; index < WF_COUNT_OF(capacities); index++) {
        wf_buffer *buffer = wf_buffer_make(capacities[index]);
        assert_null(buffer->next);
        assert_int_equal(buffer->size, 0);
        assert_true((size_t)(buffer->end - buffer->data) >= capacities[index]);

        memset(buffer->data, 'x', (size_t)(buffer->end - buffer->data));
        buffer->data += capacities[index] / 2;
        buffer->size = 1;
        wf_buffer_free(buffer);
    }
}

static void an_impossible_size_gives_nothing(void **state) {
    (void)state;
    assert_null(wf_buffer_make(SIZE_MAX));
}

static void the_buffer_freed_last_is_used_first(void **state) {
    (void)state;
    wf_buffer *first = wf_buffer_make(100), *second = wf_buffer_make(100);
    wf_buffer_free(first);
    wf_buffer_free(second);

    assert_ptr_equal(wf_buffer_make(200), second);
    assert_ptr_equal(wf_buffer_cache_take(1), first);
    assert_null(wf_buffer_cache_take(1));
    wf_buffer_free(first);
    wf_buffer_free(second);
}

static void the_cache_is_capped(void **state) {
    (void)state;
    wf_buffer *buffers[1000];
    for (size_t index = 0; index < WF_COUNT_OF(buffers); index++)
        buffers[index] = wf_buffer_make(1);
    for (size_t index = 0; index < WF_COUNT_OF(buffers); index++)
        wf_buffer_free(buffers[index]);

    size_t kept = 0;
    while ((buffers[kept] = wf_buffer_cache_take(1)))
        kept++;
    assert_in_range(kept, 1, 256);
    while (kept > 0)
        wf_buffer_free(buffers[--kept]);
}

static void a_large_buffer_is_used_again_for_a_size_that_suits_it(void **state) {
    (void)state;
    wf_buffer *large = wf_buffer_make(1000000);
    wf_buffer_free(large);

    wf_buffer *larger = wf_buffer_make(1000001), *far_smaller = wf_buffer_make(100000);
    assert_ptr_not_equal(larger, large);
    assert_ptr_not_equal(far_smaller, large);
    assert_ptr_equal(wf_buffer_make(900000), large);
    wf_buffer_free(large);
    wf_buffer_free(larger);
    wf_buffer_free(far_smaller);
}

static void new_large_buffers_push_out_old_ones(void **state) {
    (void)state;
    wf_buffer_free(wf_buffer_make(1000000));
    wf_buffer_free(wf_buffer_make(33000000));

    wf_buffer *exact = wf_buffer_make(900000);
    assert_int_equal(exact->end - exact->data, 900000);
    wf_buffer_free(exact);
}

static void *free_elsewhere(void *buffer) {
    wf_buffer_free(buffer);
    wf_buffer_cache_clear();
    return NULL;
}

static void each_thread_has_its_own_cache(void **state) {
    (void)state;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, free_elsewhere, wf_buffer_make(1)), 0);
    pthread_join(thread, NULL);
    assert_null(wf_buffer_cache_take(1));
}

static void a_trim_frees_only_what_was_not_needed_since_the_last(void **state) {
    (void)state;
    wf_buffer *held[3];
    for (size_t index = 0; index < 3; index++)
        held[index] = wf_buffer_make(100);
    for (size_t index = 0; index < 3; index++)
        wf_buffer_free(held[index]);
    wf_buffer_free(wf_buffer_make(2 << 20));

    wf_buffer_cache_tend(WF_SECONDS(1), 0);
    wf_buffer_cache_tend(WF_MILLIS(1500), 0);
    wf_buffer_free(wf_buffer_make(100));
    wf_buffer_cache_tend(WF_SECONDS(2), 0);

    wf_buffer *kept = wf_buffer_cache_take(100), *large = wf_buffer_make(1 << 20);
    assert_non_null(kept);
    assert_null(wf_buffer_cache_take(100));
    assert_int_equal(large->end - large->data, 1 << 20);
    wf_buffer_free(kept);
    wf_buffer_free(large);
}

static void a_sleep_is_cut_short_only_until_the_cache_is_empty(void **state) {
    (void)state;
    const size_t capacities[] = {100, 1 << 20};

    for (size_t index = 0; index < WF_COUNT_OF(capacities); index++) {
        wf_buffer_free(wf_buffer_make(capacities[index]));
        assert_int_equal(wf_buffer_cache_tend(WF_SECONDS(5), WF_FOREVER), WF_SECONDS(1));
        assert_int_equal(wf_buffer_cache_tend(WF_MILLIS(5750), WF_SECONDS(9)), WF_MILLIS(250));
        assert_int_equal(wf_buffer_cache_tend(WF_MILLIS(5750), WF_MILLIS(1)), WF_MILLIS(1));
        assert_int_equal(wf_buffer_cache_tend(WF_SECONDS(6), WF_FOREVER), WF_FOREVER);
        wf_buffer_cache_clear();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_buffer_is_empty_and_has_the_room_asked_for, clear_cache),
        cmocka_unit_test_teardown(an_impossible_size_gives_nothing, clear_cache),
        cmocka_unit_test_teardown(the_buffer_freed_last_is_used_first, clear_cache),
        cmocka_unit_test_teardown(the_cache_is_capped, clear_cache),
        cmocka_unit_test_teardown(a_large_buffer_is_used_again_for_a_size_that_suits_it,
                                  clear_cache),
        cmocka_unit_test_teardown(new_large_buffers_push_out_old_ones, clear_cache),
        cmocka_unit_test_teardown(each_thread_has_its_own_cache, clear_cache),
        cmocka_unit_test_teardown(a_trim_frees_only_what_was_not_needed_since_the_last,
                                  clear_cache),
        cmocka_unit_test(a_sleep_is_cut_short_only_until_the_cache_is_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
