/* Each system call and each allocation fails in turn through the life of a client: its lookup,
 * connection and handshake, requests of every kind, and its close, on Weft's client and server at
 * once. A request may fail, but not hang or give a wrong answer; the next is served; and nothing is
 * left.
 *
 * Where there are many hundreds of calls it takes a sample, and with THOROUGH=yes every one.
 * FAULT=n tries only the nth, FAULT=m-n a range, CALL=NAME only that system call, and ONLY=PATTERN
 * only the tests that match. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fault.h"
#include "name_server.h"
#include "scenario.h"
#include "scratch.h"

/* Less than any of the default limits on silence but that of a head, which gives WF_TIMED_OUT. */
#define HANG WF_SECONDS(25)

enum {
    SMALL_BYTES = 3000,
    LARGE_BYTES = 70000, /* several receives and TLS records, and enough for sendfile() */
    SEARCHED_DESCRIPTORS = 64
};

static const struct {
    errand_kind kind;
    size_t size;
} errands[] = {
    {ERRAND_ECHO, LARGE_BYTES},     {ERRAND_FILE, SMALL_BYTES},     {ERRAND_FILE, LARGE_BYTES},
    {ERRAND_STREAM, SMALL_BYTES},   {ERRAND_DOWNLOAD, SMALL_BYTES}, {ERRAND_CUT, SMALL_BYTES},
    {ERRAND_CHAT, SMALL_BYTES + 1},
};

typedef struct sweep {
    fault_kind kind;
    bool is_secure, prefers_http2;
    size_t step; /* from one call that fails to the next, unless it is to be thorough */

    const char *call;
    size_t nth, last, count;
    bool is_over;
    char struck[1024]; /* the name of each call that has failed, before a comma */

    wf_tls_client tls;
    uint16_t port;
    char authority[64];
} sweep;

static uint16_t name_server_port;
static _Atomic bool is_serving;

/* ---- One life ---- */

static wf_status open_client(const sweep *on, wf_client *client) {
    wf_client_versions versions = on->prefers_http2 ? WF_CLIENT_HTTP2_ONLY : WF_CLIENT_HTTP1_ONLY;
    return wf_client_open(&(wf_client_options){.tls = on->tls, .versions = versions}, client);
}

static wf_op run_errand(const sweep *on, wf_client client, errand_kind kind, size_t size) {
    errand job = {kind, client, on->is_secure, on->prefers_http2, size, on->authority};
    return wf_within(HANG, errand_run(job));
}

static void expect_served(const sweep *on, const char *what, wf_status status) {
    char text[2 * WF_MESSAGE_SIZE];
    snprintf(text, sizeof text, "FAULT=%zu of %s to spare %s: %s", on->nth,
             fault_struck() ? fault_struck() : "nothing yet", what, wf_message(status));
    expect_true(status == WF_OK, text, __FILE__, __LINE__);
}

/* The first attempt may still meet the connection that the fault is ending. */
WF_TASK(ask_again, {
    const sweep *on;
    wf_client client;
    wf_status status;
}) {
    WF_RESULT(self->status, run_errand(self->on, self->client, ERRAND_ECHO, SMALL_BYTES));
    if (self->status == WF_OK || self->status == WF_FAILED || self->status == WF_TIMED_OUT)
        WF_RETURN(self->status);
    WF_TRY(run_errand(self->on, self->client, ERRAND_ECHO, SMALL_BYTES));
}
WF_END;

WF_TASK(live, {
    const sweep *on;
    wf_client client;
    size_t index;
    wf_status status;
}) {
    WF_TRY(open_client(self->on, &self->client));

    for (; self->index < WF_COUNT_OF(errands) && !fault_struck(); self->index++) {
        WF_RESULT(self->status, run_errand(self->on, self->client, errands[self->index].kind,
                                           errands[self->index].size));

        bool is_breach = self->status == WF_FAILED || self->status == WF_TIMED_OUT;
        if (is_breach || !fault_struck()) expect_served(self->on, "a request", self->status);
    }
    if (!fault_struck()) WF_RETURN(WF_OK);

    WF_RESULT(self->status, wf_call(ask_again, .on = self->on, .client = self->client));
    expect_served(self->on, "the client's next request", self->status);
}
WF_END;

