/* The connections from one worker to each origin: a scheme, a host and a port. */
#ifndef WF_CLIENT_POOL_H
#define WF_CLIENT_POOL_H

#include <weft/pool.h>

#include "client/client.h"
#include "client/transfer.h"
#include "client/url.h"

typedef struct wf_origin {
    /* Both are in its branch until it is closed. */
    wf_table_entry entry;
    wf_link link;

    wf_client_branch *branch;
    size_t users;

    /* Connections that carry one transfer at a time. Each item is a stream. */
    wf_pool exclusive;

    /* Of wf_shared_connection. They are tried first. */
    wf_link shared;

    /* While a connection is being made that may turn out to be shared, other calls wait for it.
     * Not if the latest attempt failed, or came to HTTP/1.1: they would wait one by one. */
    size_t dialling;
    bool dials_apart;

    /* Woken when such an attempt ends, and when a shared connection has room or leaves. */
    wf_link waiters;

    bool secure;
    uint16_t port;
    wf_bytes host; /* with a zero after it */
    char text[];   /* the host, and then the entry's key */
} wf_origin;

static inline bool wf_origin_is_open(const wf_origin *origin) {
    return wf_link_is_listed(&origin->link);
}

/* Gives a reference to the origin of `url`. Hold one to the branch for as long. */
wf_status wf_origin_acquire(wf_client_branch *branch, const wf_url *url, wf_origin **origin);
void wf_origin_release(wf_origin *origin);

/* Closes the idle connections of every origin, and the others as they become idle. */
void wf_origins_close(wf_client_branch *branch);

/* Begins `transfer` on an idle HTTP/1.1 connection. WF_WOULD_BLOCK if there is none, or if the
 * transfer might share one. */
wf_status wf_origin_begin_on_idle(wf_origin *origin, wf_transfer *transfer);

/* Finds or makes a connection, and begins `transfer` on it. With `fresh`, the connection is one
 * that was not open before. */
WF_MUST_USE wf_op wf_origin_begin(wf_origin *origin, wf_transfer *transfer, bool fresh);

#endif
