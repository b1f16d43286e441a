/* Keeps the origins that a worker has used of late, and finds a connection for a transfer. */
#include "client/pool.h"

#include <weft/memory.h>

#include "client/dial.h"
#include "client/h1_transfer.h"
#include "client/h2_connection.h"
#include "message/condition.h"
#include "message/syntax.h"

/* ---- Origins ---- */

static size_t size_of_origin(wf_bytes name, wf_bytes host) {
    return sizeof(wf_origin) + host.size + 1 + name.size;
}

static void free_if_done(wf_origin *origin) {
    if (origin->users > 0 || wf_origin_is_open(origin)) return;

    wf_free(origin, size_of_origin(origin->entry.key, origin->host));
}

static void close_origin(wf_origin *origin) {
    wf_list_remove(&origin->link);
    wf_table_remove(&origin->branch->origins, &origin->entry);
    wf_close(origin->exclusive);

    for (wf_link *link; (link = wf_list_pop(&origin->shared));) {
        wf_shared_connection *connection = WF_CONTAINER_OF(link, wf_shared_connection, link);
        connection->retire(connection);
    }
    free_if_done(origin);
}

/* The oldest first, until the branch has no more than `count` in all. */
static void close_origins(wf_client_branch *branch, wf_link *list, size_t count) {
    while (branch->origins.count > count && !wf_list_is_empty(list))
        close_origin(WF_CONTAINER_OF(list->next, wf_origin, link));
}

void wf_origins_close(wf_client_branch *branch) {
    close_origins(branch, &branch->unused_origins, 0);
    close_origins(branch, &branch->used_origins, 0);
    wf_table_clear(&branch->origins);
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
                                     .idle_timeout = branch->options.idle_timeout,
                                     .is_usable = is_silent};
    if (wf_pool_open(&options, &pool) != WF_OK) return NULL;

    wf_bytes name = wf_url_origin(url);
    wf_origin *origin = wf_alloc(size_of_origin(name, url->host));
    if (!origin) {
        wf_close(pool);
        return NULL;
    }

    *origin = (wf_origin){.branch = branch,
                          .exclusive = {wf_resource_detach(pool.handle)},
                          .secure = url->secure,
                          .port = url->port,
                          .host = {origin->text, url->host.size}};
    wf_list_init(&origin->shared);
    wf_list_init(&origin->waiters);
    memcpy(origin->text, url->host.data, url->host.size);
    origin->text[url->host.size] = '\0';

    name.data = memcpy(origin->text + url->host.size + 1, name.data, name.size);
    wf_table_insert(&branch->origins, &origin->entry, name);
    close_origins(branch, &branch->unused_origins, branch->options.max_origins);
    return origin;
}

static void move_to_end(wf_origin *origin, wf_link *list) {
    wf_list_remove(&origin->link);
    wf_list_append(list, &origin->link);
}

wf_status wf_origin_acquire(wf_client_branch *branch, const wf_url *url, wf_origin **result) {
    if (!wf_client_branch_is_open(branch)) return wf_fail(WF_CLOSED, "the client is closed");

    wf_table_entry *entry = wf_table_find(&branch->origins, wf_url_origin(url));
    wf_origin *origin = entry ? WF_CONTAINER_OF(entry, wf_origin, entry) : open_origin(branch, url);
    if (!origin) return wf_fail(WF_NO_MEMORY, "out of memory");

    if (origin->users++ == 0) move_to_end(origin, &branch->used_origins);
    *result = origin;
    return WF_OK;
}

void wf_origin_release(wf_origin *origin) {
    if (--origin->users == 0 && wf_origin_is_open(origin)) {
        move_to_end(origin, &origin->branch->unused_origins);
    }
    free_if_done(origin);
}

/* ---- Connections ---- */

typedef struct search {
    wf_origin *origin;
    wf_transfer *transfer;
    bool fresh;
    wf_time began;
} search;

static bool needs_http2(const wf_transfer *transfer) {
    return transfer->options->versions == WF_CLIENT_HTTP2_ONLY && !transfer->request.upgrade;
}

static bool may_share(const wf_transfer *transfer) {
    bool negotiates =
        transfer->options->versions == WF_CLIENT_NEGOTIATES && !transfer->request.upgrade;
    return needs_http2(transfer) || (negotiates && transfer->request.secure);
}

