/* Channels, one behaviour at a time. */
#include <pthread.h>

#include "spread.h"

static wf_status open_numbers(size_t capacity, wf_channel *channel) {
    return wf_channel_open(&(wf_channel_options){.item_size = sizeof(int), .capacity = capacity},
                           channel);
}

/* Gives the next number in the channel, or a status if there is none. */
static int next_number(wf_channel channel) {
    int number;
    wf_status status = wf_channel_try_receive(channel, &number);
    return status == WF_OK ? number : status;
}

WF_TASK(send_one, {
    wf_channel channel;
    int number;
    wf_status expected;
}) {
    EXPECT_RESULT(self->expected, wf_channel_send(self->channel, &self->number));
}
WF_END;

WF_TASK(receive_one, {
    wf_channel channel;
    int number;
    wf_status expected;
    int received;
}) {
    EXPECT_RESULT(self->expected, wf_channel_receive(self->channel, &self->received));
    EXPECT_EQUAL(self->received, self->number);
}
WF_END;

WF_TASK(a_buffer_keeps_order_as_it_wraps, {
    wf_channel channel;
    int i, number;
}) {
    WF_TRY(open_numbers(3, &self->channel));
    WF_TRY(wf_channel_send(self->channel, &(int){0}));

    for (self->i = 1; self->i < 10; self->i++) {
        WF_TRY(wf_channel_send(self->channel, &self->i));
        EXPECT_EQUAL(wf_channel_length(self->channel), 2);
        WF_TRY(wf_channel_receive(self->channel, &self->number));
        EXPECT_EQUAL(self->number, self->i - 1);
    }
}
WF_END;
TASK_TEST(a_buffer_keeps_order_as_it_wraps, 1)

WF_TASK(trying_never_waits, { wf_channel channel; }) {
    WF_TRY(open_numbers(1, &self->channel));

    EXPECT_EQUAL(next_number(self->channel), WF_WOULD_BLOCK);
    EXPECT_EQUAL(wf_channel_try_send(self->channel, &(int){1}), WF_OK);
    EXPECT_EQUAL(wf_channel_try_send(self->channel, &(int){2}), WF_WOULD_BLOCK);
    EXPECT_EQUAL(next_number(self->channel), 1);
}
WF_END;
TASK_TEST(trying_never_waits, 1)

WF_TASK(a_rendezvous_needs_both_sides, { wf_channel channel; }) {
    WF_TRY(open_numbers(0, &self->channel));
    EXPECT_EQUAL(wf_channel_try_send(self->channel, &(int){1}), WF_WOULD_BLOCK);

    wf_spawn(receive_one, .channel = self->channel, .number = 2);
    WF_TRY(wf_pause());
    EXPECT_EQUAL(wf_channel_try_send(self->channel, &(int){2}), WF_OK);
}
WF_END;
TASK_TEST(a_rendezvous_needs_both_sides, 1)

WF_TASK(waiting_senders_are_served_in_order, {
    wf_channel channel;
    size_t capacity;
    int i;
}) {
    for (self->capacity = 0; self->capacity < 3; self->capacity++) {
        WF_TRY(open_numbers(self->capacity, &self->channel));
        for (self->i = 0; self->i < 5; self->i++)
            wf_spawn(send_one, .channel = self->channel, .number = self->i);
        WF_TRY(wf_pause());

        EXPECT_EQUAL(next_number(self->channel), 0);
        EXPECT_EQUAL(wf_channel_try_send(self->channel, &(int){9}), WF_WOULD_BLOCK);
        for (self->i = 1; self->i < 5; self->i++)
            EXPECT_EQUAL(next_number(self->channel), self->i);
    }
}
WF_END;
TASK_TEST(waiting_senders_are_served_in_order, 1)

