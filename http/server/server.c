/* The server: a listening loop on every worker, and the drain that ends them. */
#include "server/connection.h"
#include "server/idle.h"
#include "server/proxies.h"

#define ACCEPT_RETRY_DELAY WF_MILLIS(50)

/* Closing an idle connection can cross a request. A client that is busy makes its next one within
 * this time, and is told in the reply to connect again. */
#define HAND_OVER_GRACE WF_SECONDS(1)

/* The parser counts a head's bytes in 32 bits. */
enum {
    LARGEST_HEAD_LIMIT = 1024 * 1024 * 1024
};

/* Read-only while it serves, but for the two counts. */
typedef struct shared_server {
    wf_listener listener;
    wf_address address;
    wf_http_options options;
    wf_router router;
    wf_networks proxies;
    _Atomic size_t connections;
    _Atomic int workers_started;
} shared_server;

void wf_service_renew_date(wf_http_service *service) {
    int64_t now = wf_unix_time();
    wf_http_date_format(now / WF_SECONDS(1), service->date);
    service->date_expiry = wf_recent() + WF_SECONDS(1) - now % WF_SECONDS(1);
}

/* ---- One worker ---- */

static wf_status open_service(wf_http_service *service, shared_server *server) {
    service->options = server->options;
    service->router = &server->router;
    service->proxies = &server->proxies;
    service->task = wf_self();
    wf_list_init(&service->silent);
    wf_list_init(&service->idle);

    service->admission = (wf_admission){.total = &server->connections,
                                        .limit = server->options.max_connections,
                                        .is_secure = server->options.tls.handle.node != NULL};
    wf_status status = wf_admission_open(&service->admission);
    if (status != WF_OK || !server->options.start_worker) return status;

    return server->options.start_worker(server->options.state, &service->worker_state);
}

WF_TASK(accept_connections, {
    wf_http_service *service;
    wf_listener listener;
    wf_stream peer;
    wf_status status;
}) {
    for (;;) {
        WF_AWAIT(self->status, wf_accept(self->listener, &self->peer));

        if (self->status == WF_NO_MEMORY) {
            wf_log_limited(WF_LOG_ERROR, "accept a connection: out of memory");
            WF_AWAIT(self->status, wf_sleep(ACCEPT_RETRY_DELAY));
            continue;
        }
        if (self->status != WF_OK) break;

        wf_spawn_connection(self->service, self->peer);
    }
    if (self->status != WF_CLOSED) WF_TRY(self->status);

    wf_close(self->listener);
    if (wf_has_successor()) WF_AWAIT(self->status, wf_within(HAND_OVER_GRACE, wf_children()));

    wf_service_drain(self->service);
    WF_TRY(wf_within(self->service->options.drain_timeout, wf_children()));
}
WF_END;

static void say_ready(const shared_server *server) {
    const wf_http_options *options = &server->options;
    if (options->announce) {
        options->announce(options->tls.handle.node ? "https" : "http", &server->address);
    }
    if (!options->defers_ready) wf_notify_ready();
}

WF_TASK(http_worker, {
    shared_server *server;
    wf_http_service service;
    wf_status status;
}) {
    WF_TRY(open_service(&self->service, self->server));
    if (++self->server->workers_started == wf_worker_count()) say_ready(self->server);

    WF_AWAIT(self->status, wf_call(accept_connections, .service = &self->service,
                                   .listener = self->server->listener));
    if (self->status != WF_TIMED_OUT) WF_RETURN(self->status);

    wf_log(WF_LOG_WARNING, "drain the HTTP server: cancelled the requests that outlasted it");
}
WF_END;

/* ---- The server ---- */

WF_TASK(http_server, {
    shared_server *server;
    wf_op workers;
    int winner;
}) {
    self->workers = wf_on_every_worker(wf_call(http_worker, .server = self->server));
    WF_TRY(wf_first(&self->winner, self->workers, wf_shutdown_requested()));
    if (self->winner == 0) WF_RETURN(WF_OK);

    if (self->server->options.drain_delay > 0 && !wf_has_successor()) {
        WF_TRY(wf_first(&self->winner, self->workers, wf_sleep(self->server->options.drain_delay)));
        if (self->winner == 0) WF_RETURN(WF_OK);
    }

    wf_listener_retire(self->server->listener);
    WF_TRY(self->workers);
}
WF_END;

static wf_status settle_http2_options(wf_http2_options *options) {
    if (!options->max_streams) options->max_streams = 100;
    if (!options->stream_window) options->stream_window = 256 * 1024;
    if (!options->reset_burst) options->reset_burst = 1000;
    if (!options->resets_per_second) options->resets_per_second = 33;

    /* A client may send 65,535 bytes before it has heard of any other window. */
    if (options->stream_window >= UINT16_MAX && options->stream_window <= INT32_MAX) return WF_OK;
    return wf_fail(WF_BAD_SETTING, "serve HTTP: stream_window must be from 64 KiB to under 2 GiB");
}

static wf_status settle_options(wf_http_options *options) {
    if (options->head_timeout < 0 || options->idle_timeout < 0 || options->stall_timeout < 0 ||
        options->drain_timeout < 0 || options->drain_delay < 0) {
        return wf_fail(WF_BAD_SETTING, "serve HTTP: a timeout is negative");
    }
    if (options->max_head_size > LARGEST_HEAD_LIMIT) {
        return wf_fail(WF_BAD_SETTING, "serve HTTP: max_head_size is over 1 GiB");
    }

    if (!options->max_head_size) options->max_head_size = (size_t)64 * 1024;
    if (!options->max_fields) options->max_fields = 100;
    if (!options->max_body_size) options->max_body_size = (size_t)1024 * 1024;
    if (!options->max_connections) options->max_connections = 100000;
    if (!options->head_timeout) options->head_timeout = WF_SECONDS(10);
    if (!options->idle_timeout) options->idle_timeout = WF_SECONDS(75);
    if (!options->stall_timeout) options->stall_timeout = WF_SECONDS(30);
    if (!options->drain_timeout) options->drain_timeout = WF_SECONDS(20);
    return settle_http2_options(&options->http2);
}

static void free_server(void *pointer) {
    shared_server *server = pointer;
    wf_router_free(&server->router);
    wf_free(server, sizeof *server);
}

wf_op wf_http_serve(wf_listener listener, const wf_route *routes, const wf_http_options *options) {
    shared_server *server = wf_alloc(sizeof *server);
    if (!server) return wf_always(wf_fail(WF_NO_MEMORY, "serve HTTP: out of memory"));

    *server = (shared_server){.listener = listener};
    if (options) server->options = *options;

    wf_resource ownership;
    wf_status status = wf_own(server, free_server, &ownership);
    if (status != WF_OK) return wf_always(status);

    status = settle_options(&server->options);
    if (status == WF_OK) status = wf_settle_proxies(&server->options, &server->proxies);
    if (status == WF_OK) status = wf_router_build(&server->router, routes);
    if (status == WF_OK && server->options.announce) {
        status = wf_listener_address(listener, &server->address);
    }

    wf_op serving = status == WF_OK ? wf_call(http_server, .server = server) : wf_always(status);
    if (status == WF_OK) {
        wf_give(serving, ownership);
    } else {
        wf_close(ownership);
    }
    return serving;
}