WF_TASK(come_anew, {
    const sweep *on;
    wf_client client;
}) {
    WF_TRY(open_client(self->on, &self->client));
    WF_TRY(run_errand(self->on, self->client, ERRAND_FILE, SMALL_BYTES));
}
WF_END;

static size_t count_sockets(void) {
    size_t count = 0;
    struct stat facts;

    fault_spare_thread(true);
    for (int descriptor = 0; descriptor < SEARCHED_DESCRIPTORS; descriptor++)
        count += fstat(descriptor, &facts) == 0 && S_ISSOCK(facts.st_mode);
    fault_spare_thread(false);
    return count;
}

/* Nothing tells of a connection's close in the server. */
WF_TASK(await_closes, {
    size_t sockets;
    wf_time start;
    wf_status status;
}) {
    for (self->start = wf_now(); count_sockets() > self->sockets;) {
        if (wf_now() - self->start > HANG) WF_RETURN(wf_fail(WF_TIMED_OUT, "a socket stays open"));
        WF_RESULT(self->status, wf_sleep(WF_MILLIS(1)));
    }
}
WF_END;

static void note_fault(sweep *on, const char *name) {
    on->count++;

    char entry[32];
    snprintf(entry, sizeof entry, " %s,", name);

    size_t used = strlen(on->struck);
    if (!strstr(on->struck, entry))
        snprintf(on->struck + used, sizeof on->struck - used, "%s", entry);
}

/* A name of its own keeps a life from finding an answer or a TLS session that another left. */
WF_TASK(try_fault, {
    sweep *on;
    size_t sockets;
    wf_op life, closes;
    wf_status status;
}) {
    snprintf(self->on->authority, sizeof self->on->authority, "life-%zu.weft.test:%d",
             self->on->nth, self->on->port);
    self->sockets = count_sockets();
    self->life = wf_call(live, .on = self->on);
    self->closes = wf_call(await_closes, .sockets = self->sockets);

    fault_arm(self->on->kind, self->on->call, self->on->nth);
    WF_RESULT(self->status, self->life);
    WF_RESULT(self->status, self->closes);
    fault_disarm();
    expect_served(self->on, "the close", self->status);

    self->on->is_over = !fault_struck() || self->on->nth == self->on->last;
    if (!fault_struck()) WF_RETURN(WF_OK);
    note_fault(self->on, fault_struck());

    WF_RESULT(self->status, wf_call(come_anew, .on = self->on));
    expect_served(self->on, "a new client", self->status);
    WF_TRY(wf_call(await_closes, .sockets = self->sockets));
}
WF_END;

/* ---- One run ---- */

static void note_serving(const char *scheme, const wf_address *address) {
    (void)scheme, (void)address;
    is_serving = true;
}

static wf_op serve(wf_listener listener, wf_tls_server tls) {
    static const wf_site site = {.root = "."};
    return wf_http_serve(
        listener, WF_ROUTES(WF_MOUNT("", scenario_routes), WF_FILES("GET /file/{path...}", &site)),
        &(wf_http_options){.tls = tls, .announce = note_serving});
}

/* A run for each fault has it strike what is set up at first use too. Loading certificates is too
 * slow for that where there are thousands. */
static bool shares_one_run(const sweep *on) {
    return on->is_secure && on->kind != FAULT_SYSTEM_CALL;
}

WF_TASK(deploy, {
    sweep *on;
    wf_tls_certificate certificate;
    wf_tls_server tls;
    wf_listener listener;
    wf_address address;
    wf_op server;
}) {
    if (self->on->is_secure) {
        WF_TRY(wf_tls_self_signed("*.weft.test", &self->certificate));
        WF_TRY(wf_tls_server_open(&(wf_tls_server_options){.certificate = self->certificate},
                                  &self->tls));
        WF_TRY(wf_tls_client_open(&(wf_tls_client_options){.roots = self->certificate.chain},
                                  &self->on->tls));
    }
    WF_TRY(wf_dns_configure(&(wf_dns_options){
        .port = name_server_port, .resolv_conf = "resolv.conf", .hosts_file = "hosts"}));
    WF_TRY(listen_on_loopback(NULL, &self->listener, &self->address));
    self->on->port = self->address.port;

    is_serving = false;
    self->server = wf_start(serve(self->listener, self->tls));
    while (!is_serving)
        WF_TRY(wf_sleep(WF_MICROS(100)));

    do {
        self->on->nth += self->on->step;
        WF_TRY(wf_call(try_fault, .on = self->on));
    } while (shares_one_run(self->on) && !self->on->is_over);

    wf_shutdown();
    WF_TRY(wf_within(HANG, self->server));
}
WF_END;

