/* A handler that waits for work, and takes none for a client that has gone. */
#include <weft/http.h>

#include "stage.h"

WF_TASK(take, {
    wf_request *request;
    int job, winner;
}) {
    WF_TRY(wf_race(&self->winner, wf_client_left(self->request),
                   wf_channel_receive(*(wf_channel *)wf_app_state(self->request), &self->job)));
    WF_RETURN(wf_replyf(self->request, 200, "<job %d>", self->job));
}
WF_END;

#define POLL "POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nme"

typedef struct queue {
    stage stage;
    wf_channel jobs;
    wf_address address;
} queue;

/* Leaves its caller a server, and as the stage's peer a client that is connected to it. */
WF_TASK(open_queue, { queue *queue; }) {
    WF_TRY(stage_open(&self->queue->stage));
    WF_TRY(wf_channel_open(&(wf_channel_options){.item_size = sizeof(int), .capacity = 4},
                           &self->queue->jobs));
    wf_spawn_in(wf_service(), wf_http_serve(self->queue->stage.listener,
                                            WF_ROUTES(WF_ROUTE("POST /", WF_TASK_HANDLER(take))),
                                            &(wf_http_options){.state = &self->queue->jobs}));

    WF_TRY(wf_listener_address(self->queue->stage.listener, &self->queue->address));
    WF_TRY(wf_connect_to(&self->queue->address, NULL, &self->queue->stage.peer));
    wf_give_back_all();
}
WF_END;

/* A virtual second is enough for all that is under way to arrive. */
WF_TASK(offer, {
    queue *queue;
    int job;
}) {
    WF_TRY(wf_sleep(WF_SECONDS(1)));
    WF_TRY(wf_channel_send(self->queue->jobs, &self->job));
    WF_TRY(wf_sleep(WF_SECONDS(1)));
}
WF_END;

WF_TASK(a_client_that_closed_takes_nothing, { queue queue; }) {
    WF_TRY(wf_call(open_queue, .queue = &self->queue));
    STAGE_SAY(&self->queue.stage, POLL);
    wf_close(self->queue.stage.peer);

    WF_TRY(wf_connect_to(&self->queue.address, NULL, &self->queue.stage.peer));
    STAGE_SAY(&self->queue.stage, POLL "\r\n");
    wf_close(self->queue.stage.peer);

    WF_TRY(wf_call(offer, .queue = &self->queue, .job = 1));
    EXPECT_EQUAL(wf_channel_length(self->queue.jobs), 1);
}
WF_END;
SIMULATED_TEST(a_client_that_closed_takes_nothing)

WF_TASK(a_client_that_stays_is_answered_in_order, {
    queue queue;
    wf_bytes head;
}) {
    WF_TRY(wf_call(open_queue, .queue = &self->queue));
    STAGE_SAY(&self->queue.stage, POLL);
    WF_TRY(wf_sleep(WF_SECONDS(1)));
    STAGE_SAY(&self->queue.stage, POLL POLL);

    WF_TRY(wf_call(offer, .queue = &self->queue, .job = 1));
    WF_TRY(wf_call(offer, .queue = &self->queue, .job = 2));
    WF_TRY(wf_call(offer, .queue = &self->queue, .job = 3));
    WF_TRY(wf_read_until(self->queue.stage.peer, wf_string("<job 3>"), 4096, &self->head));
    EXPECT(strstr(self->head.data, "<job 1>") < strstr(self->head.data, "<job 2>"));
    EXPECT_CONTAINS(self->head.data, "<job 1>");
}
WF_END;
SIMULATED_TEST(a_client_that_stays_is_answered_in_order)

WF_TASK(an_http2_client_that_gave_up_takes_nothing, {
    queue queue;
    wf_client client;
    wf_response *response;
}) {
    WF_TRY(wf_call(open_queue, .queue = &self->queue));
    WF_TRY(wf_client_open(&(wf_client_options){.versions = WF_CLIENT_HTTP2_ONLY}, &self->client));
    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_SECONDS(1), wf_http_post(self->client, self->queue.stage.url, NULL,
                                                        wf_string("me"), &self->response)));

    WF_TRY(wf_call(offer, .queue = &self->queue, .job = 1));
    WF_TRY(wf_http_post(self->client, self->queue.stage.url, NULL, wf_string(""), &self->response));
    EXPECT_TEXT(wf_text(self->response), "<job 1>");
}
WF_END;
SIMULATED_TEST(an_http2_client_that_gave_up_takes_nothing)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_client_that_closed_takes_nothing),
        cmocka_unit_test(test_a_client_that_stays_is_answered_in_order),
        cmocka_unit_test(test_an_http2_client_that_gave_up_takes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
