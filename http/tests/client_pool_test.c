/* The client's pool: reuse, its bounds, stale connections, retries and cancellation. */
#include <stdio.h>

#include "allocation_sweep.h"
#include "stage.h"
#include "streams.h"

WF_TASK(a_connection_is_reused_until_it_has_been_idle_too_long, {
    stage on;
    wf_time start;
}) {
    WF_TRY(stage_open(&self->on));
    STAGE_WARM_UP(&self->on);

    WF_TRY(wf_sleep(WF_SECONDS(20)));
    stage_send(&self->on, (wf_client_request){0});
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(self->on.call);

    self->start = wf_now();
    WF_TRY(wf_read(self->on.peer, &self->on.heard));
    EXPECT_EQUAL(self->on.heard.size, 0);
    EXPECT_ELAPSED(self->start, 30);
}
WF_END;
SIMULATED_TEST(a_connection_is_reused_until_it_has_been_idle_too_long)

WF_TASK(calls_past_the_bound_wait_for_a_connection, {
    stage on;
    wf_op first;
}) {
    self->on.options.max_connections = 1;
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.target = "/first"});
    self->first = self->on.call;
    stage_send(&self->on, (wf_client_request){.target = "/second"});

    STAGE_ACCEPT(&self->on);
    EXPECT_NO_CONNECTION(&self->on);
    STAGE_ANSWER(&self->on, OK_REPLY);
    EXPECT_CONTAINS(self->on.heard.data, "/first");
    STAGE_ANSWER(&self->on, OK_REPLY);
    EXPECT_CONTAINS(self->on.heard.data, "/second");
    WF_TRY(wf_all(self->first, self->on.call));
}
WF_END;
SIMULATED_TEST(calls_past_the_bound_wait_for_a_connection)

WF_TASK(a_get_that_meets_a_stale_connection_is_retried_on_a_new_one, {
    stage on;
    wf_stream peers[4];
    wf_op calls[4];
    int i;
}) {
    WF_TRY(stage_open(&self->on));
    for (self->i = 0; self->i < 4; self->i++) {
        stage_send(&self->on, (wf_client_request){0});
        self->calls[self->i] = self->on.call;
        WF_TRY(wf_accept(self->on.listener, &self->peers[self->i]));
    }
    for (self->i = 0; self->i < 4; self->i++) {
        self->on.peer = self->peers[self->i];
        STAGE_ANSWER(&self->on, OK_REPLY);
        WF_TRY(self->calls[self->i]);
    }

    stage_send(&self->on, (wf_client_request){0});
    STAGE_HEAR(&self->on);
    wf_close(self->on.peer);

    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(self->on.call);
    EXPECT_TEXT(wf_text(self->on.response), "ok");
}
WF_END;
SIMULATED_TEST(a_get_that_meets_a_stale_connection_is_retried_on_a_new_one)

WF_TASK(a_post_that_was_sent_is_never_sent_again, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    STAGE_WARM_UP(&self->on);

    stage_send(&self->on, (wf_client_request){.method = "POST"});
    STAGE_HEAR(&self->on);
    wf_close(self->on.peer);
    EXPECT_CALL_FAILS(&self->on, WF_TRUNCATED, "without a response");
    EXPECT_NO_CONNECTION(&self->on);
}
WF_END;
SIMULATED_TEST(a_post_that_was_sent_is_never_sent_again)

WF_TASK(a_get_is_not_retried_on_a_new_connection_or_after_an_answer_began, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){0});
    STAGE_ACCEPT(&self->on);
    STAGE_HEAR(&self->on);
    wf_close(self->on.peer);
    EXPECT_CALL_FAILS(&self->on, WF_TRUNCATED, "without a response");

    STAGE_WARM_UP(&self->on);
    stage_send(&self->on, (wf_client_request){0});
    STAGE_ANSWER(&self->on, "HTTP/1.1 200");
    wf_close(self->on.peer);
    EXPECT_CALL_FAILS(&self->on, WF_TRUNCATED, "within the head");
    EXPECT_NO_CONNECTION(&self->on);
}
WF_END;
SIMULATED_TEST(a_get_is_not_retried_on_a_new_connection_or_after_an_answer_began)

#define TIMEOUT_REPLY "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n"

