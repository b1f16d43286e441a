/* The HTTP server. */
#ifndef WF_HTTP_SERVER_H
#define WF_HTTP_SERVER_H

#include <weft/http_route.h>
#include <weft/tls.h>

WF_PUBLIC_BEGIN

/* A server speaks HTTP/2 to clients that choose it in the TLS handshake or, without TLS, that begin
 * with its preface. The zero value is the default. */
typedef struct wf_http2_options {
    /* Speaks only HTTP/1.1. */
    bool disabled;

    /* Requests under way on one connection: 100. One that was reset counts until its handlers have
     * ended. */
    uint32_t max_streams;

    /* How many bytes of a body a client may send ahead of the handler's reads: 256 KiB. */
    uint32_t stream_window;

    /* How many requests of a connection may be reset before their replies begin: 1,000 at once, and
     * 33 a second after that. Past this, it is logged and takes no new ones. */
    uint32_t reset_burst, resets_per_second;
} wf_http2_options;

/* The zero value is the default. A duration may be WF_FOREVER. */
typedef struct wf_http_options {
    /* If set, the server speaks HTTPS. A handshake may take as long as `head_timeout`. */
    wf_tls_server tls;

    /* The request line and the headers, in bytes: 64 KiB, past which the answer is 431, or 414.
     * Trailers have the same limits again. */
    size_t max_head_size;

    /* How many headers: 100, past which the answer is 431. */
    size_t max_fields;

    /* A body that is read whole: 1 MiB, past which the answer is 413. A streamed one has no limit.
     */
    size_t max_body_size;

    /* For a new connection's first byte, and from the first byte of a head to its last: 10 s. */
    wf_duration head_timeout;

    /* Between requests: 75 s, which outlasts the 60 s of common load balancers. */
    wf_duration idle_timeout;

    /* For a body, in either direction, that makes no progress: 30 s. One that is read whole must
     * also come at 256 bytes a second, once this time and another 30 s have passed. */
    wf_duration stall_timeout;

    /* How long requests under way may take once a shutdown has begun: 20 s. */
    wf_duration drain_timeout;

    /* How long it goes on accepting after a shutdown has begun, so that a load balancer can notice:
     * by default not at all. `drain_timeout` counts from then, and the run's `shutdown_grace` must
     * cover both. */
    wf_duration drain_delay;

    /* How many connections the workers hold together: 100,000. A further one gets 503 at once, or
     * over TLS a reset. */
    size_t max_connections;

    /* The peers whose word on their clients is believed, as wf_networks_parse() reads them. By
     * default none. See wf_client_address(). */
    const char *trusted_proxies;

    /* Trusted proxies must begin each connection with a PROXY header, and nobody else may. */
    bool proxy_protocol;

    /* Trusted proxies write Forwarded, rather than X-Forwarded-For and X-Forwarded-Proto. Only one
     * kind is read, since they pass the other on as the client wrote it. */
    bool standard_forwarded;

    /* The program will call wf_notify_ready(). By default the server does, once every worker has
     * started. */
    bool defers_ready;

    wf_http2_options http2;

    /* What wf_app_state() gives. Every worker sees it at the same time. */
    void *state;

    /* Optional. Runs on each worker before it serves, and sets what wf_worker_state() gives. The
     * resources that it makes, as by wf_task_alloc(), last until that worker's connections have
     * ended. Its failure ends the server. */
    wf_status (*start_worker)(void *state, void **worker_state);

    /* Optional. Runs once, on any worker, when the routes and options have been accepted and every
     * worker has started. `scheme` is "http" or "https". */
    void (*announce)(const char *scheme, const wf_address *address);
} wf_http_options;

/* Serves `routes` on every worker until a shutdown begins (run.h). Then it closes the listener and
 * idle connections, lets requests under way finish, cancels those that outlast `drain_timeout`, and
 * succeeds. WF_INVALID if a route is malformed or conflicts with another. `routes` and `options`
 * are copied, and `options` may be NULL. */
WF_MUST_USE wf_op wf_http_serve(wf_listener listener, const wf_route *routes,
                                const wf_http_options *options);

/* A whole program: listens on `address`, logs where, serves until SIGINT or SIGTERM, and gives the
 * exit code as wf_main() does. */
int wf_http_main(const char *address, const wf_route *routes, const wf_http_options *options);

/* The same over TLS. It loads the certificates first, and again on each SIGHUP. If `tls` is NULL it
 * makes a self-signed one for localhost, which suits development. */
int wf_https_main(const char *address, const wf_tls_server_options *tls, const wf_route *routes,
                  const wf_http_options *options);

WF_PUBLIC_END

#endif
