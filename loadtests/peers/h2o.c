/* The benchmark routes on libh2o's own event loop, with a loop and a listener for each thread.
 *
 *     h2o PORT THREADS [CERTIFICATE KEY]
 *
 * With H2O_FILES in its environment, it serves that directory instead. */
#define H2O_USE_LIBUV 0

#include <err.h>
#include <h2o.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>

enum {
    ACCEPTS_PER_TURN = 16,
    RESOURCES = 100,
    IDLE_TIMEOUT_MS = 60000,
};

static h2o_globalconf_t config;
static uint16_t port;
static SSL_CTX *tls;
static _Thread_local h2o_timeout_t one_millisecond;

static int reply(h2o_req_t *request, h2o_iovec_t body) {
    static h2o_generator_t generator;

    request->res.status = 200;
    request->res.reason = "OK";
    request->res.content_length = body.len;
    h2o_add_header(&request->pool, &request->res.headers, H2O_TOKEN_CONTENT_TYPE, NULL,
                   H2O_STRLIT("text/plain"));
    h2o_start_response(request, &generator);
    h2o_send(request, &body, 1, H2O_SEND_STATE_FINAL);
    return 0;
}

static int plaintext(h2o_handler_t *handler, h2o_req_t *request) {
    (void)handler;
    return reply(request, h2o_iovec_init(H2O_STRLIT("Hello, World!")));
}

static int name_item(h2o_handler_t *handler, h2o_req_t *request) {
    (void)handler;
    size_t prefix = request->pathconf->path.len;
    h2o_iovec_t path = request->path_normalized;
    return reply(request, h2o_iovec_init(path.base + prefix, path.len - prefix));
}

/* h2o has read the whole body before it calls a handler. */
static int acknowledge(h2o_handler_t *handler, h2o_req_t *request) {
    (void)handler;
    return reply(request, h2o_iovec_init(H2O_STRLIT("ok")));
}

typedef struct waiter {
    h2o_timeout_entry_t timer;
    h2o_req_t *request;
} waiter;

static void end_wait(h2o_timeout_entry_t *timer) {
    acknowledge(NULL, ((waiter *)timer)->request);
}

static void cancel_wait(void *timer) {
    h2o_timeout_unlink(timer);
}

static int wait_briefly(h2o_handler_t *handler, h2o_req_t *request) {
    (void)handler;
    waiter *wait = h2o_mem_alloc_shared(&request->pool, sizeof *wait, cancel_wait);
    *wait = (waiter){{.cb = end_wait}, request};
    h2o_timeout_link(request->conn->ctx->loop, &one_millisecond, &wait->timer);
    return 0;
}

static void add_route(h2o_hostconf_t *host, const char *path,
                      int (*handler)(h2o_handler_t *, h2o_req_t *)) {
    h2o_pathconf_t *route = h2o_config_register_path(host, path, 0);
    h2o_create_handler(route, sizeof(h2o_handler_t))->on_req = handler;
}

/* h2o tries them in this order. */
static void add_routes(h2o_hostconf_t *host) {
    add_route(host, "/plaintext", plaintext);
    add_route(host, "/upload", acknowledge);
    add_route(host, "/wait", wait_briefly);

    for (int i = 0; i < RESOURCES; i++) {
        char path[32];
        snprintf(path, sizeof path, "/api/resource%d/", i);
        add_route(host, path, name_item);
    }
}

static void on_connection(h2o_socket_t *listener, const char *error) {
    if (error) errx(1, "accept: %s", error);

    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        h2o_socket_t *peer = h2o_evloop_socket_accept(listener);
        if (!peer) break;
        h2o_accept(listener->data, peer);
    }
}

static int open_listener(void) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    int on = 1;

    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) != 0 ||
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, UINT16_MAX) != 0)
        err(1, "listen on port %u", port);
    return listener;
}

static void *serve(void *unused) {
    h2o_context_t context;
    h2o_context_init(&context, h2o_evloop_create(), &config);
    h2o_timeout_init(context.loop, &one_millisecond, 1);
    h2o_accept_ctx_t acceptor = {.ctx = &context, .hosts = config.hosts, .ssl_ctx = tls};

    h2o_socket_t *listener =
        h2o_evloop_socket_create(context.loop, open_listener(), H2O_SOCKET_FLAG_DONT_READ);
    listener->data = &acceptor;
    h2o_socket_read_start(listener, on_connection);

    while (h2o_evloop_run(context.loop, INT32_MAX) == 0) {
    }
    return unused;
}

static void use_tls(const char *certificate, const char *key) {
    tls = SSL_CTX_new(TLS_server_method());
    if (!tls || !SSL_CTX_use_certificate_chain_file(tls, certificate) ||
        !SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM) ||
        !SSL_CTX_set_ciphersuites(tls, "TLS_AES_128_GCM_SHA256"))
        errx(1, "cannot load %s", certificate);
    SSL_CTX_set_mode(tls, SSL_MODE_RELEASE_BUFFERS);
    h2o_ssl_register_alpn_protocols(tls, h2o_alpn_protocols);
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 5) errx(2, "usage: h2o PORT THREADS [CERTIFICATE KEY]");
    if (argc == 5) use_tls(argv[3], argv[4]);
    port = (uint16_t)strtoul(argv[1], NULL, 10);
    signal(SIGPIPE, SIG_IGN);

    h2o_config_init(&config);
    config.server_name = h2o_iovec_init(H2O_STRLIT("h2o"));
    config.http1.req_timeout = IDLE_TIMEOUT_MS;
    h2o_hostconf_t *host =
        h2o_config_register_host(&config, h2o_iovec_init(H2O_STRLIT("default")), UINT16_MAX);
    const char *files = getenv("H2O_FILES");
    if (files) {
        h2o_file_register(h2o_config_register_path(host, "/", 0), files, NULL, NULL, 0);
    } else {
        add_routes(host);
    }

    for (long others = strtol(argv[2], NULL, 10) - 1; others > 0; others--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, NULL) != 0) errx(1, "cannot start a thread");
    }
    serve(NULL);
}
