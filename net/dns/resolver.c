/* Each worker's resolver: follows the system's files, and shares and caches queries. */
#include "dns/resolver.h"

#include <weft/file.h>
#include <weft/hosts_file.h>
#include <weft/log.h>
#include <weft/offload.h>
#include <weft/semaphore.h>
#include <weft/single_flight.h>
#include <weft/system_resolver.h>
#include <weft/worker.h>

#include "dns/cache.h"
#include "dns/channel.h"
#include "dns/name.h"

enum {
    /* Each has a channel and a socket. Further ones wait their turn, within their time. */
    MOST_QUERIES = 128,
    MOST_IDLE_CHANNELS = 8
};

/* The key of the flight that looks at the files. No question has it. */
#define RECHECK_KEY ""

typedef struct resolver {
    wf_dns_settings settings;
    wf_single_flight flights;
    wf_semaphore query_slots;

    /* Counts changes to the settings and the files. What was begun before one is not kept. */
    unsigned edition;
    bool is_checked;
    wf_time checked_at;
    wf_metadata resolv_conf_seen, hosts_file_seen;
    wf_hosts_file hosts;

    wf_dns_channel *idle_channels[MOST_IDLE_CHANNELS];
    size_t idle_count;
    wf_answer_cache cache;
} resolver;

static void set_up(void *value) {
    resolver *self = value;
    wf_dns_settings_from(NULL, &self->settings);
    wf_answer_cache_init(&self->cache);
}

static void begin_edition(void *value) {
    resolver *self = value;
    self->edition++;

    wf_answer_cache_clear(&self->cache);
    while (self->idle_count > 0)
        wf_dns_channel_close(self->idle_channels[--self->idle_count]);
}

static wf_worker_slot resolver_slot = {
    .size = sizeof(resolver),
    .init = set_up,
    .destroy = begin_edition,
};

/* ---- Following the files ---- */

static bool is_current(const resolver *self) {
    return self->is_checked && wf_recent() - self->checked_at < self->settings.recheck_interval;
}

static bool is_same_file(const wf_metadata *one, const wf_metadata *other) {
    return one->device == other->device && one->inode == other->inode && one->size == other->size &&
           one->changed == other->changed;
}

/* Whether a failure to read a file says something about the file, so that it counts as empty. */
static bool is_lasting(wf_status status) {
    return status != WF_NO_MEMORY && status != WF_NO_DESCRIPTORS;
}

static wf_status replace_hosts(resolver *self, wf_hosts_file hosts) {
    wf_status status = hosts.handle.node ? wf_give(wf_service(), hosts) : WF_OK;
    if (status != WF_OK) return status;

    wf_close(self->hosts);
    self->hosts = hosts;
    return WF_OK;
}

WF_TASK(recheck_files, {
    resolver *resolver;
    unsigned edition;
    wf_time begun;
    wf_metadata resolv_conf, hosts_file;
    wf_hosts_file hosts;
    wf_status status;
}) {
    self->edition = self->resolver->edition;
    self->begun = wf_recent();

    WF_AWAIT(self->status,
             wf_path_metadata(self->resolver->settings.resolv_conf, &self->resolv_conf));
    if (!is_lasting(self->status)) WF_RETURN(self->status);
    WF_AWAIT(self->status,
             wf_path_metadata(self->resolver->settings.hosts_file, &self->hosts_file));
    if (!is_lasting(self->status)) WF_RETURN(self->status);

    if (!self->resolver->is_checked ||
        !is_same_file(&self->resolv_conf, &self->resolver->resolv_conf_seen) ||
        !is_same_file(&self->hosts_file, &self->resolver->hosts_file_seen)) {
        WF_AWAIT(self->status,
                 wf_hosts_file_read(self->resolver->settings.hosts_file, &self->hosts));
        if (!is_lasting(self->status)) WF_RETURN(self->status);
        if (self->status != WF_OK && self->status != WF_NOT_FOUND) {
            wf_log(WF_LOG_WARNING, "the hosts file is left out: %s", wf_message(self->status));
        }

        if (self->edition != self->resolver->edition) WF_RETURN(WF_OK);
        WF_TRY(replace_hosts(self->resolver, self->hosts));
        begin_edition(self->resolver);
    }

    self->resolver->resolv_conf_seen = self->resolv_conf;
    self->resolver->hosts_file_seen = self->hosts_file;
    self->resolver->checked_at = self->begun;
    self->resolver->is_checked = true;
}
WF_END;

