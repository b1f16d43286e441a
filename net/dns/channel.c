/* Drives c-ares through the readiness of its sockets. */
#include "dns/channel.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/descriptor.h>
#include <weft/memory.h>
#include <weft/resource.h>

#include "dns/reply.h"

enum {
    /* A socket to read for each server and transport, and one to write while TCP connects. */
    MOST_INTERESTS = 48,

    /* A lookup's time is divided by this for the first try, and c-ares doubles it from there. */
    FIRST_TRY_DIVISOR = 7,
    TRIES = 3,

    /* Bounds how late the fallback to IPv4 starts. */
    LONGEST_WAIT_MICROSECONDS = 250000,

    /* The largest reply that is unlikely to be fragmented. */
    UDP_REPLY_BYTES = 1232,

    CLASS_INTERNET = 1,
    TYPE_TXT = 16,
    TYPE_SRV = 33
};

/* How long an answer is kept that IPv6 came too late for. */
#define PARTIAL_ANSWER_LIFETIME WF_SECONDS(10)

typedef struct interest {
    ares_socket_t socket;
    bool writing;
} interest;

struct wf_dns_channel {
    ares_channel ares;
    bool never_searches;
    wf_duration first_try;
    interest interests[MOST_INTERESTS];
    size_t interest_count;
};

/* ---- Opening ---- */

static void add_interest(wf_dns_channel *channel, ares_socket_t socket, bool writing) {
    if (channel->interest_count == MOST_INTERESTS) return;
    channel->interests[channel->interest_count++] = (interest){socket, writing};
}

static void on_socket_state(void *context, ares_socket_t socket, int reading, int writing) {
    wf_dns_channel *channel = context;

    for (size_t index = channel->interest_count; index-- > 0;) {
        if (channel->interests[index].socket != socket) continue;
        channel->interests[index] = channel->interests[--channel->interest_count];
    }

    if (reading) add_interest(channel, socket, false);
    if (writing) add_interest(channel, socket, true);
}

static void start_library(void) {
    ares_library_init(ARES_LIB_INIT_ALL);
}

static wf_duration first_try_of(wf_duration timeout) {
    wf_duration share = timeout / FIRST_TRY_DIVISOR + WF_MILLIS(1);
    return share < WF_SECONDS(5) ? share : WF_SECONDS(5);
}

static int start_channel(wf_dns_channel *channel, const wf_dns_settings *settings) {
    char *domains[WF_MOST_SEARCH_DOMAINS];
    for (int index = 0; index < settings->search_count; index++)
        domains[index] = (char *)settings->search[index];

    /* The hosts file and aliases are left out, because c-ares would read them on the worker. */
    struct ares_options options = {
        .flags = ARES_FLAG_EDNS | ARES_FLAG_NOALIASES,
        .lookups = (char *)"b",
        .ednspsz = UDP_REPLY_BYTES,
        .timeout = (int)(channel->first_try / WF_MILLIS(1)),
        .tries = TRIES,
        .udp_port = settings->port,
        .tcp_port = settings->port,
        .resolvconf_path = (char *)settings->resolv_conf,
        .sock_state_cb = on_socket_state,
        .sock_state_cb_data = channel,
        .domains = domains,
        .ndomains = settings->search_count,
    };
    int given = ARES_OPT_FLAGS | ARES_OPT_LOOKUPS | ARES_OPT_EDNSPSZ | ARES_OPT_TIMEOUTMS |
                ARES_OPT_TRIES | ARES_OPT_UDP_PORT | ARES_OPT_TCP_PORT | ARES_OPT_RESOLVCONF |
                ARES_OPT_SOCK_STATE_CB;

    if (settings->search_count > 0) given |= ARES_OPT_DOMAINS;
    channel->never_searches = settings->overrides_search && settings->search_count == 0;

    /* Later versions have a cache, which would keep a missing name for up to an hour. Giving the
     * option as zero turns it off. */
#ifdef ARES_OPT_QUERY_CACHE
    given |= ARES_OPT_QUERY_CACHE;
#endif

    int code = ares_init_options(&channel->ares, &options, given);
    if (code != ARES_SUCCESS || settings->servers[0] == '\0') return code;
    return ares_set_servers_ports_csv(channel->ares, settings->servers);
}

wf_status wf_dns_channel_open(const wf_dns_settings *settings, wf_dns_channel **channel) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);

    wf_dns_channel *made = wf_alloc_shared(sizeof *made);
    if (!made) return wf_reply_failure(ARES_ENOMEM);

    *made = (wf_dns_channel){.first_try = first_try_of(settings->timeout)};
    int code = start_channel(made, settings);
    if (code != ARES_SUCCESS) {
        wf_dns_channel_close(made);
        return wf_reply_failure(code);
    }

    *channel = made;
    return WF_OK;
}

void wf_dns_channel_close(wf_dns_channel *channel) {
    if (channel->ares) ares_destroy(channel->ares);
    free(channel);
}

/* ---- Asking ---- */

/* Its callbacks run inside the asking task's own calls to c-ares, so wf_fail() reaches that task.
 */
typedef struct query {
    wf_dns_channel *channel;
    const wf_question *question;
    wf_answer **answer;
    wf_status status; /* once it is not WF_PENDING, callbacks change nothing */
    char name[WF_NAME_SIZE + 1];

    /* c-ares answers for both families only once it has heard of both, and some networks drop AAAA
     * queries. So at this time IPv4 is asked for alone as well. */
    wf_time fallback_due;
} query;

