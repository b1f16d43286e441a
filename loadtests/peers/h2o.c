/* The plain-text route on libh2o's own event loop, with a loop and a listener for each thread.
 *
 *     h2o PORT THREADS [CERTIFICATE KEY] */
#define H2O_USE_LIBUV 0

#include <err.h>
#include <h2o.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>

enum {
    ACCEPTS_PER_TURN = 16,
    IDLE_TIMEOUT_MS = 60000,
};

static h2o_globalconf_t config;
static uint16_t port;
static SSL_CTX *tls;

static int plaintext(h2o_handler_t *handler, h2o_req_t *request) {
    static h2o_generator_t generator;
    h2o_iovec_t body = h2o_iovec_init(H2O_STRLIT("Hello, World!"));
    (void)handler;

    request->res.status = 200;
    request->res.reason = "OK";
    request->res.content_length = body.len;
    h2o_add_header(&request->pool, &request->res.headers, H2O_TOKEN_CONTENT_TYPE, NULL,
                   H2O_STRLIT("text/plain"));
    h2o_start_response(request, &generator);
    h2o_send(request, &body, 1, H2O_SEND_STATE_FINAL);
    return 0;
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
    h2o_pathconf_t *path = h2o_config_register_path(host, "/plaintext", 0);
    h2o_create_handler(path, sizeof(h2o_handler_t))->on_req = plaintext;

    for (long others = strtol(argv[2], NULL, 10) - 1; others > 0; others--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, NULL) != 0) errx(1, "cannot start a thread");
    }
    serve(NULL);
}