WF_TASK(waiting_receivers_are_served_in_order, {
    wf_channel channel;
    int i;
}) {
    WF_TRY(open_numbers(8, &self->channel));
    for (self->i = 0; self->i < 5; self->i++)
        wf_spawn(receive_one, .channel = self->channel, .number = self->i);
    WF_TRY(wf_pause());

    for (self->i = 0; self->i < 5; self->i++) {
        WF_TRY(wf_channel_try_send(self->channel, &self->i));
        EXPECT_EQUAL(next_number(self->channel), WF_WOULD_BLOCK);
    }
}
WF_END;
TASK_TEST(waiting_receivers_are_served_in_order, 1)

WF_TASK(items_may_have_any_size, {
    wf_channel channel;
    size_t size;
    char sent[70000], got[70000];
}) {
    for (self->size = 0; self->size < sizeof self->sent; self->size += self->size / 2 + 1) {
        memset(self->sent, (char)self->size | 1, self->size);
        memset(self->got, 0, sizeof self->got);
        WF_TRY(wf_channel_open(
            &(wf_channel_options){.item_size = self->size, .capacity = self->size % 3},
            &self->channel));

        WF_TRY(wf_all(wf_channel_send_sized(self->channel, self->sent, self->size),
                      wf_channel_receive_sized(self->channel, self->got, self->size)));
        EXPECT(memcmp(self->sent, self->got, self->size + 1) == 0);
    }
}
WF_END;
TASK_TEST(items_may_have_any_size, 1)

/* The second send gets the node of the first, of which AddressSanitizer must allow it more. */
WF_TASK(a_small_item_may_be_followed_by_a_slightly_larger, { wf_channel letters, numbers; }) {
    WF_TRY(wf_channel_open(&(wf_channel_options){.item_size = 1, .capacity = 1}, &self->letters));
    WF_TRY(open_numbers(1, &self->numbers));

    WF_TRY(wf_channel_send(self->letters, &(char){'a'}));
    WF_TRY(wf_channel_send(self->numbers, &(int){0x1020304}));
    EXPECT_EQUAL(next_number(self->numbers), 0x1020304);
}
WF_END;
TASK_TEST(a_small_item_may_be_followed_by_a_slightly_larger, 1)

WF_TASK(bad_sizes_are_refused, {
    wf_channel channel;
    char small;
}) {
    EXPECT_EQUAL(open_numbers(SIZE_MAX / 2, &self->channel), WF_TOO_LARGE);
    EXPECT_EQUAL(next_number(self->channel), WF_CLOSED);

    WF_TRY(open_numbers(1, &self->channel));
    EXPECT_RESULT(WF_INVALID, wf_channel_send(self->channel, &(double){1}));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "its items have 4 bytes, not 8");
    EXPECT_RESULT(WF_INVALID, wf_channel_receive(self->channel, &self->small));
}
WF_END;
TASK_TEST(bad_sizes_are_refused, 1)

WF_TASK(a_finished_channel_still_gives_its_buffer, { wf_channel channel; }) {
    WF_TRY(open_numbers(1, &self->channel));
    wf_spawn(send_one, .channel = self->channel, .number = 1);
    wf_spawn(send_one, .channel = self->channel, .number = 2, .expected = WF_CLOSED);
    WF_TRY(wf_pause());

    wf_channel_finish(self->channel);
    wf_channel_finish(self->channel);
    EXPECT_EQUAL(next_number(self->channel), 1);
    EXPECT_EQUAL(next_number(self->channel), WF_CLOSED);
    EXPECT_EQUAL(wf_channel_try_send(self->channel, &(int){3}), WF_CLOSED);
    EXPECT_CONTAINS(wf_message(WF_CLOSED), "send to a channel: closed");
}
WF_END;
TASK_TEST(a_finished_channel_still_gives_its_buffer, 1)

