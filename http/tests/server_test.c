/* The server from inside its process: how it starts, and that it leaves nothing behind when memory
 * runs out or it is cancelled. What clients see is tested end to end. */
#include <weft/http.h>

#include "harness.h"

static int hooks_pending;

static void count_end(wf_request *request, void *context) {
    (void)request;
    (void)context;
    hooks_pending--;
}

static wf_status add_hook(wf_request *request) {
    hooks_pending++;
    wf_on_end(request, count_end, NULL);
    return wf_pass(request);
}

WF_TASK(stand_around, { wf_request *request; }) {
    WF_TRY(wf_next(self->request));
}
WF_END;

static wf_status greet(wf_request *request) {
    wf_request_alloc(request, 100000);
    wf_set_header(request, "X-Name", wf_param(request, "name"));
    return wf_replyf(request, 200, "%s<end>", wf_body(request).data);
}

WF_TASK(echo, {
    wf_request *request;
    wf_stream from, to;
}) {
    WF_TRY(wf_body_stream(self->request, &self->from));
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->to));
    WF_TRY(wf_copy(self->from, self->to, WF_NO_LIMIT, NULL));
}
WF_END;

static const wf_route *const routes =
    WF_ROUTES(WF_USE(add_hook), WF_ROUTE("POST /greet/{name}", greet, .reads_body = true),
              WF_MOUNT("", WF_ROUTES(WF_USE(WF_TASK_HANDLER(stand_around)),
                                     WF_ROUTE("POST /echo", WF_TASK_HANDLER(echo)))));

typedef struct fixture {
    wf_listener listener;
    wf_stream client;
    wf_op server;
} fixture;

/* Gives its caller a listener and a client that is connected to it. */
WF_TASK(connect_client, {
    fixture *fixture;
    wf_address address;
}) {
    WF_TRY(wf_listen("127.0.0.1:0", NULL, &self->fixture->listener));
    WF_TRY(wf_listener_address(self->fixture->listener, &self->address));
    WF_TRY(wf_connect_to(&self->address, NULL, &self->fixture->client));
    wf_give_back(self->fixture->listener);
    wf_give_back(self->fixture->client);
}
WF_END;

#define ECHO_HEAD "POST /echo HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"

/* The body of the first request comes only once the server has had to wait for it. */
WF_TASK(converse, {
    wf_stream client;
    wf_bytes data;
}) {
    WF_TRY(wf_write(self->client, wf_string(ECHO_HEAD)));
    WF_TRY(wf_read(self->client, &self->data));
    WF_TRY(wf_write(self->client, wf_string("2\r\nhi\r\n0\r\n\r\n"
                                            "POST /greet/%61 HTTP/1.1\r\nHost: h\r\n"
                                            "Content-Length: 2\r\n\r\nhi")));
    WF_TRY(wf_half_close(self->client));
    WF_TRY(wf_read_until(self->client, wf_string("hi<end>"), 4096, &self->data));
    WF_RETURN(self->data.data ? WF_OK : WF_TRUNCATED);
}
WF_END;

/* Any answer will do, or none, provided that the conversation ends and nothing leaks. */
WF_TASK(converse_short_of_memory, {
    size_t nth;
    bool *ran_out;
    fixture fixture;
    wf_status status;
}) {
    WF_TRY(wf_call(connect_client, .fixture = &self->fixture));

    wf_fail_allocation(self->nth);
    WF_AWAIT(self->status, wf_race(NULL, wf_http_serve(self->fixture.listener, routes, NULL),
                                   wf_call(converse, .client = self->fixture.client)));
    *self->ran_out = wf_fail_allocation(0) == 0;

    if (!*self->ran_out) EXPECT_EQUAL(self->status, WF_OK);
    wf_abort(self->fixture.client);
}
WF_END;

static void any_allocation_can_fail_without_a_leak_or_a_lost_end_hook(void **state) {
    (void)state;
    static bool ran_out = true;
    size_t nth = 0;

    while (ran_out) {
        RUN_TASK(1, converse_short_of_memory, .nth = ++nth, .ran_out = &ran_out);
        assert_int_equal(hooks_pending, 0);
    }
    assert_true(nth > 30);
}

WF_TASK(cancelling_the_server_ends_the_requests_under_way, {
    fixture fixture;
    wf_bytes data;
}) {
    WF_TRY(wf_call(connect_client, .fixture = &self->fixture));
    self->fixture.server = wf_start(wf_http_serve(self->fixture.listener, routes, NULL));
    WF_TRY(wf_write(self->fixture.client, wf_string(ECHO_HEAD)));
    WF_TRY(wf_read_until(self->fixture.client, wf_string("\r\n\r\n"), 4096, &self->data));

    wf_cancel(self->fixture.server);
    EXPECT_RESULT(WF_CANCELLED, self->fixture.server);
    EXPECT_EQUAL(hooks_pending, 0);
    EXPECT_RESULT(WF_RESET, wf_read(self->fixture.client, &self->data));
}
WF_END;
TASK_TEST(cancelling_the_server_ends_the_requests_under_way, 0)

WF_TASK(closing_the_listener_drains_the_server, {
    fixture fixture;
    wf_bytes data;
}) {
    WF_TRY(wf_call(connect_client, .fixture = &self->fixture));
    self->fixture.server = wf_start(wf_http_serve(self->fixture.listener, routes, NULL));
    WF_TRY(wf_write(self->fixture.client, wf_string("GET / HTTP/1.1\r\nHost: h\r\n\r\n")));
    WF_TRY(
        wf_read_until(self->fixture.client, wf_string("\r\n\r\nNot Found\n"), 4096, &self->data));

    wf_close(self->fixture.listener);
    WF_TRY(self->fixture.server);
    WF_TRY(wf_read(self->fixture.client, &self->data));
    EXPECT_EQUAL(self->data.size, 0);
}
WF_END;
TASK_TEST(closing_the_listener_drains_the_server, 0)

static wf_status refuse_to_start(void *state, void **worker_state) {
    (void)state;
    (void)worker_state;
    return wf_fail(WF_NOT_FOUND, "open the database: not found");
}

WF_TASK(a_server_that_cannot_start_says_why, { wf_listener listener; }) {
    WF_TRY(wf_listen("127.0.0.1:0", NULL, &self->listener));

    EXPECT_RESULT(WF_INVALID,
                  wf_http_serve(self->listener,
                                WF_ROUTES(WF_ROUTE("GET /", greet), WF_ROUTE("GET /", greet)),
                                NULL));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "conflicts with \"GET /\"");

    EXPECT_RESULT(WF_BAD_SETTING,
                  wf_http_serve(self->listener, routes, &(wf_http_options){.idle_timeout = -1}));

    EXPECT_RESULT(WF_NOT_FOUND, wf_http_serve(self->listener, routes,
                                              &(wf_http_options){.start_worker = refuse_to_start}));
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "open the database");
}
WF_END;
TASK_TEST(a_server_that_cannot_start_says_why, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_can_fail_without_a_leak_or_a_lost_end_hook),
        cmocka_unit_test(test_cancelling_the_server_ends_the_requests_under_way),
        cmocka_unit_test(test_closing_the_listener_drains_the_server),
        cmocka_unit_test(test_a_server_that_cannot_start_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
