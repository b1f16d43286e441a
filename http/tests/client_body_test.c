/* The client's messages: their framing, bodies both ways, upgrades, limits and deadlines. */
#include "stage.h"
#include "streams.h"

#define CHUNKED_HEAD "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

static char large[16 * 1024 * 1024];

/* ---- Framing ---- */

WF_TASK(the_method_and_the_status_decide_whether_there_is_a_body, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.method = "HEAD"});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, "HTTP/1.1 200 OK\r\nContent-Length: 70000000\r\n\r\n");
    WF_TRY(self->on.call);
    EXPECT_EQUAL(wf_response_length(self->on.response), 70000000);

    stage_send(&self->on, (wf_client_request){0});
    STAGE_ANSWER(&self->on, "HTTP/1.1 304 Not Modified\r\nContent-Length: 70\r\n\r\n");
    WF_TRY(self->on.call);

    stage_send(&self->on, (wf_client_request){0});
    STAGE_ANSWER(&self->on,
                 "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
                 "HTTP/1.1 426 Upgrade Required\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n"
                 "Content-Length: 2\r\n\r\nno");
    WF_TRY(self->on.call);
    EXPECT_EQUAL(wf_response_status(self->on.response), 426);
    EXPECT_TEXT(wf_text(self->on.response), "no");
}
WF_END;
SIMULATED_TEST(the_method_and_the_status_decide_whether_there_is_a_body)

static wf_fields checksum(void *context) {
    (void)context;
    static const wf_field field = {{"Sum", 3}, {"7", 1}};
    return (wf_fields){&field, 1};
}

WF_TASK(an_empty_write_does_not_end_an_upload_and_trailers_go_both_ways, {
    stage on;
    wf_stream inlet, outlet;
}) {
    WF_TRY(stage_open(&self->on));
    WF_TRY(wf_stream_pair(&self->inlet, &self->outlet));
    stage_send(&self->on, (wf_client_request){.body_stream = self->outlet, .trailers = checksum});
    STAGE_ACCEPT(&self->on);
    STAGE_HEAR(&self->on);
    EXPECT_CONTAINS(self->on.heard.data, "Transfer-Encoding: chunked");

    WF_TRY(wf_write(self->inlet, wf_string("x")));
    WF_TRY(wf_write(self->inlet, wf_string("")));
    WF_TRY(wf_sleep(WF_SECONDS(1)));
    WF_TRY(wf_write(self->inlet, wf_string("y")));
    WF_TRY(wf_half_close(self->inlet));

    STAGE_ANSWER(&self->on, CHUNKED_HEAD "2\r\nok\r\n0\r\nSum: 8\r\n\r\n");
    EXPECT_TEXT(self->on.heard.data, "1\r\nx\r\n1\r\ny\r\n0\r\nSum: 7");
    WF_TRY(self->on.call);
    EXPECT_TEXT(wf_fields_get(wf_response_trailers(self->on.response), "sum"), "8");
}
WF_END;
SIMULATED_TEST(an_empty_write_does_not_end_an_upload_and_trailers_go_both_ways)

WF_TASK(bad_requests_are_refused_before_anything_is_sent, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.headers = WF_HEADERS({"A", "b\r\nC: d"})});
    EXPECT_CALL_FAILS(&self->on, WF_INVALID, "CR, LF");
    stage_send(&self->on, (wf_client_request){.method = "GET / HTTP/1.1\r\n"});
    EXPECT_CALL_FAILS(&self->on, WF_INVALID, "method");
    stage_send(&self->on, (wf_client_request){.target = "/a b"});
    EXPECT_CALL_FAILS(&self->on, WF_INVALID, "target");
    stage_send(&self->on, (wf_client_request){.url = "http://me:secret@127.0.0.1:x/"});
    EXPECT_CALL_FAILS(&self->on, WF_INVALID, "request a URL: the URL's port");
    EXPECT_NO_CONNECTION(&self->on);

    EXPECT_EQUAL(wf_client_open(&(wf_client_options){.timeout = -1}, &self->on.client), WF_INVALID);
}
WF_END;
SIMULATED_TEST(bad_requests_are_refused_before_anything_is_sent)