WF_TASK(closing_or_finishing_fails_every_wait, {
    wf_channel full, empty;
    int round, i;
}) {
    for (self->round = 0; self->round < 200; self->round++) {
        WF_TRY(open_numbers(0, &self->full));
        WF_TRY(open_numbers(2, &self->empty));
        for (self->i = 0; self->i < 4; self->i++) {
            wf_spawn_op(CALL_ON(self->i, send_one, .channel = self->full, .expected = WF_CLOSED));
            wf_spawn_op(
                CALL_ON(self->i, receive_one, .channel = self->empty, .expected = WF_CLOSED));
        }
        WF_TRY(wf_pause());

        wf_close(self->full);
        wf_channel_finish(self->empty);
        WF_TRY(wf_children());
    }
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(closing_or_finishing_fails_every_wait)

static void count_destruction(void *item) {
    ++**(int **)item;
}

WF_TASK(only_items_left_in_the_channel_are_destroyed, {
    wf_channel channel;
    int counts[4], *item, i;
}) {
    WF_TRY(wf_channel_open(&(wf_channel_options){.item_size = sizeof(int *),
                                                 .capacity = 3,
                                                 .destroy = count_destruction},
                           &self->channel));
    for (self->i = 0; self->i < 3; self->i++)
        WF_TRY(wf_channel_send(self->channel, &(int *){&self->counts[self->i]}));
    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(0, wf_channel_send(self->channel, &(int *){&self->counts[3]})));
    WF_TRY(wf_channel_receive(self->channel, &self->item));

    wf_close(self->channel);
    EXPECT(memcmp(self->counts, (int[]){0, 1, 1, 0}, sizeof self->counts) == 0);
}
WF_END;
TASK_TEST(only_items_left_in_the_channel_are_destroyed, 1)

WF_TASK(a_cancelled_waiter_is_passed_over, { wf_channel channel; }) {
    WF_TRY(open_numbers(0, &self->channel));
    wf_spawn(send_one, .channel = self->channel, .number = 1);
    WF_TRY(wf_pause());
    EXPECT_EQUAL(next_number(self->channel), 1);

    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_MILLIS(1), wf_call(send_one, .channel = self->channel)));
    EXPECT_EQUAL(next_number(self->channel), WF_WOULD_BLOCK);
}
WF_END;
TASK_TEST(a_cancelled_waiter_is_passed_over, 1)

