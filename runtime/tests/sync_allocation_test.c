/* Fails each allocation in turn under channels, locks, pools and their kin. Every run must succeed
 * or report WF_NO_MEMORY, and leave nothing behind. */
#include "allocation_sweep.h"
#include "spread.h"

#define SWEEP_TEST(name)                                           \
    static void test_##name##_survive_each_failure(void **state) { \
        (void)state;                                               \
        SWEEP_ALLOCATIONS(1, name);                                \
        SWEEP_ALLOCATIONS(4, name);                                \
    }

WF_TASK(receive_number, {
    wf_channel channel;
    int number;
}) {
    WF_TRY(wf_channel_receive(self->channel, &self->number));
    EXPECT_EQUAL(self->number, 1);
}
WF_END;

WF_TASK(channels, { wf_channel channel; }) {
    WF_TRY(wf_channel_open(&(wf_channel_options){.item_size = sizeof(int)}, &self->channel));
    WF_TRY(wf_all(CALL_ON(1, receive_number, .channel = self->channel),
                  wf_channel_send(self->channel, &(int){1})));
}
WF_END;
SWEEP_TEST(channels)

WF_TASK(broadcasts, {
    wf_broadcast topic;
    wf_subscription subscription;
    wf_bytes message;
}) {
    WF_TRY(wf_broadcast_open(NULL, &self->topic));
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->subscription));
    WF_TRY(wf_broadcast_publish(self->topic, wf_string("read")));
    WF_TRY(wf_broadcast_publish(self->topic, wf_string("left")));
    WF_TRY(wf_subscription_receive(self->subscription, &self->message));
}
WF_END;
SWEEP_TEST(broadcasts)

WF_TASK(hold_permit, { wf_semaphore semaphore; }) {
    WF_TRY(wf_semaphore_acquire(self->semaphore, NULL));
    WF_TRY(wf_pause());
}
WF_END;

WF_TASK(semaphores, {
    wf_semaphore semaphore;
    wf_status status;
}) {
    WF_TRY(wf_semaphore_open(1, &self->semaphore));
    WF_AWAIT(self->status, wf_all(wf_call(hold_permit, .semaphore = self->semaphore),
                                  wf_call(hold_permit, .semaphore = self->semaphore)));

    EXPECT_EQUAL(wf_semaphore_available(self->semaphore), 1);
    WF_RETURN(self->status);
}
WF_END;
SWEEP_TEST(semaphores)

WF_TASK(values_and_intervals, {
    wf_shared shared;
    wf_ref ref;
    wf_interval interval;
}) {
    WF_TRY(wf_shared_open("text", 5, NULL, &self->shared));
    WF_TRY(wf_ref_open("text", 5, NULL, &self->ref));
    WF_TRY(wf_interval_open(WF_MICROS(10), &self->interval));
    WF_TRY(wf_interval_tick(self->interval, NULL));
}
WF_END;
SWEEP_TEST(values_and_intervals)

WF_TASK(make_block, { wf_resource *item; }) {
    if (!wf_task_alloc(100, self->item)) WF_RETURN(WF_NO_MEMORY);
    wf_give_back(*self->item);
}
WF_END;

static wf_op make_block(void *context, wf_resource *item) {
    (void)context;
    return wf_call(make_block, .item = item);
}

WF_TASK(hold_loan, {
    wf_pool pool;
    wf_loan loan;
}) {
    WF_TRY(wf_pool_acquire(self->pool, &self->loan));
    WF_TRY(wf_pause());
}
WF_END;

WF_TASK(pools, {
    wf_pool pool;
    wf_status status;
}) {
    WF_TRY(wf_pool_open(&(wf_pool_options){.capacity = 1, .make = make_block}, &self->pool));
    WF_AWAIT(self->status, wf_all(wf_call(hold_loan, .pool = self->pool),
                                  wf_call(hold_loan, .pool = self->pool)));

    EXPECT_EQUAL(wf_pool_count(self->pool).lent, 0);
    WF_RETURN(self->status);
}
WF_END;
SWEEP_TEST(pools)

static wf_op pause_for_work(void *context, const char *key, void *result) {
    (void)context;
    (void)key;
    (void)result;
    return wf_pause();
}

WF_TASK(open_flights, {
    wf_single_flight flights;
    wf_channel outbox;
}) {
    WF_TRY(
        wf_single_flight_open(&(wf_single_flight_options){.work = pause_for_work}, &self->flights));
    WF_TRY(wf_channel_send(self->outbox, &self->flights));
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(join_twice, {
    wf_channel inbox;
    wf_single_flight flights;
}) {
    WF_TRY(wf_channel_receive(self->inbox, &self->flights));
    WF_TRY(wf_all(wf_single_flight_join(self->flights, "a", NULL),
                  wf_single_flight_join(self->flights, "a", NULL)));
}
WF_END;

WF_TASK(single_flights, { wf_channel mail; }) {
    WF_TRY(
        wf_channel_open(&(wf_channel_options){.item_size = sizeof(wf_single_flight)}, &self->mail));
    WF_TRY(wf_race(NULL, CALL_ON(1, open_flights, .outbox = self->mail),
                   wf_call(join_twice, .inbox = self->mail)));
}
WF_END;
SWEEP_TEST(single_flights)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_channels_survive_each_failure),
        cmocka_unit_test(test_broadcasts_survive_each_failure),
        cmocka_unit_test(test_semaphores_survive_each_failure),
        cmocka_unit_test(test_values_and_intervals_survive_each_failure),
        cmocka_unit_test(test_pools_survive_each_failure),
        cmocka_unit_test(test_single_flights_survive_each_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