/* WF_PENDING if none has room. */
static wf_status join_shared(const void *subject) {
    const search *wanted = subject;

    WF_LIST_EACH (link, &wanted->origin->shared) {
        wf_shared_connection *connection = WF_CONTAINER_OF(link, wf_shared_connection, link);
        if (wanted->fresh && connection->opened < wanted->began) continue;

        wf_status status = connection->begin(connection, wanted->transfer);
        if (status != WF_WOULD_BLOCK) return status;
    }
    return WF_PENDING;
}

/* WF_WOULD_BLOCK if none has room, and none is worth waiting for. */
static wf_status join_shared_soon(const void *subject) {
    const wf_origin *origin = ((const search *)subject)->origin;
    wf_status status = join_shared(subject);
    if (status != WF_PENDING) return status;

    return origin->dialling > 0 && !origin->dials_apart ? WF_PENDING : WF_WOULD_BLOCK;
}

static void end_dialling(void *pointer) {
    wf_origin *origin = pointer;
    origin->dialling--;
    wf_waiters_wake(&origin->waiters);
}

static const char *protocols_for(const wf_transfer *transfer) {
    if (needs_http2(transfer)) return "h2";
    return may_share(transfer) ? "h2,http/1.1" : "http/1.1";
}

static bool speaks_http2(const wf_transfer *transfer, wf_stream connection) {
    wf_tls_info tls;
    if (!wf_tls_describe(connection, &tls)) return needs_http2(transfer);
    return wf_same_bytes(tls.alpn, WF_LITERAL("h2"));
}

static wf_status begin_on_new(const search *wanted, wf_loan place, wf_stream connection) {
    wf_transfer *transfer = wanted->transfer;
    bool is_shared = speaks_http2(transfer, connection);
    if (may_share(transfer)) wanted->origin->dials_apart = !is_shared;

    if (is_shared) return wf_h2_connection_start(wanted->origin, place, connection, transfer);
    if (needs_http2(transfer))
        return wf_fail(WF_UNSUPPORTED, "the server did not agree to speak HTTP/2");

    wf_status status = wf_loan_fill(place, connection);
    return status == WF_OK ? wf_h1_transfer_begin(transfer, place) : status;
}

/* Finds a connection, or a place for one. A shared one may come to have room during the wait. */
static wf_op await_place(search *wanted, wf_loan *loan) {
    wf_origin *origin = wanted->origin;
    if (!may_share(wanted->transfer)) return wf_pool_acquire(origin->exclusive, loan);

    return wf_first(NULL, wf_await_condition(&origin->waiters, join_shared, wanted),
                    wf_pool_acquire(origin->exclusive, loan));
}

WF_TASK(find_connection, {
    search wanted;
    wf_origin *origin;
    wf_transfer *transfer;
    wf_loan loan;
    wf_stream connection;
    wf_status status;
}) {
    if (may_share(self->transfer)) {
        WF_AWAIT(self->status,
                 wf_await_condition(&self->origin->waiters, join_shared_soon, &self->wanted));
        if (self->status != WF_WOULD_BLOCK) WF_RETURN(self->status);

        self->origin->dialling++;
        WF_TRY(wf_own(self->origin, end_dialling, NULL));
    }

    WF_TRY(await_place(&self->wanted, &self->loan));
    if (self->transfer->kind) WF_RETURN(WF_OK);

    if (wf_loan_item(self->loan).node && !self->wanted.fresh && !needs_http2(self->transfer)) {
        WF_RETURN(wf_h1_transfer_begin(self->transfer, self->loan));
    }

    wf_resource_abort(wf_loan_item(self->loan));
    WF_AWAIT(self->status,
             wf_dial_origin(self->origin, protocols_for(self->transfer), &self->connection));
    if (self->status == WF_OK) WF_RETURN(begin_on_new(&self->wanted, self->loan, self->connection));

    self->origin->dials_apart = true;
    WF_RETURN(self->status);
}
WF_END;

wf_status wf_origin_begin_on_idle(wf_origin *origin, wf_transfer *transfer) {
    if (may_share(transfer)) return WF_WOULD_BLOCK;

    wf_loan loan;
    wf_status status = wf_pool_try_acquire(origin->exclusive, &loan);
    return status == WF_OK ? wf_h1_transfer_begin(transfer, loan) : status;
}

wf_op wf_origin_begin(wf_origin *origin, wf_transfer *transfer, bool fresh) {
    return wf_call(find_connection, .wanted = {origin, transfer, fresh, wf_recent()},
                   .origin = origin, .transfer = transfer);
}
