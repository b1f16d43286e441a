/* Joins an HTTP/2 session to its connection, and lets tasks wait for the session and its streams.
 *
 *     do {
 *         wf_h2_pump_in(pump);
 *         ...
 *         wf_h2_pump_out(pump);
 *     } while (!wf_h2_is_over(&pump->session) && AWAIT wf_h2_await_work(pump));
 */
#ifndef WF_H2_PUMP_H
#define WF_H2_PUMP_H

#include <weft/stream.h>

#include "h2/stream.h"

typedef struct wf_h2_pump {
    wf_h2_session session;
    wf_stream connection;
    bool peer_has_finished;
} wf_h2_pump;

/* Opens the session, which the running task closes when it ends. */
wf_status wf_h2_pump_open(wf_h2_pump *pump, wf_stream connection, bool is_server,
                          wf_h2_limits limits);

/* Gives the session one run of the connection's input, if there is any. */
void wf_h2_pump_in(wf_h2_pump *pump);

/* Queues frames on the connection while it has room. They leave together when the batch ends. */
void wf_h2_pump_out(wf_h2_pump *pump);

/* Ready when either of those has work, or the session has been stirred since the second. */
WF_MUST_USE wf_op wf_h2_await_work(wf_h2_pump *pump);

/* These fail once the stream has, unless what they wait for came first. They are ready: when its
 * head has arrived; when wf_h2_read() would not block; when it has room for more; and never. */
WF_MUST_USE wf_op wf_h2_await_head(wf_h2_stream *stream);
WF_MUST_USE wf_op wf_h2_await_input(wf_h2_stream *stream);
WF_MUST_USE wf_op wf_h2_await_room(wf_h2_stream *stream);
WF_MUST_USE wf_op wf_h2_await_failure(wf_h2_stream *stream);

#endif