/* ---- Sweeps ---- */

static void write_file(const char *path, wf_bytes text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(text.data, 1, text.size, file), text.size);
    assert_int_equal(fclose(file), 0);
}

static void write_files(void) {
    write_file("resolv.conf", wf_string("nameserver 127.0.0.1\n"));
    write_file("hosts", wf_string("127.0.0.1 localhost\n"));

    for (size_t index = 0; index < WF_COUNT_OF(errands); index++) {
        char name[32];
        snprintf(name, sizeof name, "%zu", errands[index].size);
        write_file(name, scenario_text(errands[index].size));
    }
}

/* A sweep that struck nothing, as after a change in how the calls are made, must not pass. */
static void assert_thorough(const sweep *on) {
    static const char *const calls[] = {"socket", "connect", "accept", "recv,", "send", "openat"};

    assert_true(on->count > 10);
    for (size_t index = 0; on->kind == FAULT_SYSTEM_CALL && index < WF_COUNT_OF(calls); index++) {
        if (!strstr(on->struck, calls[index])) fail_msg("no %s among %s", calls[index], on->struck);
    }
}

static void sweep_calls(sweep *on, const char *call) {
    char *range = getenv("FAULT");
    const char *wanted = getenv("CALL");
    if (call && wanted && strcmp(call, wanted) != 0) return;

    on->call = call;
    on->last = range ? strtoul(range, &range, 10) : 0;
    on->nth = range ? on->last - 1 : 0;
    if (range && *range == '-') on->last = strtoul(range + 1, NULL, 10);
    if (range || getenv("THOROUGH")) on->step = 1;

    for (on->is_over = false; !on->is_over;)
        RUN_TASK(0, deploy, .on = on);
}

static void run_sweep(void **state) {
    sweep *on = *state;
    enter_scratch();
    write_files();

    /* A life with no fault shows which calls there are. And OpenSSL sets itself up only once. */
    sweep rehearsal = {FAULT_SYSTEM_CALL, on->is_secure, on->prefers_http2, .step = 1, .call = ""};
    RUN_TASK(0, deploy, .on = &rehearsal);

    if (on->kind != FAULT_SYSTEM_CALL) sweep_calls(on, NULL);
    for (size_t index = 0; on->kind == FAULT_SYSTEM_CALL && fault_call_seen(index); index++)
        sweep_calls(on, fault_call_seen(index));

    print_message("%zu faults, in%s\n", on->count, on->struck);
    if (!getenv("FAULT") && !getenv("CALL")) assert_thorough(on);
    leave_scratch();
}

#define SWEEP(name, ...)                             \
    {                                                \
        name, run_sweep, .initial_state = &(sweep) { \
            __VA_ARGS__, .nth = 0                    \
        }                                            \
    }

#define SWEEPS(name, kind, plain_step, secure_step)                        \
    SWEEP(name "_over_http1", kind, false, false, plain_step),             \
        SWEEP(name "_over_http2", kind, false, true, plain_step),          \
        SWEEP(name "_over_http1_and_tls", kind, true, false, secure_step), \
        SWEEP(name "_over_http2_and_tls", kind, true, true, secure_step)

int main(void) {
    const struct CMUnitTest tests[] = {
        SWEEPS("any_system_call_may_fail", FAULT_SYSTEM_CALL, 1, 1),
        SWEEPS("any_allocation_of_a_worker_may_fail", FAULT_HEAP, 7, 7),
        SWEEPS("any_malloc_may_fail", FAULT_MALLOC, 1, 61),
    };

    name_server_port = name_server_start();
    cmocka_set_test_filter(getenv("ONLY"));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