WF_TASK(a_408_to_an_idle_connection_is_not_taken_for_an_answer, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    STAGE_WARM_UP(&self->on);
    STAGE_SAY(&self->on, TIMEOUT_REPLY);
    WF_TRY(wf_sleep(WF_SECONDS(1)));

    stage_send(&self->on, (wf_client_request){.method = "POST"});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(self->on.call);

    /* This one crosses with the request. */
    STAGE_SAY(&self->on, TIMEOUT_REPLY);
    stage_send(&self->on, (wf_client_request){0});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(self->on.call);
    EXPECT_EQUAL(wf_response_status(self->on.response), 200);
}
WF_END;
SIMULATED_TEST(a_408_to_an_idle_connection_is_not_taken_for_an_answer)

/* The body just fills the connection's queue, so its socket has stopped receiving by the end. */
WF_TASK(a_close_that_follows_a_long_body_is_noticed_before_the_next_call, {
    stage on;
    wf_stream body;
}) {
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.streams_response = true});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, "HTTP/1.1 200 OK\r\nContent-Length: 65536\r\n\r\n");
    WF_TRY(self->on.call);

    WF_TRY(write_numbered(self->on.peer, 65536));
    WF_TRY(wf_sleep(WF_SECONDS(1)));
    WF_TRY(wf_response_stream(self->on.response, &self->body));
    WF_TRY(read_numbered(self->body, 65536));

    wf_close(self->on.peer);
    WF_TRY(wf_sleep(WF_SECONDS(1)));

    stage_send(&self->on, (wf_client_request){.method = "POST"});
    WF_TRY(wf_within(WF_SECONDS(1), wf_accept(self->on.listener, &self->on.peer)));
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(self->on.call);
}
WF_END;
SIMULATED_TEST(a_close_that_follows_a_long_body_is_noticed_before_the_next_call)

WF_TASK(a_cancelled_call_gives_up_its_connection_and_its_place, {
    stage on;
    int i;
}) {
    static const char *const said[] = {"", "HTTP/1.1 2",
                                       "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nlate"};
    self->on.options.max_connections = 1;
    WF_TRY(stage_open(&self->on));

    for (; self->i < 3; self->i++) {
        stage_send(&self->on, (wf_client_request){0});
        STAGE_ACCEPT(&self->on);
        STAGE_ANSWER(&self->on, said[self->i]);
        EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_SECONDS(1), self->on.call));
        EXPECT_RESULT(WF_RESET, wf_read(self->on.peer, &self->on.heard));
    }
    STAGE_WARM_UP(&self->on);
}
WF_END;
SIMULATED_TEST(a_cancelled_call_gives_up_its_connection_and_its_place)

WF_TASK(closing_a_client_ends_its_idle_connections_but_no_response, {
    stage on;
    wf_stream busy, body;
}) {
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.streams_response = true});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n");
    WF_TRY(self->on.call);
    WF_TRY(wf_response_stream(self->on.response, &self->body));
    self->busy = self->on.peer;
    STAGE_WARM_UP(&self->on);

    wf_close(self->on.client);
    stage_send(&self->on, (wf_client_request){0});
    EXPECT_CALL_FAILS(&self->on, WF_CLOSED, "the client is closed");
    WF_TRY(wf_within(WF_SECONDS(1), wf_read(self->on.peer, &self->on.heard)));

    WF_TRY(wf_write(self->busy, wf_string("ok")));
    WF_TRY(wf_read_exactly(self->body, 2, &self->on.heard));
    EXPECT_TEXT(self->on.heard.data, "ok");
}
WF_END;
SIMULATED_TEST(closing_a_client_ends_its_idle_connections_but_no_response)

WF_TASK(connections_to_the_least_recent_origins_are_closed, {
    stage on;
    int i;
    char url[32];
}) {
    WF_TRY(stage_open(&self->on));
    STAGE_WARM_UP(&self->on);

    for (self->i = 1; self->i <= 100; self->i++) {
        snprintf(self->url, sizeof self->url, "http://127.0.0.1:%d", self->i);
        EXPECT_RESULT(WF_REFUSED, wf_http_get(self->on.client, self->url, &self->on.response));
    }
    WF_TRY(wf_within(WF_SECONDS(1), wf_read(self->on.peer, &self->on.heard)));
}
WF_END;
SIMULATED_TEST(connections_to_the_least_recent_origins_are_closed)