WF_TASK(receive_then_stay, {
    wf_channel channel;
    int *received;
    int number;
}) {
    WF_TRY(wf_channel_receive(self->channel, &self->number));
    *self->received = self->number;
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(an_item_goes_to_whoever_was_not_cancelled_first, {
    wf_channel channel;
    wf_task tasks[2];
    int received[2], i;
}) {
    WF_TRY(open_numbers(0, &self->channel));
    for (self->i = 0; self->i < 2; self->i++)
        self->tasks[self->i] = wf_spawn(receive_then_stay, .channel = self->channel,
                                        .received = &self->received[self->i]);
    WF_TRY(wf_pause());

    wf_cancel(self->tasks[0]);
    WF_TRY(wf_channel_try_send(self->channel, &(int){7}));
    wf_cancel(self->tasks[1]);

    WF_TRY(wf_children());
    EXPECT_EQUAL(self->received[0], 0);
    EXPECT_EQUAL(self->received[1], 7);
}
WF_END;
TASK_TEST(an_item_goes_to_whoever_was_not_cancelled_first, 1)

WF_TASK(a_race_commits_only_its_leftmost_ready_part, {
    wf_channel left, right;
    int a, b, winner;
}) {
    WF_TRY(open_numbers(1, &self->left));
    WF_TRY(open_numbers(1, &self->right));
    WF_TRY(wf_channel_send(self->left, &(int){1}));
    WF_TRY(wf_channel_send(self->right, &(int){2}));

    WF_TRY(wf_race(&self->winner, wf_channel_send(self->left, &(int){3}),
                   wf_channel_receive(self->right, &self->b),
                   wf_channel_receive(self->left, &self->a)));
    EXPECT_EQUAL(self->winner, 1);
    EXPECT_EQUAL(self->a, 0);
    EXPECT_EQUAL(self->b, 2);
    EXPECT_EQUAL(next_number(self->left), 1);
    EXPECT_EQUAL(next_number(self->left), WF_WOULD_BLOCK);
}
WF_END;
TASK_TEST(a_race_commits_only_its_leftmost_ready_part, 1)

WF_TASK(a_race_never_meets_itself, {
    wf_channel channel;
    int number, winner;
}) {
    WF_TRY(open_numbers(0, &self->channel));
    WF_TRY(wf_race(&self->winner, wf_channel_send(self->channel, &(int){1}),
                   wf_channel_receive(self->channel, &self->number), wf_sleep(WF_MILLIS(2))));

    EXPECT_EQUAL(self->winner, 2);
    EXPECT(wf_statistics().turns < 20);
}
WF_END;
TASK_TEST(a_race_never_meets_itself, 1)

WF_TASK(a_send_that_lost_can_be_watched_again, {
    wf_channel channel;
    wf_op send;
    int winner;
}) {
    WF_TRY(open_numbers(0, &self->channel));
    self->send = wf_channel_send(self->channel, &(int){5});
    WF_TRY(wf_first(&self->winner, self->send, wf_pause()));
    EXPECT_EQUAL(next_number(self->channel), WF_WOULD_BLOCK);

    wf_spawn(receive_one, .channel = self->channel, .number = 5);
    WF_TRY(self->send);
}
WF_END;
TASK_TEST(a_send_that_lost_can_be_watched_again, 1)

/* ---- Foreign threads ---- */

enum {
    FOREIGN_ITEMS = 2000
};

static wf_status open_for_threads(size_t capacity, wf_channel *channel) {
    return wf_channel_open(&(wf_channel_options){.item_size = sizeof(int),
                                                 .capacity = capacity,
                                                 .foreign_threads = true},
                           channel);
}

/* Sends 0, 1, 2... until the channel closes, in every way that a thread can. */
static void *count_up(void *argument) {
    wf_channel channel = *(wf_channel *)argument;
    const wf_duration limits[] = {WF_FOREVER, 0, WF_MICROS(20)};

    wf_status status = WF_OK;
    for (int next = 0, round = 0; status != WF_CLOSED; round++) {
        status = round % 4 == 3 ? wf_channel_try_send(channel, &next)
                                : wf_channel_blocking_send(channel, &next, limits[round % 4]);
        if (status == WF_OK) next++;
    }
    return NULL;
}

WF_TASK(a_thread_sends_each_item_once_until_the_close, {
    wf_channel channel;
    pthread_t thread;
    size_t capacity;
    int i, number;
}) {
    for (self->capacity = 0; self->capacity <= 4; self->capacity += 4) {
        WF_TRY(open_for_threads(self->capacity, &self->channel));
        pthread_create(&self->thread, NULL, count_up, &self->channel);

        for (self->i = 0; self->i < FOREIGN_ITEMS; self->i++) {
            WF_TRY(wf_channel_receive(self->channel, &self->number));
            if (!EXPECT_EQUAL(self->number, self->i)) break;
        }

        wf_close(self->channel);
        pthread_join(self->thread, NULL);
    }
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(a_thread_sends_each_item_once_until_the_close)

/* Long enough for every worker to run out of work. */
static void *time_out_then_send(void *argument) {
    wf_channel channel = *(wf_channel *)argument;
    int number;

    EXPECT_EQUAL(wf_channel_blocking_receive(channel, &number, WF_MILLIS(30)), WF_TIMED_OUT);
    EXPECT_EQUAL(wf_channel_blocking_send(channel, &(int){1}, WF_FOREVER), WF_OK);
    EXPECT_EQUAL(wf_channel_blocking_receive(channel, &number, WF_FOREVER), WF_OK);
    EXPECT_EQUAL(number, 2);
    return NULL;
}

WF_TASK(waiting_for_a_thread_is_no_deadlock, {
    wf_channel channel;
    pthread_t thread;
}) {
    WF_TRY(open_for_threads(0, &self->channel));
    pthread_create(&self->thread, NULL, time_out_then_send, &self->channel);

    WF_TRY(CALL_ON(1, receive_one, .channel = self->channel, .number = 1));
    WF_TRY(CALL_ON(2, send_one, .channel = self->channel, .number = 2));
    pthread_join(self->thread, NULL);
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(waiting_for_a_thread_is_no_deadlock)

static void *send_uninvited(void *argument) {
    EXPECT_EQUAL(wf_channel_try_send(*(wf_channel *)argument, &(int){1}), WF_INVALID);
    EXPECT_CONTAINS(wf_message(WF_INVALID), "not opened for foreign threads");
    return NULL;
}

WF_TASK(the_wrong_kind_of_thread_is_refused, {
    wf_channel channel;
    pthread_t thread;
}) {
    WF_TRY(open_numbers(1, &self->channel));
    EXPECT_EQUAL(wf_channel_blocking_send(self->channel, &(int){1}, 0), WF_INVALID);

    pthread_create(&self->thread, NULL, send_uninvited, &self->channel);
    pthread_join(self->thread, NULL);
    EXPECT_EQUAL(wf_channel_length(self->channel), 0);
}
WF_END;
TASK_TEST(the_wrong_kind_of_thread_is_refused, 1)

WF_TASK(detaching_fails_the_waits_and_leaves_it_usable, {
    wf_channel channel;
    wf_op sending;
}) {
    WF_TRY(open_numbers(0, &self->channel));
    self->sending = wf_start(wf_call(send_one, self->channel, 1, WF_CLOSED));
    WF_TRY(wf_pause());
    self->channel.handle = wf_resource_detach(self->channel.handle);
    WF_TRY(wf_give(wf_self(), self->channel));

    WF_TRY(self->sending);
    EXPECT_EQUAL(next_number(self->channel), WF_WOULD_BLOCK);
}
WF_END;
TASK_TEST(detaching_fails_the_waits_and_leaves_it_usable, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_buffer_keeps_order_as_it_wraps),
        cmocka_unit_test(test_trying_never_waits),
        cmocka_unit_test(test_a_rendezvous_needs_both_sides),
        cmocka_unit_test(test_waiting_senders_are_served_in_order),
        cmocka_unit_test(test_waiting_receivers_are_served_in_order),
        cmocka_unit_test(test_items_may_have_any_size),
        cmocka_unit_test(test_a_small_item_may_be_followed_by_a_slightly_larger),
        cmocka_unit_test(test_bad_sizes_are_refused),
        cmocka_unit_test(test_a_finished_channel_still_gives_its_buffer),
        cmocka_unit_test(test_closing_or_finishing_fails_every_wait),
        cmocka_unit_test(test_closing_or_finishing_fails_every_wait_across_workers),
        cmocka_unit_test(test_only_items_left_in_the_channel_are_destroyed),
        cmocka_unit_test(test_detaching_fails_the_waits_and_leaves_it_usable),
        cmocka_unit_test(test_a_cancelled_waiter_is_passed_over),
        cmocka_unit_test(test_an_item_goes_to_whoever_was_not_cancelled_first),
        cmocka_unit_test(test_a_race_commits_only_its_leftmost_ready_part),
        cmocka_unit_test(test_a_race_never_meets_itself),
        cmocka_unit_test(test_a_send_that_lost_can_be_watched_again),
        cmocka_unit_test(test_a_thread_sends_each_item_once_until_the_close),
        cmocka_unit_test(test_a_thread_sends_each_item_once_until_the_close_across_workers),
        cmocka_unit_test(test_waiting_for_a_thread_is_no_deadlock),
        cmocka_unit_test(test_waiting_for_a_thread_is_no_deadlock_across_workers),
        cmocka_unit_test(test_the_wrong_kind_of_thread_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
