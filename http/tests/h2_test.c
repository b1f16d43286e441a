/* The client and the server together over HTTP/2, on a simulated network. */
#include "allocation_sweep.h"
#include "stage.h"

enum {
    CALLS = 250,
    LARGE_BYTES = 3 * 1024 * 1024
};

static struct {
    int running, most_running, connections;
    wf_handle latest_connection;
} seen;

static void count_end(wf_request *request, void *context) {
    (void)request;
    (void)context;
    seen.running--;
}

/* It counts connections rightly only while they come one after another. */
static wf_status count(wf_request *request) {
    wf_handle connection = wf_request_connection(request).handle;
    seen.connections += memcmp(&connection, &seen.latest_connection, sizeof connection) != 0;
    seen.latest_connection = connection;

    if (++seen.running > seen.most_running) seen.most_running = seen.running;
    wf_on_end(request, count_end, NULL);
    return wf_pass(request);
}

static wf_status greet(wf_request *request) {
    return wf_reply(request, 200, wf_string(wf_http_version(request)));
}

WF_TASK(dawdle, { wf_request *request; }) {
    WF_TRY(wf_sleep(WF_SECONDS(5)));
    WF_RETURN(greet(self->request));
}
WF_END;

WF_TASK(echo, {
    wf_request *request;
    wf_stream from, to;
}) {
    WF_TRY(wf_body_stream(self->request, &self->from));
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->to));
    WF_TRY(wf_copy(self->from, self->to, WF_NO_LIMIT, NULL));

    const char *sum = wf_fields_get(wf_trailers(self->request), "X-Sum");
    WF_RETURN(wf_add_trailer(self->request, "X-Echo", sum ? sum : "none"));
}
WF_END;

static const char large[LARGE_BYTES];

static wf_status lend(wf_request *request) {
    return wf_reply_borrowed(request, 200, (wf_bytes){large, sizeof large}, NULL, NULL);
}

static const wf_route *const routes =
    WF_ROUTES(WF_USE(count), WF_ROUTE("/", greet), WF_ROUTE("/slow", WF_TASK_HANDLER(dawdle)),
              WF_ROUTE("POST /echo", WF_TASK_HANDLER(echo)), WF_ROUTE("GET /large", lend));

/* Opens the stage with Weft's own server on it, which is cancelled when this task ends. */
#define OPEN_WITH_SERVER(on)                       \
    memset(&seen, 0, sizeof seen);                 \
    (on)->options.versions = WF_CLIENT_HTTP2_ONLY; \
    WF_TRY(stage_open(on));                        \
    self->server = wf_start(wf_http_serve((on)->listener, routes, NULL))

#define CALL(on, ...)                                 \
    stage_send(on, (wf_client_request){__VA_ARGS__}); \
    WF_TRY((on)->call)

WF_TASK(call_together, {
    stage *on;
    size_t count;
    wf_op calls[CALLS];
}) {
    for (size_t i = 0; i < self->count; i++) {
        stage_send(self->on, (wf_client_request){.target = "/slow"});
        self->calls[i] = self->on->call;
    }
    WF_TRY(wf_all_of(NULL, self->calls, self->count));
}
WF_END;

WF_TASK(calls_made_together_share_one_connection, {
    stage on;
    wf_op server;
}) {
    OPEN_WITH_SERVER(&self->on);
    WF_TRY(wf_call(call_together, .on = &self->on, .count = 100));
    EXPECT_EQUAL(seen.connections, 1);
    EXPECT_EQUAL(seen.most_running, 100);

    CALL(&self->on, .target = "/");
    EXPECT_TEXT(wf_text(self->on.response), "HTTP/2");
    EXPECT_TEXT(wf_response_version(self->on.response), "HTTP/2");
    EXPECT_EQUAL(seen.connections, 1);
}
WF_END;
SIMULATED_TEST(calls_made_together_share_one_connection)

WF_TASK(calls_past_the_servers_limit_take_another_connection, {
    stage on;
    wf_op server;
}) {
    OPEN_WITH_SERVER(&self->on);
    WF_TRY(wf_call(call_together, .on = &self->on, .count = CALLS));
    EXPECT_EQUAL(seen.most_running, CALLS);
}
WF_END;
SIMULATED_TEST(calls_past_the_servers_limit_take_another_connection)

WF_TASK(calls_past_both_limits_wait_for_a_stream, {
    stage on;
    wf_op server;
    wf_time start;
}) {
    self->on.options.max_connections = 1;
    OPEN_WITH_SERVER(&self->on);

    self->start = wf_now();
    WF_TRY(wf_call(call_together, .on = &self->on, .count = CALLS));
    EXPECT_EQUAL(seen.connections, 1);
    EXPECT_ELAPSED(self->start, 15);
}
WF_END;
SIMULATED_TEST(calls_past_both_limits_wait_for_a_stream)

WF_TASK(a_call_that_times_out_cancels_its_handler_and_keeps_the_connection, {
    stage on;
    wf_op server;
}) {
    OPEN_WITH_SERVER(&self->on);
    CALL(&self->on, .target = "/");

    stage_send(&self->on, (wf_client_request){.target = "/slow", .timeout = WF_SECONDS(1)});
    EXPECT_CALL_FAILS(&self->on, WF_TIMED_OUT, "waiting for the response");
    WF_TRY(wf_sleep(WF_SECONDS(1)));
    EXPECT_EQUAL(seen.running, 0);

    WF_TRY(wf_sleep(WF_SECONDS(20)));
    CALL(&self->on, .target = "/");
    EXPECT_EQUAL(seen.connections, 1);
}
WF_END;
SIMULATED_TEST(a_call_that_times_out_cancels_its_handler_and_keeps_the_connection)

