/* Long replies to a client that reads slowly, or not at all. */
#include <weft/http.h>

#include "harness.h"

enum {
    BODY_BYTES = 2 * 1024 * 1024,

    /* What a link of 48 kbit/s carries in a second. */
    SIP_BYTES = 6000
};

static const char zeros[BODY_BYTES];

static wf_status whole(wf_request *request) {
    return wf_reply_borrowed(request, 200, (wf_bytes){zeros, sizeof zeros}, NULL, NULL);
}

WF_TASK(impatient, {
    wf_request *request;
    wf_stream body;
}) {
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));
    WF_TRY(wf_stream_set_stall_timeout(self->body, WF_SECONDS(1)));
    WF_TRY(wf_write_borrowed(self->body, (wf_bytes){zeros, sizeof zeros}, NULL, NULL));
}
WF_END;

static const wf_route routes[] = {
    WF_ROUTE("GET /", whole),
    WF_ROUTE("GET /impatient", WF_TASK_HANDLER(impatient)),
    {0},
};

/* Gives its caller a client of a new server. A kernel buffers little for a slow link. */
WF_TASK(open_site, {
    wf_stream *client;
    wf_listener listener;
    wf_address address;
}) {
    static const wf_socket_options slow_link = {.send_buffer_bytes = 16 * 1024};
    WF_TRY(wf_listen("127.0.0.1:0", &slow_link, &self->listener));
    wf_spawn_in(wf_service(), wf_http_serve(self->listener, routes, NULL));

    WF_TRY(wf_listener_address(self->listener, &self->address));
    WF_TRY(wf_connect_to(&self->address, NULL, self->client));
    wf_give_back_all();
}
WF_END;

/* A client's preface, windows of 16 MiB as a browser has them, and a GET of the root. */
static const char http2_request[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
                                    "\0\0\6\4\0\0\0\0\0\0\4\1\0\0\0"
                                    "\0\0\4\10\0\0\0\0\0\1\0\0\0"
                                    "\0\0\6\1\5\0\0\0\1\202\206\204\1\1h";

WF_TASK(an_http2_client_on_a_slow_link_gets_the_whole_reply, {
    wf_stream client;
    wf_bytes sip;
    size_t total;
}) {
    WF_TRY(wf_call(open_site, .client = &self->client));
    WF_TRY(wf_write(self->client, (wf_bytes){http2_request, sizeof http2_request - 1}));

    for (; self->total + SIP_BYTES < BODY_BYTES; self->total += SIP_BYTES) {
        WF_TRY(wf_sleep(WF_SECONDS(1)));
        WF_TRY(wf_within(WF_SECONDS(1), wf_read_exactly(self->client, SIP_BYTES, &self->sip)));
    }
}
WF_END;
SIMULATED_TEST(an_http2_client_on_a_slow_link_gets_the_whole_reply)

WF_TASK(an_http2_client_that_reads_nothing_is_cut_off, { wf_stream client; }) {
    WF_TRY(wf_call(open_site, .client = &self->client));
    WF_TRY(wf_write(self->client, (wf_bytes){http2_request, sizeof http2_request - 1}));

    WF_TRY(wf_sleep(WF_SECONDS(35)));
    EXPECT_RESULT(WF_RESET, wf_drop_input(self->client, BODY_BYTES));
}
WF_END;
SIMULATED_TEST(an_http2_client_that_reads_nothing_is_cut_off)

WF_TASK(a_body_that_times_out_after_its_handler_ends_the_reply, { wf_stream client; }) {
    WF_TRY(wf_call(open_site, .client = &self->client));
    WF_TRY(wf_write(self->client, wf_string("GET /impatient HTTP/1.1\r\nHost: h\r\n\r\n")));

    WF_TRY(wf_sleep(WF_SECONDS(5)));
    EXPECT_RESULT(WF_RESET, wf_within(WF_SECONDS(600), wf_drop_input(self->client, BODY_BYTES)));
}
WF_END;
SIMULATED_TEST(a_body_that_times_out_after_its_handler_ends_the_reply)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_http2_client_on_a_slow_link_gets_the_whole_reply),
        cmocka_unit_test(test_an_http2_client_that_reads_nothing_is_cut_off),
        cmocka_unit_test(test_a_body_that_times_out_after_its_handler_ends_the_reply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
