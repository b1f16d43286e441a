/* A client's HTTP/2 connection, which a task of the worker's service scope runs. */
#ifndef WF_CLIENT_H2_CONNECTION_H
#define WF_CLIENT_H2_CONNECTION_H

#include "client/pool.h"
#include "h2/pump.h"

/* It lasts until its task has ended and its transfers have been released. */
typedef struct wf_h2_connection {
    wf_shared_connection shared;
    wf_origin *origin; /* NULL once it takes no new transfers */
    wf_client_options options;
    size_t references;

    size_t reserved; /* transfers that have begun, but have no stream yet */
    bool has_answered;

    /* When it was sent a PING to see whether it still works, and how much it had received then. */
    wf_time doubted_at;
    uint64_t received_when_doubted;

    wf_h2_pump pump;
} wf_h2_connection;

/* Takes `stream`, and `place`, which is an empty loan of the origin's pool. Lists the connection in
 * the origin, and begins `first` on it. */
wf_status wf_h2_connection_start(wf_origin *origin, wf_loan place, wf_stream stream,
                                 wf_transfer *first);

void wf_h2_connection_release(wf_h2_connection *connection);

/* A request was given up with no word from the server since it was sent. A path that drops packets
 * reports nothing, and new requests would keep such a connection from ever being idle. */
void wf_h2_connection_doubt(wf_h2_connection *connection);

#endif