WF_TASK(an_idle_connection_is_closed, {
    stage on;
    wf_op server;
}) {
    OPEN_WITH_SERVER(&self->on);
    CALL(&self->on, .target = "/");
    WF_TRY(wf_sleep(WF_SECONDS(31)));
    CALL(&self->on, .target = "/");
    EXPECT_EQUAL(seen.connections, 2);
}
WF_END;
SIMULATED_TEST(an_idle_connection_is_closed)

WF_TASK(a_connection_that_has_fallen_silent_is_replaced, {
    stage on;
    wf_stream mute;
    wf_op server;
}) {
    self->on.options.versions = WF_CLIENT_HTTP2_ONLY;
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.timeout = WF_SECONDS(1)});
    WF_TRY(wf_accept(self->on.listener, &self->mute));
    EXPECT_RESULT(WF_TIMED_OUT, self->on.call);

    self->server = wf_start(wf_http_serve(self->on.listener, routes, NULL));
    WF_TRY(wf_sleep(WF_SECONDS(11)));
    CALL(&self->on, .timeout = WF_SECONDS(1));
    wf_abort(self->mute);
}
WF_END;
SIMULATED_TEST(a_connection_that_has_fallen_silent_is_replaced)

WF_TASK(a_response_that_is_not_read_holds_up_no_other, {
    stage on;
    wf_op server;
    wf_response *unread;
    wf_stream body;
    wf_bytes all;
}) {
    OPEN_WITH_SERVER(&self->on);
    CALL(&self->on, .target = "/large", .streams_response = true);
    self->unread = self->on.response;

    CALL(&self->on, .method = "POST", .target = "/echo", .body = {large, sizeof large});
    EXPECT_EQUAL(wf_response_body(self->on.response).size, sizeof large);
    EXPECT_EQUAL(seen.connections, 1);

    WF_TRY(wf_response_stream(self->unread, &self->body));
    WF_TRY(wf_read_exactly(self->body, sizeof large, &self->all));
}
WF_END;
SIMULATED_TEST(a_response_that_is_not_read_holds_up_no_other)

static wf_fields give_sum(void *context) {
    static const wf_field sum = {{"X-Sum", 5}, {"9", 1}};
    (void)context;
    return (wf_fields){&sum, 1};
}

WF_TASK(echo_with_trailers, {
    stage *on;
    wf_stream inlet, outlet;
}) {
    WF_TRY(wf_stream_pair(&self->inlet, &self->outlet));
    WF_TRY(wf_write(self->inlet, wf_string("hi")));
    WF_TRY(wf_half_close(self->inlet));

    CALL(self->on, .target = "/echo", .body_stream = self->outlet, .trailers = give_sum);
    if (wf_response_status(self->on->response) == 503) WF_RETURN(WF_NO_MEMORY);

    EXPECT_TEXT(wf_text(self->on->response), "hi");
    EXPECT_TEXT(wf_fields_get(wf_response_trailers(self->on->response), "X-Echo"), "9");
}
WF_END;

WF_TASK(shutdown_loses_no_call_that_was_under_way, {
    stage on;
    wf_op server;
}) {
    OPEN_WITH_SERVER(&self->on);
    CALL(&self->on, .target = "/");

    stage_send(&self->on, (wf_client_request){.method = "POST", .target = "/slow"});
    wf_close(self->on.listener);
    WF_TRY(wf_all(self->on.call, self->server));
    EXPECT_EQUAL(wf_response_status(self->on.response), 200);
}
WF_END;
SIMULATED_TEST(shutdown_loses_no_call_that_was_under_way)

/* A side that ran out of memory may be heard of only as a lost stream on the other. */
WF_TASK(converse, {
    stage on;
    wf_status status;
}) {
    self->on.options.versions = WF_CLIENT_HTTP2_ONLY;
    WF_TRY(stage_open(&self->on));
    WF_AWAIT(self->status, wf_race(NULL, wf_http_serve(self->on.listener, routes, NULL),
                                   wf_call(echo_with_trailers, .on = &self->on)));

    bool is_loss = self->status == WF_RESET || self->status == WF_TRUNCATED ||
                   self->status == WF_PROTOCOL || self->status == WF_REFUSED;
    WF_RETURN(is_loss ? WF_NO_MEMORY : self->status);
}
WF_END;

static void test_trailers_go_both_ways_or_a_lack_of_memory_leaks_nothing(void **state) {
    (void)state;
    SWEEP_ALLOCATIONS(1, converse);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_calls_made_together_share_one_connection),
        cmocka_unit_test(test_calls_past_the_servers_limit_take_another_connection),
        cmocka_unit_test(test_calls_past_both_limits_wait_for_a_stream),
        cmocka_unit_test(test_a_call_that_times_out_cancels_its_handler_and_keeps_the_connection),
        cmocka_unit_test(test_an_idle_connection_is_closed),
        cmocka_unit_test(test_a_connection_that_has_fallen_silent_is_replaced),
        cmocka_unit_test(test_a_response_that_is_not_read_holds_up_no_other),
        cmocka_unit_test(test_shutdown_loses_no_call_that_was_under_way),
        cmocka_unit_test(test_trailers_go_both_ways_or_a_lack_of_memory_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