WF_TASK(an_upgrade_hands_over_the_connection_with_what_followed_the_head, {
    stage on;
    wf_stream connection;
}) {
    self->on.options.max_connections = 1;
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.upgrade = "chat"});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: chat\r\n\r\nhi\n");
    EXPECT_CONTAINS(self->on.heard.data, "Connection: Upgrade\r\nUpgrade: chat");
    WF_TRY(self->on.call);

    WF_TRY(wf_response_upgrade(self->on.response, &self->connection));
    wf_response_close(self->on.response);
    WF_TRY(wf_read_line(self->connection, 10, &self->on.heard));
    EXPECT_TEXT(self->on.heard.data, "hi");

    stage_send(&self->on, (wf_client_request){0});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: chat\r\n\r\n");
    EXPECT_CALL_FAILS(&self->on, WF_PROTOCOL, "unasked");
}
WF_END;
SIMULATED_TEST(an_upgrade_hands_over_the_connection_with_what_followed_the_head)

/* ---- Uploads ---- */

WF_TASK(a_refusal_during_an_upload_is_the_response, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.body = {large, sizeof large}});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, "HTTP/1.1 403 Forbidden\r\nContent-Length: 2\r\n\r\nno");

    WF_TRY(wf_within(WF_SECONDS(1), self->on.call));
    EXPECT_EQUAL(wf_response_status(self->on.response), 403);
    STAGE_WARM_UP(&self->on);
}
WF_END;
SIMULATED_TEST(a_refusal_during_an_upload_is_the_response)

WF_TASK(an_upload_that_is_accepted_early_is_still_sent_whole, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.body = {large, 2000000}});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(wf_sleep(WF_SECONDS(1)));

    WF_TRY(wf_read_exactly(self->on.peer, 2000000, &self->on.heard));
    WF_TRY(self->on.call);
}
WF_END;
SIMULATED_TEST(an_upload_that_is_accepted_early_is_still_sent_whole)

WF_TASK(the_end_of_an_upload_outlasts_its_response, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    memset(large, 'x', 200000);
    stage_send(&self->on, (wf_client_request){.body = {large, 200000}});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(self->on.call);
    wf_response_close(self->on.response);

    /* This would be given the body's memory, if that were free. */
    memset(large, 'y', 200000);
    stage_send(&self->on,
               (wf_client_request){.url = "http://127.0.0.1:1", .body = {large, 200000}});
    EXPECT_RESULT(WF_REFUSED, self->on.call);

    WF_TRY(wf_read_exactly(self->on.peer, 200000, &self->on.heard));
    EXPECT(!memchr(self->on.heard.data, 'y', 200000));
}
WF_END;
SIMULATED_TEST(the_end_of_an_upload_outlasts_its_response)

WF_TASK(a_source_that_ends_early_or_fails_cuts_the_request, {
    stage on;
    wf_stream inlet, outlet;
}) {
    WF_TRY(stage_open(&self->on));
    WF_TRY(wf_stream_pair(&self->inlet, &self->outlet));
    WF_TRY(wf_write(self->inlet, wf_string("abc")));
    WF_TRY(wf_half_close(self->inlet));
    stage_send(&self->on, (wf_client_request){.body_stream = self->outlet, .body_length = 5});
    STAGE_ACCEPT(&self->on);
    EXPECT_CALL_FAILS(&self->on, WF_TRUNCATED, "ended after 3 of 5 bytes");

    WF_TRY(wf_stream_pair(&self->inlet, &self->outlet));
    stage_send(&self->on, (wf_client_request){.body_stream = self->outlet});
    STAGE_ACCEPT(&self->on);
    STAGE_HEAR(&self->on);
    wf_abort(self->inlet);
    EXPECT_RESULT(WF_RESET, self->on.call);
    EXPECT_RESULT(WF_RESET, wf_read(self->on.peer, &self->on.heard));
}
WF_END;
SIMULATED_TEST(a_source_that_ends_early_or_fails_cuts_the_request)

/* ---- Limits and deadlines ---- */