/* ---- Asking the name servers ---- */

/* A channel, while a query has it. */
typedef struct loan {
    resolver *resolver;
    unsigned edition;
    wf_dns_settings settings; /* a copy, for the blocking pool */
    wf_dns_channel *channel;
} loan;

static wf_status open_channel(void *context) {
    loan *self = context;
    return wf_dns_channel_open(&self->settings, &self->channel);
}

static void end_loan(void *context) {
    const loan *self = context;
    resolver *owner = self->resolver;
    if (!self->channel) return;

    if (self->edition == owner->edition && owner->idle_count < MOST_IDLE_CHANNELS) {
        owner->idle_channels[owner->idle_count++] = self->channel;
    } else {
        wf_dns_channel_close(self->channel);
    }
}

static void keep(resolver *self, const wf_question *question, wf_answer *answer) {
    wf_duration longest = self->settings.longest_ttl;
    wf_duration lifetime = answer->lifetime < longest ? answer->lifetime : longest;
    if (lifetime == 0) return;

    wf_answer_cache_store(&self->cache, question->key, answer, wf_recent() + lifetime);
}

WF_TASK(run_query, {
    resolver *resolver;
    const char *key;
    wf_answer **answer;
    wf_question question;
    loan loan;
}) {
    strcpy(self->question.key, self->key);
    WF_TRY(wf_semaphore_acquire(self->resolver->query_slots, NULL));

    self->loan.resolver = self->resolver;
    self->loan.edition = self->resolver->edition;
    WF_TRY(wf_own(&self->loan, end_loan, NULL));

    if (self->resolver->idle_count > 0) {
        self->loan.channel = self->resolver->idle_channels[--self->resolver->idle_count];
    } else {
        self->loan.settings = self->resolver->settings;
        WF_TRY(wf_offload(open_channel, &self->loan));
    }

    WF_TRY(wf_dns_channel_ask(self->loan.channel, &self->question, self->answer));
    if (self->loan.edition == self->resolver->edition) {
        keep(self->resolver, &self->question, *self->answer);
    }
}
WF_END;

/* ---- Flights, whose result is a reference to an answer ---- */

static wf_op start_flight(void *context, const char *key, void *result) {
    resolver *self = context;
    if (strcmp(key, RECHECK_KEY) == 0) return wf_call(recheck_files, .resolver = self);

    return wf_within(self->settings.timeout,
                     wf_call(run_query, .resolver = self, .key = key, .answer = result));
}

static wf_status share_result(void *output, const void *result) {
    wf_answer *answer = *(wf_answer *const *)result;
    if (answer) *(wf_answer **)output = wf_answer_hold(answer);
    return WF_OK;
}

static void drop_result(void *result) {
    wf_answer_release(*(wf_answer **)result);
}

static wf_status start_service(resolver *self) {
    if (self->flights.handle.node) return WF_OK;

    const wf_single_flight_options options = {
        .work = start_flight,
        .context = self,
        .result_size = sizeof(wf_answer *),
        .copy = share_result,
        .destroy = drop_result,
        .parent = wf_service(),
    };

    wf_single_flight flights;
    wf_status status = wf_semaphore_open(MOST_QUERIES, &self->query_slots);
    if (status == WF_OK) status = wf_single_flight_open(&options, &flights);
    if (status == WF_OK) status = wf_give(wf_service(), self->query_slots);
    if (status == WF_OK) status = wf_give(wf_service(), flights);
    if (status == WF_OK) self->flights = flights;
    return status;
}

/* ---- The other sources ---- */

