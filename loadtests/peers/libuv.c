/* An echo server on libuv, on TCP and UDP at once, in its fastest manner: one static buffer,
 * recvmmsg, and writes that are tried at once and never queued.
 *
 *     libuv PORT */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

/* libuv gives recvmmsg 64 KiB for each datagram, and takes 20 at most. */
static char storage[20 * 65536];

static void check(int result, const char *call) {
    if (result < 0) errx(1, "%s: %s", call, uv_strerror(result));
}

static void lend_storage(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)handle;
    (void)suggested;
    *buffer = uv_buf_init(storage, sizeof storage);
}

static void free_handle(uv_handle_t *handle) {
    free(handle);
}

static void on_bytes(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    uv_buf_t echo = uv_buf_init(buffer->base, size > 0 ? (unsigned)size : 0);
    if (size < 0 || (size > 0 && uv_try_write(stream, &echo, 1) != size))
        uv_close((uv_handle_t *)stream, free_handle);
}

static void on_connection(uv_stream_t *listener, int status) {
    check(status, "accept");
    uv_tcp_t *connection = malloc(sizeof *connection);
    if (!connection) err(1, "malloc");

    check(uv_tcp_init(listener->loop, connection), "uv_tcp_init");
    check(uv_accept(listener, (uv_stream_t *)connection), "uv_accept");
    check(uv_tcp_nodelay(connection, 1), "uv_tcp_nodelay");
    check(uv_read_start((uv_stream_t *)connection, lend_storage, on_bytes), "uv_read_start");
}

static void on_datagram(uv_udp_t *socket, ssize_t size, const uv_buf_t *buffer,
                        const struct sockaddr *peer, unsigned flags) {
    (void)flags;
    if (size < 0 || !peer) return;

    uv_buf_t echo = uv_buf_init(buffer->base, (unsigned)size);
    uv_udp_try_send(socket, &echo, 1, peer);
}

int main(int argc, char **argv) {
    if (argc != 2) errx(2, "usage: libuv PORT");

    uv_loop_t *loop = uv_default_loop();
    struct sockaddr_in address;
    check(uv_ip4_addr("127.0.0.1", (int)strtol(argv[1], NULL, 10), &address), "uv_ip4_addr");

    uv_tcp_t listener;
    check(uv_tcp_init(loop, &listener), "uv_tcp_init");
    check(uv_tcp_bind(&listener, (struct sockaddr *)&address, 0), "uv_tcp_bind");
    check(uv_listen((uv_stream_t *)&listener, SOMAXCONN, on_connection), "uv_listen");

    uv_udp_t socket;
    check(uv_udp_init_ex(loop, &socket, AF_INET | UV_UDP_RECVMMSG), "uv_udp_init_ex");
    check(uv_udp_bind(&socket, (struct sockaddr *)&address, 0), "uv_udp_bind");
    check(uv_udp_recv_start(&socket, lend_storage, on_datagram), "uv_udp_recv_start");

    puts("ready");
    fflush(stdout);
    return uv_run(loop, UV_RUN_DEFAULT);
}
