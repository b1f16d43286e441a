/* Channels and broadcasts. */
#include "benchmark.h"

enum {
    MESSAGES = 10000000,
    CAPACITY = 1024,
    SENDERS = 16,
    RECORD_WORDS = 32,
    INBOX_CAPACITY = 64
};

static wf_status open_numbers(size_t capacity, wf_channel *channel) {
    return wf_channel_open(&(wf_channel_options){.item_size = sizeof(long), .capacity = capacity},
                           channel);
}

/* Returns the ball, one higher, ROUNDS times. With `limit`, each wait for it has a deadline. */
WF_TASK(player, {
    wf_channel in, out;
    bool serves;
    wf_duration limit;
    long ball;
    int round;
}) {
    if (self->serves) WF_TRY(wf_channel_send(self->out, &self->ball));

    for (; self->round < ROUNDS; self->round++) {
        WF_TRY(self->limit ? wf_within(self->limit, wf_channel_receive(self->in, &self->ball))
                           : wf_channel_receive(self->in, &self->ball));
        self->ball++;
        WF_TRY(wf_channel_send(self->out, &self->ball));
    }
    WF_RETURN(check(self->ball == 2L * ROUNDS - !self->serves));
}
WF_END;

WF_TASK(pingpong, {
    wf_duration limit;
    wf_channel there, back;
    wf_time start;
}) {
    WF_TRY(open_numbers(1, &self->there));
    WF_TRY(open_numbers(1, &self->back));

    self->start = wf_now();
    WF_TRY(wf_all(
        wf_call(player, .in = self->back, .out = self->there, .limit = self->limit, .serves = true),
        wf_call(player, .in = self->there, .out = self->back, .limit = self->limit)));
    figure = nanoseconds_since(self->start) / (2.0 * ROUNDS);
}
WF_END;

WF_TASK(timeout, { double plain; }) {
    WF_TRY(wf_call(pingpong, .limit = 0));
    self->plain = figure;

    WF_TRY(wf_call(pingpong, .limit = WF_SECONDS(30)));
    figure -= self->plain;
}
WF_END;

WF_TASK(produce, {
    wf_channel channel;
    long next;
}) {
    for (; self->next < MESSAGES; self->next++)
        WF_TRY(wf_channel_send(self->channel, &self->next));
}
WF_END;

WF_TASK(consume, {
    wf_channel channel;
    long count, item, sum;
}) {
    for (; self->count < MESSAGES; self->count++) {
        WF_TRY(wf_channel_receive(self->channel, &self->item));
        self->sum += self->item;
    }
    WF_RETURN(check(self->sum == (long)MESSAGES * (MESSAGES - 1) / 2));
}
WF_END;

/* The producer is on the last worker, and the consumer on the first. */
WF_TASK(chan, {
    wf_channel channel;
    wf_time start;
}) {
    WF_TRY(open_numbers(CAPACITY, &self->channel));

    self->start = wf_now();
    WF_TRY(wf_all(wf_on_worker(wf_worker_count() - 1, wf_call(produce, .channel = self->channel)),
                  wf_call(consume, .channel = self->channel)));
    figure = nanoseconds_since(self->start) / MESSAGES;
}
WF_END;

/* ---- Large items from many senders, through two channels ---- */

typedef struct record {
    long words[RECORD_WORDS];
} record;

WF_TASK(send_records, {
    wf_channel channel;
    record item;
    int sent;
}) {
    for (self->item.words[RECORD_WORDS - 1] = 1; self->sent < ROUNDS / SENDERS; self->sent++)
        WF_TRY(wf_channel_send(self->channel, &self->item));
}
WF_END;

WF_TASK(fan_in, {
    wf_channel inboxes[2];
    record item;
    long received;
    int winner;
    wf_time start;
}) {
    for (self->winner = 0; self->winner < 2; self->winner++) {
        WF_TRY(wf_channel_open(
            &(wf_channel_options){.item_size = sizeof(record), .capacity = INBOX_CAPACITY},
            &self->inboxes[self->winner]));
    }

    self->start = wf_now();
    for (int i = 0; i < SENDERS; i++)
        wf_spawn(send_records, .channel = self->inboxes[i % 2]);

    for (; self->received < ROUNDS; self->received += self->item.words[RECORD_WORDS - 1]) {
        WF_TRY(wf_first(NULL, wf_channel_receive(self->inboxes[0], &self->item),
                        wf_channel_receive(self->inboxes[1], &self->item)));
    }
    figure = nanoseconds_since(self->start) / ROUNDS;
}
WF_END;

/* ---- Broadcast ---- */

WF_TASK(listen_to_all, {
    wf_subscription subscription;
    long *heard;
    wf_bytes message;
    int left;
}) {
    for (self->left = ROUNDS / crowd_size; self->left > 0; self->left--) {
        WF_TRY(wf_subscription_receive(self->subscription, &self->message));
        *self->heard += self->message.data[0];
    }
}
WF_END;

/* Each message is heard by all before the next is published. */
WF_TASK(broadcast, {
    wf_broadcast news;
    wf_subscription subscription;
    int joined;
    long published, heard;
    wf_time start;
}) {
    WF_TRY(wf_broadcast_open(NULL, &self->news));
    for (; self->joined < crowd_size; self->joined++) {
        WF_TRY(wf_broadcast_subscribe(self->news, &self->subscription));
        wf_spawn(listen_to_all, .subscription = self->subscription, .heard = &self->heard);
    }

    self->start = wf_now();
    while (self->published++ < ROUNDS / crowd_size) {
        WF_TRY(wf_broadcast_publish(self->news, wf_string("\1")));
        while (self->heard < self->published * crowd_size)
            WF_TRY(wf_pause());
    }
    figure = nanoseconds_since(self->start) / (double)self->heard;
}
WF_END;

const benchmark message_benchmarks[] = {
    {"pingpong", "ns per message between two tasks", &pingpong_task, 1, 0},
    {"chan", "ns per message through a channel of 1,024", &chan_task, 1, 0},
    {"chan_threads", "the same across two workers", &chan_task, 2, 0},
    {"timeout", "ns that a deadline adds to a wait that suspends", &timeout_task, 1, 0},
    {"fan_in", "ns per 256-byte item from the first of two channels", &fan_in_task, 1, 0},
    {"broadcast", "ns per subscriber and message", &broadcast_task, 1, 1000},
    {0},
};