static void on_addresses(void *context, int code, int timeouts, struct ares_addrinfo *info) {
    (void)timeouts;
    query *self = context;

    if (self->status == WF_PENDING) {
        self->status = code == ARES_SUCCESS
                           ? wf_reply_read_addresses(self->question, info, self->answer)
                           : wf_reply_failure(code);
    }
    if (info) ares_freeaddrinfo(info);
}

static void on_fallback(void *context, int code, int timeouts, struct ares_addrinfo *info) {
    query *self = context;
    if (code != ARES_SUCCESS || self->status != WF_PENDING) {
        if (info) ares_freeaddrinfo(info);
        return;
    }

    on_addresses(context, code, timeouts, info);
    if (self->status == WF_OK && (*self->answer)->lifetime > PARTIAL_ANSWER_LIFETIME) {
        (*self->answer)->lifetime = PARTIAL_ANSWER_LIFETIME;
    }
}

static void on_records(void *context, int code, int timeouts, unsigned char *message, int size) {
    (void)timeouts;
    query *self = context;
    if (self->status != WF_PENDING) return;

    self->status = code == ARES_SUCCESS
                       ? wf_reply_read_records(self->question, message, size, self->answer)
                       : wf_reply_failure(code);
}

/* Sorting would connect a socket to each address. */
static void ask_for_addresses(query *self, wf_family family, ares_addrinfo_callback callback) {
    struct ares_addrinfo_hints hints = {.ai_flags = ARES_AI_NOSORT, .ai_family = AF_UNSPEC};
    if (family != WF_FAMILY_NONE) hints.ai_family = family == WF_FAMILY_IPV4 ? AF_INET : AF_INET6;

    ares_getaddrinfo(self->channel->ares, self->name, NULL, &hints, callback, self);
}

static void send_query(query *self) {
    const wf_question *question = self->question;
    self->status = WF_PENDING;
    self->fallback_due =
        question->type == WF_ASK_ADDRESSES ? wf_recent() + self->channel->first_try : WF_FOREVER;

    /* A final dot, because c-ares 1.18 does not always heed its flag against searching. */
    bool needs_dot = self->channel->never_searches && strchr(question->name, '\0')[-1] != '.';
    snprintf(self->name, sizeof self->name, "%s%s", question->name, needs_dot ? "." : "");

    if (wf_question_wants_addresses(question)) {
        ask_for_addresses(self, wf_question_family(question), on_addresses);
    } else {
        int type = question->type == WF_ASK_SRV ? TYPE_SRV : TYPE_TXT;
        ares_search(self->channel->ares, self->name, CLASS_INTERNET, type, on_records, self);
    }
}

static void fall_back_if_due(query *self) {
    if (self->status != WF_PENDING || wf_recent() < self->fallback_due) return;

    self->fallback_due = WF_FOREVER;
    ask_for_addresses(self, WF_FAMILY_IPV4, on_fallback);
}

/* Leaves the channel idle, with no socket and nothing that points to the query. */
static void end_query(void *context) {
    query *self = context;
    self->status = WF_CANCELLED;
    ares_cancel(self->channel->ares);
}

/* Ready with the index of an interest, or with their count when c-ares has a timeout to handle. */
static wf_op next_event(const wf_dns_channel *channel, int *winner) {
    wf_op parts[MOST_INTERESTS + 1];
    uint32_t mark = wf_op_mark();
    size_t count = 0;

    for (; count < channel->interest_count; count++) {
        const interest *each = &channel->interests[count];
        parts[count] = each->writing ? wf_descriptor_writable((wf_descriptor)each->socket)
                                     : wf_descriptor_readable((wf_descriptor)each->socket);
    }

    struct timeval longest = {.tv_usec = LONGEST_WAIT_MICROSECONDS}, room;
    const struct timeval *delay = ares_timeout(channel->ares, &longest, &room);
    parts[count++] = wf_sleep(WF_SECONDS(delay->tv_sec) + WF_MICROS(delay->tv_usec));

    return wf_first_fair_of(winner, mark, parts, count);
}

static void handle_event(wf_dns_channel *channel, size_t winner) {
    interest ready = {.socket = ARES_SOCKET_BAD};
    if (winner < channel->interest_count) ready = channel->interests[winner];

    ares_process_fd(channel->ares, ready.writing ? ARES_SOCKET_BAD : ready.socket,
                    ready.writing ? ready.socket : ARES_SOCKET_BAD);
}

WF_TASK(ask_name_servers, {
    query query;
    int winner;
}) {
    WF_TRY(wf_own(&self->query, end_query, NULL));
    send_query(&self->query);

    while (self->query.status == WF_PENDING) {
        WF_TRY(next_event(self->query.channel, &self->winner));
        handle_event(self->query.channel, (size_t)self->winner);
        fall_back_if_due(&self->query);
    }
    WF_RETURN(self->query.status);
}
WF_END;

wf_op wf_dns_channel_ask(wf_dns_channel *channel, const wf_question *question, wf_answer **answer) {
    return wf_call(ask_name_servers,
                   .query = {.channel = channel, .question = question, .answer = answer});
}
