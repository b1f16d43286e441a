/* The limits of the resolver, against a name server on loopback and under the frozen clock. */
#include <inttypes.h>

#include <weft/net.h>

#include "frozen_clock.h"
#include "probe.h"

enum {
    HEADER_BYTES = 12,
    QUERY_BYTES = 512
};

#define TIME_STEP WF_MILLIS(100)

static struct name_server {
    wf_udp socket;
    wf_address address;
    wf_mutex gate; /* no query is answered while a probe holds this */
    uint64_t queries;
    bool has_caught_up;
} server;

/* ---- The name server ---- */

typedef struct query {
    wf_address peer;
    char bytes[QUERY_BYTES];
} query;

/* The address is 192.0.2.1, and its TTL some thirty years. */
static wf_bytes turn_into_reply(query *asked) {
    static const uint8_t counts[] = {0x81, 0x80, 0, 1, 0, 1, 0, 0, 0, 0};
    static const uint8_t record[] = {0xc0, 12, 0, 1, 0, 1, 0x40, 0, 0, 0, 0, 4, 192, 0, 2, 1};
    size_t question_end = HEADER_BYTES + strlen(asked->bytes + HEADER_BYTES) + 5;

    memcpy(asked->bytes + 2, counts, sizeof counts);
    memcpy(asked->bytes + question_end, record, sizeof record);
    return (wf_bytes){asked->bytes, question_end + sizeof record};
}

WF_TASK(answer, { query asked; }) {
    WF_TRY(wf_mutex_lock(server.gate, NULL));
    WF_TRY(wf_udp_send_to(server.socket, &self->asked.peer, turn_into_reply(&self->asked)));
}
WF_END;

WF_TASK(take_queries, {
    query asked;
    wf_datagram got;
}) {
    for (;;) {
        WF_TRY(wf_udp_receive(server.socket, self->asked.bytes, QUERY_BYTES / 2, &self->got));
        if (self->got.data.size == 0) {
            server.has_caught_up = true;
            continue;
        }

        self->asked.peer = self->got.peer;
        server.queries++;
        wf_spawn(answer, .asked = self->asked);
    }
}
WF_END;

/* Ends once the server has counted all that was sent to it, which an empty datagram follows. */
WF_TASK(await_arrivals, { int unused; }) {
    server.has_caught_up = false;
    WF_TRY(wf_udp_send_to(server.socket, &server.address, wf_string("")));
    while (!server.has_caught_up)
        WF_TRY(settle());
}
WF_END;

/* Runs `body` with the resolver at its defaults, but for where it asks. */
WF_TASK(beside_server, {
    wf_op (*body)(void);
    char text[WF_ADDRESS_TEXT_SIZE];
}) {
    server.queries = 0;
    WF_TRY(wf_mutex_open(&server.gate));
    WF_TRY(wf_udp_bind("127.0.0.1:0", NULL, &server.socket));
    WF_TRY(wf_udp_local_address(server.socket, &server.address));

    WF_TRY(wf_dns_configure(&(wf_dns_options){
        .servers = wf_address_format(&server.address, self->text),
        .search = "",
        .resolv_conf = "no-such-file",
        .hosts_file = "no-such-file",
    }));
    WF_TRY(wf_race(NULL, wf_call(take_queries), self->body()));
}
WF_END;

/* ---- The probes ---- */

WF_TASK(look_up, {
    uint64_t number;
    char name[32];
    wf_addresses found;
}) {
    snprintf(self->name, sizeof self->name, "host%" PRIu64 ".example.test", self->number);
    WF_TRY(wf_lookup(self->name, WF_FAMILY_IPV4, &self->found));
    WF_RETURN(ok_or(self->found.count == 1 && self->found.items[0].ip[0] == 192, "a wrong answer"));
}
WF_END;

/* The time passes in steps, so that each of the resolver's retries comes at its own. */
WF_TASK(hold_answers, {
    wf_permit lock;
    wf_duration passed;
}) {
    WF_TRY(wf_mutex_lock(server.gate, &self->lock));
    for (; self->passed < (wf_duration)amount; self->passed += TIME_STEP)
        WF_TRY(pass_time(TIME_STEP));

    wf_close(self->lock);
    WF_TRY(wf_never());
}
WF_END;

static wf_op answer_late(void) {
    return wf_race(NULL, wf_call(hold_answers), wf_call(look_up));
}

/* Looks the first name up again, after some time or after other names. */
WF_TASK(come_back, {
    wf_duration delay;
    uint64_t names, number, queries;
    const char *otherwise;
}) {
    for (; self->number < self->names; self->number++)
        WF_TRY(wf_call(look_up, .number = self->number));

    WF_TRY(pass_time(self->delay));
    restart_stopwatch();

    self->queries = server.queries;
    WF_TRY(wf_call(look_up));
    WF_RETURN(ok_or(server.queries == self->queries, self->otherwise));
}
WF_END;

static wf_op outlast_answer(void) {
    return wf_call(come_back, .delay = (wf_duration)amount, .names = 1, .otherwise = "Asked");
}

static wf_op fill_cache(void) {
    return wf_call(come_back, .names = amount, .otherwise = "Forgotten");
}

/* Every lookup must succeed in the end, whether or not it had to wait. */
WF_TASK(ask_at_once, {
    wf_permit lock;
    wf_op *lookups;
    uint64_t unanswered;
}) {
    WF_TRY(wf_mutex_lock(server.gate, &self->lock));
    self->lookups = wf_task_alloc(amount * sizeof *self->lookups, NULL);
    for (uint64_t number = 0; number < amount; number++)
        self->lookups[number] = wf_start(wf_call(look_up, .number = number));

    do {
        self->unanswered = server.queries;
        WF_TRY(settle());
        WF_TRY(wf_call(await_arrivals));
    } while (server.queries > self->unanswered);

    wf_close(self->lock);
    WF_TRY(wf_all_of(NULL, self->lookups, amount));
    WF_RETURN(ok_or(self->unanswered == amount, "Waits"));
}
WF_END;

static wf_op crowd_resolver(void) {
    return wf_call(ask_at_once);
}

const probe resolver_probes[] = {
    PROBE("The time for a lookup", beside_server, answer_late),
    PROBE("An answer's time in the cache", beside_server, outlast_answer),
    PROBE_UP_TO(30000, "Answers in a worker's cache", beside_server, fill_cache),
    PROBE("A worker's queries at once", beside_server, crowd_resolver),
    {0},
};
