/* Broadcasts and subscriptions. */
#include <pthread.h>

#include "spread.h"

static bool says(wf_bytes message, const char *text) {
    return message.size == strlen(text) && memcmp(message.data, text, message.size) == 0;
}

static void publish(wf_broadcast topic, const char *text) {
    EXPECT_EQUAL(wf_broadcast_publish(topic, wf_string(text)), WF_OK);
}

WF_TASK(hear, {
    wf_subscription subscription;
    const char *text;
    wf_bytes message;
}) {
    WF_TRY(wf_subscription_receive(self->subscription, &self->message));
    EXPECT_EQUAL(self->message.data[self->message.size], 0);
    EXPECT(says(self->message, self->text));
}
WF_END;

static wf_op hear(wf_subscription subscription, const char *text) {
    return wf_call(hear, .subscription = subscription, .text = text);
}

WF_TASK(a_subscriber_hears_what_follows_its_arrival, {
    wf_broadcast topic;
    wf_subscription early, late;
}) {
    WF_TRY(wf_broadcast_open(NULL, &self->topic));
    publish(self->topic, "unheard");
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->early));
    publish(self->topic, "");
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->late));
    WF_TRY(wf_broadcast_publish_parts(self->topic,
                                      (wf_bytes[]){wf_string("t"), {0}, wf_string("wo")}, 3));
    wf_broadcast_finish(self->topic);

    EXPECT_EQUAL(wf_broadcast_publish(self->topic, wf_string("late")), WF_CLOSED);
    WF_TRY(hear(self->late, "two"));
    EXPECT_RESULT(WF_CLOSED, hear(self->late, ""));
    WF_TRY(hear(self->early, ""));
    WF_TRY(hear(self->early, "two"));

    wf_close(self->early);
    EXPECT_EQUAL(wf_broadcast_subscribers(self->topic), 1);
}
WF_END;
TASK_TEST(a_subscriber_hears_what_follows_its_arrival, 1)

WF_TASK(a_slow_subscriber_lags_alone, {
    wf_broadcast topic;
    wf_subscription slow, quick;
    int i;
}) {
    static const char *const texts[] = {"a", "b", "c", "d", "e"};
    WF_TRY(wf_broadcast_open(&(wf_broadcast_options){.backlog_messages = 2}, &self->topic));
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->slow));
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->quick));

    for (self->i = 0; self->i < 5; self->i++) {
        publish(self->topic, texts[self->i]);
        WF_TRY(hear(self->quick, texts[self->i]));
    }

    EXPECT_RESULT(WF_LAGGED, hear(self->slow, ""));
    EXPECT_EQUAL(wf_subscription_missed(self->slow), 3);
    WF_TRY(hear(self->slow, "d"));
    WF_TRY(hear(self->slow, "e"));
}
WF_END;
TASK_TEST(a_slow_subscriber_lags_alone, 1)

WF_TASK(the_backlog_is_limited_in_bytes, {
    wf_broadcast topic;
    wf_subscription subscription;
}) {
    WF_TRY(wf_broadcast_open(&(wf_broadcast_options){.backlog_bytes = 6}, &self->topic));
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->subscription));

    EXPECT_EQUAL(wf_broadcast_publish(self->topic, wf_string("1234567")), WF_TOO_LARGE);
    publish(self->topic, "123");
    publish(self->topic, "45");
    publish(self->topic, "6789");

    EXPECT_RESULT(WF_LAGGED, hear(self->subscription, ""));
    WF_TRY(hear(self->subscription, "45"));
}
WF_END;
TASK_TEST(the_backlog_is_limited_in_bytes, 1)

WF_TASK(a_message_outlasts_its_broadcast_while_lent_or_retained, {
    wf_broadcast topic;
    wf_subscription subscription;
    wf_bytes message, other;
}) {
    WF_TRY(wf_broadcast_open(NULL, &self->topic));
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->subscription));
    publish(self->topic, "kept");
    publish(self->topic, "dropped");
    WF_TRY(wf_subscription_receive(self->subscription, &self->message));

    wf_close(self->topic);
    EXPECT_RESULT(WF_CLOSED, wf_subscription_receive(self->subscription, &self->other));
    EXPECT(says(self->message, "kept"));

    wf_broadcast_retain(self->message.data);
    wf_close(self->subscription);
    EXPECT(says(self->message, "kept"));
    wf_broadcast_release((void *)self->message.data);

    EXPECT_EQUAL(wf_broadcast_subscribe(self->topic, &self->subscription), WF_CLOSED);
}
WF_END;
TASK_TEST(a_message_outlasts_its_broadcast_while_lent_or_retained, 1)

WF_TASK(a_subscription_has_one_waiter, {
    wf_broadcast topic;
    wf_subscription subscription;
    wf_op first;
    wf_bytes message;
}) {
    WF_TRY(wf_broadcast_open(NULL, &self->topic));
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->subscription));
    self->first = wf_start(hear(self->subscription, "once"));
    WF_TRY(wf_pause());

    publish(self->topic, "once");
    EXPECT_RESULT(WF_BUSY, wf_subscription_receive(self->subscription, &self->message));
    WF_TRY(self->first);
}
WF_END;
TASK_TEST(a_subscription_has_one_waiter, 1)