WF_TASK(as_many_origins_are_kept_as_the_option_says, {
    stage on;
    int i;
    char url[32];
}) {
    self->on.options.max_origins = 1000;
    WF_TRY(stage_open(&self->on));
    STAGE_WARM_UP(&self->on);

    for (self->i = 1; self->i < 1000; self->i++) {
        snprintf(self->url, sizeof self->url, "http://127.0.0.1:%d", self->i);
        EXPECT_RESULT(WF_REFUSED, wf_http_get(self->on.client, self->url, &self->on.response));
    }
    stage_send(&self->on, (wf_client_request){0});
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(self->on.call);
}
WF_END;
SIMULATED_TEST(as_many_origins_are_kept_as_the_option_says)

/* ---- Against Weft's own server ---- */

WF_TASK(echo, {
    wf_request *request;
    wf_bytes body;
}) {
    WF_TRY(wf_read_body(self->request, &self->body));
    WF_RETURN(wf_reply(self->request, 200, self->body));
}
WF_END;

WF_TASK(ask_often, {
    const stage *on;
    wf_response *response;
    int i;
}) {
    for (; self->i < 10; self->i++) {
        WF_TRY(wf_http_post(self->i % 2 ? self->on->client : WF_DEFAULT_CLIENT, self->on->url,
                            "text/plain", wf_string("hello"), &self->response));
        EXPECT_TEXT(wf_text(self->response), "hello");
        wf_response_close(self->response);
    }
}
WF_END;

WF_TASK(one_client_serves_every_worker, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    WF_TRY(wf_race(NULL,
                   wf_http_serve(self->on.listener,
                                 WF_ROUTES(WF_ROUTE("POST /", WF_TASK_HANDLER(echo))), NULL),
                   wf_on_every_worker(wf_call(ask_often, .on = &self->on))));
}
WF_END;
TASK_TEST(one_client_serves_every_worker, 3)

/* ---- Short of memory ---- */

WF_TASK(redirect_and_answer, { stage *on; }) {
    STAGE_ACCEPT(self->on);
    STAGE_ANSWER(self->on,
                 "HTTP/1.1 303 See Other\r\nLocation: /next\r\nContent-Length: 0\r\n\r\n");
    STAGE_ANSWER(self->on, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
    WF_TRY(wf_sleep(WF_MILLIS(1)));
    STAGE_SAY(self->on, "2\r\nok\r\n0\r\n\r\n");
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(read_streamed, {
    stage *on;
    wf_stream body;
    wf_bytes text;
}) {
    stage_send(self->on, (wf_client_request){.streams_response = true});
    WF_TRY(self->on->call);
    WF_TRY(wf_response_stream(self->on->response, &self->body));
    WF_TRY(wf_read_line(self->body, 10, &self->text));
    EXPECT_TEXT(self->text.data, "ok");
}
WF_END;

/* A side that ran out of memory may be heard of only as a lost connection on the other. */
WF_TASK(converse, {
    stage on;
    wf_status status;
}) {
    WF_TRY(stage_open(&self->on));
    WF_AWAIT(self->status, wf_race(NULL, wf_call(read_streamed, .on = &self->on),
                                   wf_call(redirect_and_answer, .on = &self->on)));
    if (self->status == WF_RESET || self->status == WF_TRUNCATED) WF_RETURN(WF_NO_MEMORY);
    WF_RETURN(self->status);
}
WF_END;

static void test_a_lack_of_memory_is_an_error_that_leaks_nothing(void **state) {
    (void)state;
    SWEEP_ALLOCATIONS(1, converse);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_connection_is_reused_until_it_has_been_idle_too_long),
        cmocka_unit_test(test_calls_past_the_bound_wait_for_a_connection),
        cmocka_unit_test(test_a_get_that_meets_a_stale_connection_is_retried_on_a_new_one),
        cmocka_unit_test(test_a_post_that_was_sent_is_never_sent_again),
        cmocka_unit_test(test_a_get_is_not_retried_on_a_new_connection_or_after_an_answer_began),
        cmocka_unit_test(test_a_408_to_an_idle_connection_is_not_taken_for_an_answer),
        cmocka_unit_test(test_a_close_that_follows_a_long_body_is_noticed_before_the_next_call),
        cmocka_unit_test(test_a_cancelled_call_gives_up_its_connection_and_its_place),
        cmocka_unit_test(test_closing_a_client_ends_its_idle_connections_but_no_response),
        cmocka_unit_test(test_connections_to_the_least_recent_origins_are_closed),
        cmocka_unit_test(test_as_many_origins_are_kept_as_the_option_says),
        cmocka_unit_test(test_one_client_serves_every_worker),
        cmocka_unit_test(test_a_lack_of_memory_is_an_error_that_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
