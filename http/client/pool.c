/* Keeps the origins that a worker has used of late, and finds a connection for a transfer. */
#include "client/pool.h"

#include <weft/memory.h>

#include "client/dial.h"
#include "client/h1_transfer.h"
#include "message/syntax.h"

/* So that a client that visits many servers does not keep connections to them all. */
enum {
    MAX_UNUSED_ORIGINS = 100
};

/* ---- Origins ---- */

static void free_if_done(wf_origin *origin) {
    if (origin->users > 0 || wf_link_is_listed(&origin->link)) return;

    wf_free(origin, sizeof *origin + origin->host.size + 1);
}

static void close_origin(wf_origin *origin) {
    wf_list_remove(&origin->link);
    origin->branch->origin_count--;
    wf_close(origin->exclusive);

    for (wf_link *link; (link = wf_list_pop(&origin->shared));) {
        wf_shared_connection *connection = WF_CONTAINER_OF(link, wf_shared_connection, link);
        connection->retire(connection);
    }
    free_if_done(origin);
}

void wf_origins_close(wf_client_branch *branch) {
    WF_LIST_EACH (link, &branch->origins)
        close_origin(WF_CONTAINER_OF(link, wf_origin, link));
}

static void close_oldest_unused(wf_client_branch *branch) {
    WF_LIST_EACH (link, &branch->origins) {
        if (branch->origin_count <= MAX_UNUSED_ORIGINS) return;

        wf_origin *origin = WF_CONTAINER_OF(link, wf_origin, link);
        if (origin->users == 0) close_origin(origin);
    }
}

/* Whatever comes over an idle connection, be it the end or a 408, says that it is over. */
static bool is_silent(void *context, wf_resource item) {
    (void)context;
    wf_bytes data;
    return wf_stream_peek((wf_stream){item.handle}, &data) == WF_WOULD_BLOCK;
}

static wf_origin *open_origin(wf_client_branch *branch, const wf_url *url) {
    wf_pool pool;
    const wf_pool_options options = {.capacity = branch->options.max_connections,
                                     .idle_limit = branch->options.idle_timeout,
                                     .is_usable = is_silent};
    if (wf_pool_open(&options, &pool) != WF_OK) return NULL;

    wf_origin *origin = wf_alloc(sizeof *origin + url->host.size + 1);
    if (!origin) {
        wf_close(pool);
        return NULL;
    }

    *origin = (wf_origin){.branch = branch,
                          .exclusive = {wf_resource_detach(pool.handle)},
                          .secure = url->secure,
                          .port = url->port,
                          .host = {origin->host_text, url->host.size}};
    wf_list_init(&origin->shared);
    memcpy(origin->host_text, url->host.data, url->host.size);
    origin->host_text[url->host.size] = '\0';

    branch->origin_count++;
    close_oldest_unused(branch);
    return origin;
}

static wf_origin *find_origin(const wf_client_branch *branch, const wf_url *url) {
    for (wf_link *link = branch->origins.previous; link != &branch->origins;
         link = link->previous) {
        wf_origin *origin = WF_CONTAINER_OF(link, wf_origin, link);
        if (origin->port == url->port && origin->secure == url->secure &&
            wf_same_bytes(origin->host, url->host)) {
            return origin;
        }
    }
    return NULL;
}

wf_status wf_origin_acquire(wf_client_branch *branch, const wf_url *url, wf_origin **result) {
    if (!wf_client_branch_is_open(branch)) return wf_fail(WF_CLOSED, "the client is closed");

    wf_origin *origin = find_origin(branch, url);
    if (!origin) origin = open_origin(branch, url);
    if (!origin) return wf_fail(WF_NO_MEMORY, "out of memory");

    wf_list_remove(&origin->link);
    wf_list_append(&branch->origins, &origin->link);
    origin->users++;
    *result = origin;
    return WF_OK;
}

void wf_origin_release(wf_origin *origin) {
    origin->users--;
    free_if_done(origin);
}

/* ---- Connections ---- */

/* WF_WOULD_BLOCK if none has room. */
static wf_status join_shared(wf_origin *origin, wf_transfer *transfer) {
    WF_LIST_EACH (link, &origin->shared) {
        wf_shared_connection *connection = WF_CONTAINER_OF(link, wf_shared_connection, link);
        wf_status status = connection->begin(connection, transfer);
        if (status != WF_WOULD_BLOCK) return status;
    }
    return WF_WOULD_BLOCK;
}

WF_TASK(find_connection, {
    wf_origin *origin;
    wf_transfer *transfer;
    bool fresh;
    wf_loan loan;
    wf_stream connection;
}) {
    if (!self->fresh && !self->transfer->request.upgrade) {
        wf_status status = join_shared(self->origin, self->transfer);
        if (status != WF_WOULD_BLOCK) WF_RETURN(status);
    }

    WF_TRY(wf_pool_acquire(self->origin->exclusive, &self->loan));

    if (self->fresh || !wf_loan_item(self->loan).node) {
        wf_resource_abort(wf_loan_item(self->loan));
        WF_TRY(wf_dial_origin(self->origin, "http/1.1", &self->connection));
        WF_TRY(wf_loan_fill(self->loan, self->connection));
    }
    WF_RETURN(wf_h1_transfer_begin(self->transfer, self->loan));
}
WF_END;

wf_op wf_origin_begin(wf_origin *origin, wf_transfer *transfer, bool fresh) {
    if (transfer->options->versions == WF_CLIENT_HTTP2_ONLY && !transfer->request.upgrade) {
        return wf_always(wf_fail(WF_UNSUPPORTED, "this client does not speak HTTP/2"));
    }
    return wf_call(find_connection, .origin = origin, .transfer = transfer, .fresh = fresh);
}
