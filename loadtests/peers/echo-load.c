/* Loads an echo server on 127.0.0.1, checks every byte that comes back, and prints how many
 * messages did and how many were lost.
 *
 *     echo-load tcp|udp|bulk PORT SECONDS
 *
 * tcp and udp keep one 64-byte message in flight on each of 64 sockets. bulk keeps 80 datagrams of
 * 1,200 bytes in flight on one, and uses GSO and GRO itself so as not to be the limit. */
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

enum {
    MOST_SOCKETS = 64,
    LOSS_MILLISECONDS = 200
};

typedef struct workload {
    const char *name;
    int type, sockets;
    size_t message_size;
    size_t send_size; /* several messages make a run */
    size_t window;    /* bytes in flight on each socket */
} workload;

static const workload workloads[] = {
    {"tcp", SOCK_STREAM, MOST_SOCKETS, 64, 64, 64},
    {"udp", SOCK_DGRAM, MOST_SOCKETS, 64, 64, 64},
    {"bulk", SOCK_DGRAM, 1, 1200, 48000, 96000},
};

typedef struct client {
    int socket;
    size_t in_flight;
} client;

static const workload *load;
static client clients[MOST_SOCKETS];
static char pattern[2 * 65536];
static size_t bytes_back, bytes_lost;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void set_option(int descriptor, int level, int name, int value) {
    if (setsockopt(descriptor, level, name, &value, sizeof value) != 0) err(1, "setsockopt");
}

static void open_client(client *self, uint16_t port, int poller) {
    struct sockaddr_in server = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    self->socket = socket(AF_INET, load->type, 0);
    if (connect(self->socket, (struct sockaddr *)&server, sizeof server) != 0) err(1, "connect");

    if (load->type == SOCK_STREAM) set_option(self->socket, IPPROTO_TCP, TCP_NODELAY, 1);
    if (load->send_size > load->message_size) {
        set_option(self->socket, SOL_UDP, UDP_SEGMENT, (int)load->message_size);
        set_option(self->socket, SOL_UDP, UDP_GRO, 1);
    }

    struct epoll_event interest = {EPOLLIN, {self}};
    if (epoll_ctl(poller, EPOLL_CTL_ADD, self->socket, &interest) != 0) err(1, "epoll_ctl");
}

static void fill_window(client *self) {
    for (; self->in_flight + load->send_size <= load->window; self->in_flight += load->send_size) {
        if (send(self->socket, pattern, load->send_size, MSG_NOSIGNAL) != (ssize_t)load->send_size)
            err(1, "send");
    }
}

static void take_echo(client *self) {
    static char echo[65536];
    ssize_t size = recv(self->socket, echo, sizeof echo, 0);
    if (size < 0) err(1, "recv");
    if (size == 0 || (size_t)size % load->message_size != 0 ||
        memcmp(echo, pattern, (size_t)size) != 0)
        errx(1, "the echo differs from what was sent");

    bytes_back += (size_t)size;
    self->in_flight -= (size_t)size < self->in_flight ? (size_t)size : self->in_flight;
    fill_window(self);
}

static void restart_after_silence(void) {
    for (client *each = clients; each < clients + load->sockets; each++) {
        bytes_lost += each->in_flight;
        each->in_flight = 0;
        fill_window(each);
    }
}

int main(int argc, char **argv) {
    for (size_t index = 0; argc == 4 && index < sizeof workloads / sizeof *workloads; index++) {
        if (strcmp(argv[1], workloads[index].name) == 0) load = &workloads[index];
    }
    if (!load) errx(2, "usage: echo-load tcp|udp|bulk PORT SECONDS");

    for (size_t index = 0; index < sizeof pattern; index++)
        pattern[index] = (char)(index % load->message_size);

    int poller = epoll_create1(0);
    for (int index = 0; index < load->sockets; index++)
        open_client(&clients[index], (uint16_t)strtoul(argv[2], NULL, 10), poller);
    restart_after_silence();

    for (double end = now() + strtod(argv[3], NULL); now() < end;) {
        struct epoll_event events[MOST_SOCKETS];
        int count = epoll_wait(poller, events, MOST_SOCKETS, LOSS_MILLISECONDS);
        if (count == 0 && load->type == SOCK_DGRAM) restart_after_silence();

        for (int index = 0; index < count; index++)
            take_echo(events[index].data.ptr);
    }

    printf("%zu %zu\n", bytes_back / load->message_size, bytes_lost / load->message_size);
    return 0;
}