WF_TASK(leaving_in_mid_delivery_costs_the_others_nothing, {
    wf_broadcast topic;
    wf_subscription leaver, stayer;
    wf_op waiter;
}) {
    WF_TRY(wf_broadcast_open(NULL, &self->topic));
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->leaver));
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->stayer));
    self->waiter = wf_start(hear(self->leaver, ""));
    WF_TRY(wf_pause());

    publish(self->topic, "one");
    publish(self->topic, "two");
    wf_close(self->leaver);

    EXPECT_RESULT(WF_CLOSED, self->waiter);
    WF_TRY(hear(self->stayer, "one"));
    WF_TRY(hear(self->stayer, "two"));
}
WF_END;
TASK_TEST(leaving_in_mid_delivery_costs_the_others_nothing, 1)

enum {
    LISTENERS = 200,
    MESSAGES = 300
};

/* Messages are numbers, counting up: each is heard in order, or counted as missed. */
WF_TASK(follow, {
    wf_broadcast topic;
    wf_subscription subscription;
    wf_bytes message;
    wf_status status;
    wf_duration patience;
    uint64_t heard;
    bool may_lag;
}) {
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->subscription));

    while (self->status != WF_CLOSED) {
        WF_AWAIT(self->status, wf_within(self->patience, wf_subscription_receive(self->subscription,
                                                                                 &self->message)));
        if (self->status == WF_OK)
            EXPECT_EQUAL(*(const uint64_t *)(const void *)self->message.data,
                         self->heard++ + wf_subscription_missed(self->subscription));
    }

    EXPECT_EQUAL(self->heard + wf_subscription_missed(self->subscription), MESSAGES);
    EXPECT(self->may_lag || self->heard == MESSAGES);
}
WF_END;

WF_TASK(gather_followers, {
    wf_broadcast topic;
    bool may_lag;
}) {
    for (int i = 0; i < LISTENERS; i++)
        wf_spawn_op(CALL_ON(i, follow, .topic = self->topic, .may_lag = self->may_lag,
                            .patience = i % 8 ? WF_FOREVER : WF_MICROS(200)));
}
WF_END;

WF_TASK(await_followers, { wf_broadcast topic; }) {
    while (wf_broadcast_subscribers(self->topic) < LISTENERS)
        WF_TRY(wf_sleep(WF_MICROS(200)));
}
WF_END;

static wf_status publish_number(wf_broadcast topic, uint64_t number) {
    return wf_broadcast_publish(topic, (wf_bytes){(const char *)&number, sizeof number});
}

WF_TASK(many_subscribers_hear_or_miss_each_message, {
    wf_broadcast topic;
    size_t backlog;
    uint64_t next;
}) {
    for (self->backlog = 3; self->backlog <= MESSAGES; self->backlog *= 100) {
        WF_TRY(wf_broadcast_open(&(wf_broadcast_options){.backlog_messages = self->backlog},
                                 &self->topic));
        wf_spawn(gather_followers, .topic = self->topic, .may_lag = self->backlog < MESSAGES);
        WF_TRY(wf_call(await_followers, .topic = self->topic));

        for (self->next = 0; self->next < MESSAGES; self->next++) {
            WF_TRY(publish_number(self->topic, self->next));
            if (self->next % 7 < 3) WF_TRY(wf_pause());
        }
        wf_broadcast_finish(self->topic);
        WF_TRY(wf_children());
    }
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(many_subscribers_hear_or_miss_each_message)

static void *publish_numbers(void *argument) {
    wf_broadcast topic = *(wf_broadcast *)argument;
    for (uint64_t number = 0; number < MESSAGES; number++)
        EXPECT_EQUAL(publish_number(topic, number), WF_OK);

    wf_broadcast_finish(topic);
    return NULL;
}

WF_TASK(a_thread_can_publish, {
    wf_broadcast topic;
    pthread_t thread;
}) {
    WF_TRY(wf_broadcast_open(&(wf_broadcast_options){.foreign_threads = true}, &self->topic));
    wf_spawn(gather_followers, .topic = self->topic);
    WF_TRY(wf_call(await_followers, .topic = self->topic));

    pthread_create(&self->thread, NULL, publish_numbers, &self->topic);
    WF_TRY(wf_children());
    pthread_join(self->thread, NULL);
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(a_thread_can_publish)

WF_TASK(a_detached_subscription_is_free_for_its_next_holder, {
    wf_broadcast topic;
    wf_subscription subscription;
    wf_op hearing;
}) {
    WF_TRY(wf_broadcast_open(NULL, &self->topic));
    WF_TRY(wf_broadcast_subscribe(self->topic, &self->subscription));
    self->hearing = wf_start(hear(self->subscription, ""));
    WF_TRY(wf_pause());
    self->subscription.handle = wf_resource_detach(self->subscription.handle);
    WF_TRY(wf_give(wf_self(), self->subscription));

    publish(self->topic, "news");
    EXPECT_RESULT(WF_CLOSED, self->hearing);
    WF_TRY(hear(self->subscription, "news"));
}
WF_END;
TASK_TEST(a_detached_subscription_is_free_for_its_next_holder, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_subscriber_hears_what_follows_its_arrival),
        cmocka_unit_test(test_a_slow_subscriber_lags_alone),
        cmocka_unit_test(test_the_backlog_is_limited_in_bytes),
        cmocka_unit_test(test_a_message_outlasts_its_broadcast_while_lent_or_retained),
        cmocka_unit_test(test_a_subscription_has_one_waiter),
        cmocka_unit_test(test_a_detached_subscription_is_free_for_its_next_holder),
        cmocka_unit_test(test_leaving_in_mid_delivery_costs_the_others_nothing),
        cmocka_unit_test(test_many_subscribers_hear_or_miss_each_message),
        cmocka_unit_test(test_many_subscribers_hear_or_miss_each_message_across_workers),
        cmocka_unit_test(test_a_thread_can_publish),
        cmocka_unit_test(test_a_thread_can_publish_across_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
