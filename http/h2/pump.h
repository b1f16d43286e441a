/* Joins an HTTP/2 session to its connection, and lets tasks wait for it and for its streams. */
#ifndef WF_H2_PUMP_H
#define WF_H2_PUMP_H

#include <weft/stream.h>

#include "h2/stream.h"

typedef struct wf_h2_pump {
    wf_h2_session session;
    wf_stream connection;
    uint64_t bytes_received;
    size_t burst_size; /* queued by the latest wf_h2_pump_out() */
    bool peer_has_finished;
} wf_h2_pump;

/* Opens the session, as wf_h2_open() does. */
wf_status wf_h2_pump_open(wf_h2_pump *pump, wf_stream connection, bool is_server,
                          wf_h2_limits limits);

/* Closes a session that is over. Unless this succeeds, the connection is to be aborted. */
wf_status wf_h2_pump_close(wf_h2_pump *pump);

/* Gives the session one run of the connection's input, if there is any. */
void wf_h2_pump_in(wf_h2_pump *pump);

/* Queues frames on the connection if it has room. They leave together when the batch ends. */
void wf_h2_pump_out(wf_h2_pump *pump);

/* Ready when either of those has work, or the session has been stirred since the second. */
WF_MUST_USE wf_op wf_h2_await_work(wf_h2_pump *pump);

/* The waits on a stream take the place where its owner keeps it. So another task may release it
 * meanwhile, if it sets that to NULL.
 *
 * These two are ready when the head has arrived, and when wf_h2_read() would not block; or else
 * once the stream has failed. */
WF_MUST_USE wf_op wf_h2_await_head(wf_h2_stream *const *place);
WF_MUST_USE wf_op wf_h2_await_input(wf_h2_stream *const *place);

/* These two fail once the stream has. The first is ready while there is room for more body. */
WF_MUST_USE wf_op wf_h2_await_room(wf_h2_stream *const *place);
WF_MUST_USE wf_op wf_h2_await_failure(wf_h2_stream *const *place);

/* Whether wf_h2_await_room() would not wait. */
bool wf_h2_has_room(wf_h2_stream *const *place);

#endif