WF_TASK(a_body_over_the_limit_is_refused_unless_it_is_streamed, {
    stage on;
    wf_stream body;
}) {
    self->on.options.max_body_size = 4;
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){0});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n");
    EXPECT_CALL_FAILS(&self->on, WF_TOO_LARGE, "limit of 4 bytes");

    stage_send(&self->on, (wf_client_request){0});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, CHUNKED_HEAD "3\r\nabc\r\n2\r\nde\r\n");
    EXPECT_CALL_FAILS(&self->on, WF_TOO_LARGE, "limit of 4 bytes");

    stage_send(&self->on, (wf_client_request){.streams_response = true});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nabcde");
    WF_TRY(self->on.call);
    WF_TRY(wf_response_stream(self->on.response, &self->body));
    WF_TRY(wf_read_line(self->body, 10, &self->on.heard));
    EXPECT_TEXT(self->on.heard.data, "abcde");
}
WF_END;
SIMULATED_TEST(a_body_over_the_limit_is_refused_unless_it_is_streamed)

WF_TASK(a_call_and_a_connection_have_deadlines_by_default, {
    stage on;
    wf_time start;
}) {
    WF_TRY(stage_open(&self->on));
    self->start = wf_now();
    stage_send(&self->on, (wf_client_request){.target = "/slow?secret"});
    EXPECT_CALL_FAILS(&self->on, WF_TIMED_OUT,
                      "/slow: timed out after 60 s, waiting for the response");
    EXPECT_ELAPSED(self->start, 60);

    WF_TRY(wf_simulate_partition("main", "far.test"));
    self->start = wf_now();
    stage_send(&self->on, (wf_client_request){.url = "http://far.test"});
    EXPECT_CALL_FAILS(&self->on, WF_TIMED_OUT, "GET http://far.test/: connecting timed out");
    EXPECT_ELAPSED(self->start, 10);
}
WF_END;
SIMULATED_TEST(a_call_and_a_connection_have_deadlines_by_default)

WF_TASK(a_streamed_body_may_be_slow_and_so_may_its_reader_but_it_must_not_stall, {
    stage on;
    wf_stream body;
    wf_time start;
    int i;
}) {
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){.streams_response = true});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, CHUNKED_HEAD);
    WF_TRY(self->on.call);
    WF_TRY(wf_response_stream(self->on.response, &self->body));

    for (; self->i < 5; self->i++) {
        EXPECT_RESULT(WF_TIMED_OUT,
                      wf_within(WF_SECONDS(25), wf_read(self->body, &self->on.heard)));
        STAGE_SAY(&self->on, "1\r\nx\r\n");
        WF_TRY(wf_read_exactly(self->body, 1, &self->on.heard));
        WF_TRY(wf_sleep(WF_SECONDS(100)));
    }

    self->start = wf_now();
    EXPECT_RESULT(WF_TIMED_OUT, wf_read(self->body, &self->on.heard));
    EXPECT_CONTAINS(wf_message(WF_TIMED_OUT), "the body stalled");
    EXPECT_ELAPSED(self->start, 30);
}
WF_END;
SIMULATED_TEST(a_streamed_body_may_be_slow_and_so_may_its_reader_but_it_must_not_stall)

WF_TASK(an_upload_that_moves_outlasts_the_deadline, {
    stage on;
    wf_stream inlet, outlet;
    int i;
}) {
    WF_TRY(stage_open(&self->on));
    WF_TRY(wf_stream_pair(&self->inlet, &self->outlet));
    stage_send(&self->on, (wf_client_request){.body_stream = self->outlet, .body_length = 5});
    STAGE_ACCEPT(&self->on);

    for (; self->i < 5; self->i++) {
        WF_TRY(wf_sleep(WF_SECONDS(50)));
        WF_TRY(wf_write(self->inlet, wf_string("x")));
    }
    WF_TRY(wf_sleep(WF_SECONDS(50)));
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(self->on.call);
}
WF_END;
SIMULATED_TEST(an_upload_that_moves_outlasts_the_deadline)

WF_TASK(get_for_the_caller, { stage *on; }) {
    WF_TRY(wf_http_get(self->on->client, self->on->url, &self->on->response));
    wf_give_back(wf_response_resource(self->on->response));
}
WF_END;

