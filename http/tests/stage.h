/* A stage for testing the client, on which the test itself plays the server, line by line. */
#ifndef WF_TESTS_STAGE_H
#define WF_TESTS_STAGE_H

#include <weft/http.h>
#include <weft/simulation.h>

#include "harness.h"

#define OK_REPLY "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

typedef struct stage {
    wf_client_options options;
    wf_client client;
    wf_listener listener;
    char url[64];

    wf_op call;
    wf_response *response;
    wf_stream peer;
    wf_bytes heard; /* the latest head, or whatever else the test read */
} stage;

/* Listens on the loopback and opens the client, both for the waiting task. */
WF_MUST_USE wf_op stage_open(stage *on);

/* Starts `call`. The URL is the stage's unless the request has one. */
void stage_send(stage *on, wf_client_request request);

/* In a task: takes the next connection as `peer`; reads a head from it; writes to it. */
#define STAGE_ACCEPT(on) WF_TRY(wf_accept((on)->listener, &(on)->peer))
#define STAGE_HEAR(on) WF_TRY(wf_read_until((on)->peer, wf_string("\r\n\r\n"), 4096, &(on)->heard))
#define STAGE_SAY(on, text) WF_TRY(wf_write((on)->peer, wf_string(text)))

#define STAGE_ANSWER(on, text) \
    STAGE_HEAR(on);            \
    STAGE_SAY(on, text)

/* Makes a GET on a new connection, which is then idle. */
#define STAGE_WARM_UP(on)                   \
    stage_send(on, (wf_client_request){0}); \
    STAGE_ACCEPT(on);                       \
    STAGE_ANSWER(on, OK_REPLY);             \
    WF_TRY((on)->call)

/* Checks that the call fails, and with a message that has `part`. */
#define EXPECT_CALL_FAILS(on, status, part) \
    EXPECT_RESULT(status, (on)->call);      \
    EXPECT_CONTAINS(wf_message(status), part)

/* In a simulation: checks that no connection is made for a second. */
#define EXPECT_NO_CONNECTION(on) \
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_SECONDS(1), wf_accept((on)->listener, &(on)->peer)))

#define EXPECT_TEXT(actual, expected)  \
    EXPECT_CONTAINS(actual, expected); \
    EXPECT_EQUAL(strlen(actual), strlen(expected))

/* Whole seconds of the virtual clock. */
#define EXPECT_ELAPSED(start, seconds) EXPECT_EQUAL((wf_now() - (start)) / WF_SECONDS(1), seconds)

#endif
