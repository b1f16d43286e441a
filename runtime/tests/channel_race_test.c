/* Races over channels, under contention: each commits one part, and no item is lost or doubled. */
#include <stdatomic.h>

#include "spread.h"

enum {
    PARTIES = 4,
    ITEMS_EACH = 1500,
    ITEMS = PARTIES * ITEMS_EACH
};

/* An item is a number below ITEMS; each sender has a run of its own. */
typedef struct ledger {
    wf_channel channels[2];
    _Atomic int sent[ITEMS], received[ITEMS];
} ledger;

static wf_status open_ledger(ledger *book, size_t capacity) {
    memset(book, 0, sizeof *book);

    wf_channel_options options = {.item_size = sizeof(int), .capacity = capacity};
    wf_status status = wf_channel_open(&options, &book->channels[0]);
    return status == WF_OK ? wf_channel_open(&options, &book->channels[1]) : status;
}

static void finish_channels(ledger *book) {
    wf_channel_finish(book->channels[0]);
    wf_channel_finish(book->channels[1]);
}

/* Counts what is still buffered as received, and gives the number of items that were sent. */
static int audit(ledger *book) {
    for (int side = 0, item; side < 2; side++)
        while (wf_channel_try_receive(book->channels[side], &item) == WF_OK)
            book->received[item]++;

    int sent = 0;
    for (int item = 0; item < ITEMS; item++) {
        if (!EXPECT(book->sent[item] <= 1 && book->received[item] == book->sent[item])) break;
        sent += book->sent[item];
    }
    return sent;
}

WF_TASK(send_run, {
    wf_channel channel;
    int next;
}) {
    for (; self->next < ITEMS_EACH; self->next++)
        WF_TRY(wf_channel_send(self->channel, &self->next));
}
WF_END;