/* WF_PENDING if the question is one for the name servers. */
static wf_status answer_locally(resolver *self, const wf_question *question, wf_answer **answer) {
    static const wf_address loopback[] = {
        {.family = WF_FAMILY_IPV6, .ip = {[15] = 1}},
        {.family = WF_FAMILY_IPV4, .ip = {127, 0, 0, 1}},
    };
    if (!wf_question_wants_addresses(question)) return WF_PENDING;

    wf_address listed[WF_MOST_ADDRESSES];
    size_t count = wf_hosts_file_find(&self->hosts, question->name, listed, WF_COUNT_OF(listed));
    if (count == 0 && !wf_name_is_localhost(question->name)) return WF_PENDING;

    wf_status status =
        count > 0 ? wf_answer_of_addresses(question, listed, count, answer)
                  : wf_answer_of_addresses(question, loopback, WF_COUNT_OF(loopback), answer);
    if (status == WF_OK) wf_answer_cache_store(&self->cache, question->key, *answer, WF_FOREVER);
    return status;
}

typedef struct system_query {
    const wf_question *question;
    wf_address addresses[WF_MOST_ADDRESSES];
    size_t count;
} system_query;

static wf_status call_system(void *context) {
    system_query *self = context;
    self->count = WF_COUNT_OF(self->addresses);
    return wf_system_lookup(self->question->name, wf_question_family(self->question),
                            self->addresses, &self->count);
}

WF_TASK(ask_system, {
    system_query query;
    wf_answer **answer;
}) {
    WF_TRY(wf_offload(call_system, &self->query));
    WF_RETURN(wf_answer_of_addresses(self->query.question, self->query.addresses, self->query.count,
                                     self->answer));
}
WF_END;

/* ---- Looking up ---- */

wf_answer *wf_resolver_cached(const wf_question *question) {
    resolver *self = wf_worker_local(&resolver_slot);
    if (!self || !is_current(self)) return NULL;

    return wf_answer_cache_find(&self->cache, question->key, wf_recent());
}

WF_TASK(resolve, {
    resolver *resolver;
    const wf_question *question;
    wf_answer **answer;
    wf_status status;
}) {
    WF_TRY(start_service(self->resolver));

    /* A check that new settings overtook does not count. */
    if (!is_current(self->resolver)) {
        do {
            WF_TRY(wf_single_flight_join(self->resolver->flights, RECHECK_KEY, self->answer));
        } while (!self->resolver->is_checked);
    }

    *self->answer = wf_answer_cache_find(&self->resolver->cache, self->question->key, wf_recent());
    if (*self->answer) WF_RETURN(WF_OK);

    self->status = answer_locally(self->resolver, self->question, self->answer);
    if (self->status != WF_PENDING) WF_RETURN(self->status);

    WF_AWAIT(self->status,
             wf_single_flight_join(self->resolver->flights, self->question->key, self->answer));
    WF_RETURN(self->status == WF_TIMED_OUT
                  ? wf_fail(WF_TIMED_OUT, "no name server answered in time")
                  : self->status);
}
WF_END;

wf_op wf_resolver_ask(const wf_question *question, wf_answer **answer) {
    resolver *self = wf_worker_local(&resolver_slot);
    if (!self) return wf_always(wf_fail(WF_NO_MEMORY, "out of memory"));

    if (self->settings.system_resolver && wf_question_wants_addresses(question)) {
        return wf_call(ask_system, .query.question = question, .answer = answer);
    }
    return wf_call(resolve, .resolver = self, .question = question, .answer = answer);
}

/* ---- Configuring ---- */

WF_TASK(apply_settings, { wf_dns_settings settings; }) {
    resolver *local = wf_worker_local(&resolver_slot);
    if (!local) WF_RETURN(wf_fail(WF_NO_MEMORY, "configure DNS: out of memory"));

    local->settings = self->settings;
    local->is_checked = false;
    begin_edition(local);
}
WF_END;

wf_op wf_dns_configure(const wf_dns_options *options) {
    wf_dns_settings settings;
    wf_status status = wf_dns_settings_from(options, &settings);
    if (status != WF_OK) return wf_always(status);

    return wf_on_every_worker(wf_call(apply_settings, .settings = settings));
}