WF_TASK(a_response_that_is_given_back_outlasts_the_task_that_awaited_it, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    self->on.call = wf_start(wf_call(get_for_the_caller, .on = &self->on));
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, OK_REPLY);
    WF_TRY(self->on.call);

    size_t resources = wf_statistics().live.resources;
    EXPECT_TEXT(wf_text(self->on.response), "ok");
    wf_response_close(self->on.response);
    EXPECT(wf_statistics().live.resources < resources);
}
WF_END;
SIMULATED_TEST(a_response_that_is_given_back_outlasts_the_task_that_awaited_it)

/* ---- Long bodies, on real sockets, which can receive them in place ---- */

#define LONG_HEAD "HTTP/1.1 200 OK\r\nContent-Length: 3000000\r\n\r\n"

static bool has_numbered_body(const wf_response *response, size_t size) {
    wf_bytes body = wf_response_body(response);
    bool is_right = body.size == size && body.data[size] == '\0';

    for (size_t position = 0; is_right && position < size; position += 1000)
        is_right = is_numbered((wf_bytes){body.data + position, 1000}, position);
    return is_right;
}

WF_TASK(long_bodies_come_whole_on_one_connection_or_say_that_they_were_cut, {
    stage on;
    int round;
}) {
    WF_TRY(stage_open(&self->on));
    STAGE_WARM_UP(&self->on);

    for (; self->round < 3; self->round++) {
        stage_send(&self->on, (wf_client_request){0});
        STAGE_ANSWER(&self->on, LONG_HEAD);
        WF_TRY(write_numbered(self->on.peer, 3000000));
        WF_TRY(self->on.call);
        EXPECT(has_numbered_body(self->on.response, 3000000));
    }

    stage_send(&self->on, (wf_client_request){0});
    STAGE_ANSWER(&self->on, LONG_HEAD);
    WF_TRY(write_numbered(self->on.peer, 2000000));
    WF_TRY(wf_half_close(self->on.peer));
    EXPECT_CALL_FAILS(&self->on, WF_TRUNCATED, "within the body");
}
WF_END;
TASK_TEST(long_bodies_come_whole_on_one_connection_or_say_that_they_were_cut, 0)

WF_TASK(what_follows_a_long_body_is_no_part_of_it, { stage on; }) {
    WF_TRY(stage_open(&self->on));
    stage_send(&self->on, (wf_client_request){0});
    STAGE_ACCEPT(&self->on);
    STAGE_ANSWER(&self->on, LONG_HEAD);
    WF_TRY(write_numbered(self->on.peer, 3000100));

    WF_TRY(self->on.call);
    EXPECT(has_numbered_body(self->on.response, 3000000));
    wf_abort(self->on.peer);
}
WF_END;
TASK_TEST(what_follows_a_long_body_is_no_part_of_it, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_method_and_the_status_decide_whether_there_is_a_body),
        cmocka_unit_test(test_an_empty_write_does_not_end_an_upload_and_trailers_go_both_ways),
        cmocka_unit_test(test_bad_requests_are_refused_before_anything_is_sent),
        cmocka_unit_test(test_an_upgrade_hands_over_the_connection_with_what_followed_the_head),
        cmocka_unit_test(test_a_refusal_during_an_upload_is_the_response),
        cmocka_unit_test(test_an_upload_that_is_accepted_early_is_still_sent_whole),
        cmocka_unit_test(test_the_end_of_an_upload_outlasts_its_response),
        cmocka_unit_test(test_a_source_that_ends_early_or_fails_cuts_the_request),
        cmocka_unit_test(test_a_body_over_the_limit_is_refused_unless_it_is_streamed),
        cmocka_unit_test(test_a_call_and_a_connection_have_deadlines_by_default),
        cmocka_unit_test(
            test_a_streamed_body_may_be_slow_and_so_may_its_reader_but_it_must_not_stall),
        cmocka_unit_test(test_an_upload_that_moves_outlasts_the_deadline),
        cmocka_unit_test(test_a_response_that_is_given_back_outlasts_the_task_that_awaited_it),
        cmocka_unit_test(test_long_bodies_come_whole_on_one_connection_or_say_that_they_were_cut),
        cmocka_unit_test(test_what_follows_a_long_body_is_no_part_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
