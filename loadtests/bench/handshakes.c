/* A load of TLS handshakes: each thread connects, asks for /plaintext, reads it and leaves, over
 * and over. It prints how many were served. A wrong answer, or the wrong kind of handshake, is
 * fatal. With HOSTS it asks in turn for that many names, from host0000.example on, and each must
 * get its own certificate.
 *
 *     handshakes PORT THREADS SECONDS full|resumed [HOSTS] */
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_THREADS = 256
};

static const char request[] = "GET /plaintext HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n";

static SSL_CTX *context;
static uint16_t port;
static bool resumes;
static long host_count;
static _Atomic bool is_over;
static _Atomic long served;

static int dial(void) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int peer = socket(AF_INET, SOCK_STREAM, 0);
    int on = 1;

    if (peer < 0 || setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        connect(peer, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "connect to port %u", port);
    return peer;
}

static void shake_hands(SSL *ssl) {
    char host[64] = "";
    if (host_count > 0) snprintf(host, sizeof host, "host%04ld.example", served % host_count);

    if ((*host && !SSL_set_tlsext_host_name(ssl, host)) || SSL_connect(ssl) != 1)
        errx(1, "a handshake failed");
    if (*host && X509_check_host(SSL_get0_peer_certificate(ssl), host, 0, 0, NULL) != 1)
        errx(1, "the certificate is not for %s", host);
}

static void ask(SSL *ssl) {
    char response[1024] = "";
    int size = 0;

    if (SSL_write(ssl, request, sizeof request - 1) <= 0) errx(1, "a request was refused");
    for (int count; (count = SSL_read(ssl, response + size, (int)sizeof response - 1 - size)) > 0;)
        size += count;
    if (!strstr(response, "\r\n\r\nHello, World!")) errx(1, "a wrong response: %.40s", response);
}

/* Takes over `session`, which may be NULL, and returns the one to offer next. */
static SSL_SESSION *visit(SSL_SESSION *session) {
    int peer = dial();
    SSL *ssl = SSL_new(context);
    if (!ssl || !SSL_set_fd(ssl, peer) || !SSL_set_session(ssl, session))
        errx(1, "cannot set up a connection");

    shake_hands(ssl);
    if (session && !SSL_session_reused(ssl)) errx(1, "a session was not resumed");

    ask(ssl);
    SSL_SESSION_free(session);
    session = resumes ? SSL_get1_session(ssl) : NULL;

    SSL_set_shutdown(ssl, SSL_SENT_SHUTDOWN); /* or OpenSSL would spoil the session */
    SSL_free(ssl);
    close(peer);
    return session;
}

static void *keep_visiting(void *unused) {
    SSL_SESSION *session = NULL;
    for (; !is_over; served++)
        session = visit(session);

    SSL_SESSION_free(session);
    return unused;
}

int main(int argc, char **argv) {
    long count = argc == 5 || argc == 6 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        errx(2, "usage: handshakes PORT THREADS SECONDS KIND [HOSTS]");
    port = (uint16_t)strtoul(argv[1], NULL, 10);
    resumes = strcmp(argv[4], "resumed") == 0;
    host_count = argc == 6 ? strtol(argv[5], NULL, 10) : 0;
    signal(SIGPIPE, SIG_IGN);

    context = SSL_CTX_new(TLS_client_method());
    /* The key exchange that browsers begin with, so that figures compare between machines. */
    if (!context || !SSL_CTX_set1_groups_list(context, "X25519:P-256"))
        errx(1, "cannot set up TLS");
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);

    pthread_t threads[MOST_THREADS];
    for (long i = 0; i < count; i++) {
        if (pthread_create(&threads[i], NULL, keep_visiting, NULL))
            errx(1, "cannot start a thread");
    }

    usleep((useconds_t)(strtod(argv[3], NULL) * 1e6));
    is_over = true;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", (long)served);
}