WF_TASK(a_race_takes_from_senders_on_other_workers_in_order, {
    ledger book;
    size_t capacity;
    int items[2], counts[2], winner;
}) {
    for (self->capacity = 0; self->capacity <= 2; self->capacity += 2) {
        WF_TRY(open_ledger(&self->book, self->capacity));
        wf_spawn_op(CALL_ON(1, send_run, .channel = self->book.channels[0]));
        wf_spawn_op(CALL_ON(2, send_run, .channel = self->book.channels[1]));

        self->counts[0] = self->counts[1] = 0;
        while (self->counts[0] + self->counts[1] < 2 * ITEMS_EACH) {
            self->items[0] = self->items[1] = -1;
            WF_TRY(wf_race(&self->winner,
                           wf_channel_receive(self->book.channels[0], &self->items[0]),
                           wf_channel_receive(self->book.channels[1], &self->items[1])));

            EXPECT_EQUAL(self->items[self->winner], self->counts[self->winner]++);
            EXPECT_EQUAL(self->items[!self->winner], -1);
        }
        WF_TRY(wf_children());
    }
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(a_race_takes_from_senders_on_other_workers_in_order)

WF_TASK(pause_once, {}) {
    WF_TRY(wf_pause());
}
WF_END;

/* Now and then a timer or a join, which wakes the race while a partner is about to claim it. */
static wf_op distraction(unsigned round) {
    if (round % 5 == 0) return wf_sleep(WF_MICROS(round % 40));
    if (round % 7 == 0) return wf_call(pause_once);
    return wf_never();
}

/* Races to send on either channel. */
WF_TASK(offer, {
    ledger *book;
    int party, next, winner;
    unsigned round;
}) {
    self->next = self->party * ITEMS_EACH;

    while (self->next < (self->party + 1) * ITEMS_EACH) {
        WF_TRY(wf_race(&self->winner,
                       wf_channel_send(self->book->channels[self->party % 2], &self->next),
                       wf_channel_send(self->book->channels[1 - self->party % 2], &self->next),
                       distraction(self->round++)));
        if (self->winner < 2) self->book->sent[self->next++]++;
    }
}
WF_END;

/* Races to receive from either channel, until one has ended. */
WF_TASK(collect, {
    ledger *book;
    int party, item, winner;
    unsigned round;
    wf_status status;
}) {
    for (;;) {
        WF_AWAIT(self->status,
                 wf_race(&self->winner,
                         wf_channel_receive(self->book->channels[self->party % 2], &self->item),
                         wf_channel_receive(self->book->channels[1 - self->party % 2], &self->item),
                         distraction(self->round++)));
        if (self->status != WF_OK) WF_RETURN(self->status == WF_CLOSED ? WF_OK : self->status);
        if (self->winner < 2) self->book->received[self->item]++;
    }
}
WF_END;

WF_TASK(offer_everything, { ledger *book; }) {
    for (int party = 0; party < PARTIES; party++)
        wf_spawn_op(CALL_ON(party, offer, .book = self->book, .party = party));
}
WF_END;

WF_TASK(races_on_both_sides_lose_nothing, {
    ledger book;
    size_t capacity;
    int party;
}) {
    for (self->capacity = 0; self->capacity <= 3; self->capacity += 3) {
        WF_TRY(open_ledger(&self->book, self->capacity));
        for (self->party = 0; self->party < PARTIES; self->party++)
            wf_spawn_op(
                CALL_ON(self->party + 1, collect, .book = &self->book, .party = self->party));

        WF_TRY(wf_call(offer_everything, .book = &self->book));
        finish_channels(&self->book);
        WF_TRY(wf_children());
        EXPECT_EQUAL(audit(&self->book), ITEMS);
    }
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(races_on_both_sides_lose_nothing)

/* Races to send or to receive, on the same rendezvous, so that two of them always can meet. */
WF_TASK(trade, {
    ledger *book;
    int party, next, item, winner;
    wf_status status;
}) {
    self->next = self->party * ITEMS_EACH;

    while (self->next < (self->party + 1) * ITEMS_EACH) {
        WF_AWAIT(self->status,
                 wf_race(&self->winner, wf_channel_send(self->book->channels[0], &self->next),
                         wf_channel_receive(self->book->channels[0], &self->item)));
        if (self->status != WF_OK) break;

        if (self->winner == 0) self->book->sent[self->next++]++;
        if (self->winner == 1 && EXPECT(self->item / ITEMS_EACH != self->party))
            self->book->received[self->item]++;
    }
    finish_channels(self->book);
}
WF_END;

WF_TASK(races_that_both_send_and_receive_always_meet, { ledger book; }) {
    WF_TRY(open_ledger(&self->book, 0));
    WF_TRY(wf_all(CALL_ON(1, trade, .book = &self->book, .party = 0),
                  CALL_ON(2, trade, .book = &self->book, .party = 1)));
    EXPECT(audit(&self->book) >= ITEMS_EACH);
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(races_that_both_send_and_receive_always_meet)

WF_TASK(traffic, { ledger *book; }) {
    for (int party = 0; party < PARTIES; party++) {
        wf_spawn_op(CALL_ON(party, offer, .book = self->book, .party = party));
        wf_spawn_op(CALL_ON(party + 1, collect, .book = self->book, .party = party));
    }
}
WF_END;

WF_TASK(cancellation_in_mid_traffic_loses_nothing, {
    ledger book;
    int round;
}) {
    for (self->round = 0; self->round < 60; self->round++) {
        WF_TRY(open_ledger(&self->book, (size_t)self->round % 3));
        EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MICROS(self->round * 20),
                                              wf_call(traffic, .book = &self->book)));
        audit(&self->book);
    }
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(cancellation_in_mid_traffic_loses_nothing)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_race_takes_from_senders_on_other_workers_in_order),
        cmocka_unit_test(test_a_race_takes_from_senders_on_other_workers_in_order_across_workers),
        cmocka_unit_test(test_races_on_both_sides_lose_nothing),
        cmocka_unit_test(test_races_on_both_sides_lose_nothing_across_workers),
        cmocka_unit_test(test_races_that_both_send_and_receive_always_meet),
        cmocka_unit_test(test_races_that_both_send_and_receive_always_meet_across_workers),
        cmocka_unit_test(test_cancellation_in_mid_traffic_loses_nothing),
        cmocka_unit_test(test_cancellation_in_mid_traffic_loses_nothing_across_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
