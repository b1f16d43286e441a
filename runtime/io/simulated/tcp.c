/* Simulated stream sockets, as a program sees TCP: bytes in order, a window, an end and resets.
 *
 * The two ends know each other only by number and talk only in packets, so whatever one does
 * reaches the other a latency later, or after a partition. Unix sockets are the same. */
#include "io/simulated/tcp.h"

#include <errno.h>
#include <stdlib.h>

#define CONNECT_LIMIT WF_SECONDS(120)

enum {
    DEFAULT_WINDOW = 256 * 1024,
    LONGEST_SEND = 64 * 1024
};

typedef enum tcp_state {
    FRESH,
    LISTENING,
    CONNECTING,
    CONNECTED
} tcp_state;

typedef struct tcp_socket {
    wf_simulated_socket base;
    tcp_state state;
    int error; /* it is broken */
    bool aborts;

    wf_route *route;
    wf_descriptor partner;
    wf_time last_due; /* no later packet may overtake the one that is due then */

    size_t window;
    size_t unread; /* by the partner, as far as is known here */
    bool output_ended;

    wf_link input; /* packets; in a listener, the sockets that wait to be accepted */
    bool input_ended;
    wf_link waiting; /* in its listener's `input` */
} tcp_socket;

static tcp_socket *tcp_of(wf_simulated_socket *socket) {
    return socket && socket->type == WF_IO_STREAM ? WF_CONTAINER_OF(socket, tcp_socket, base)
                                                  : NULL;
}

static tcp_socket *find(wf_descriptor descriptor) {
    return tcp_of(wf_simulated_socket_find(descriptor));
}

static void notify(tcp_socket *socket, unsigned notices) {
    wf_simulated_socket_notify(&socket->base, notices);
}

static void fail(tcp_socket *socket, int error) {
    if (!socket || socket->error) return;

    socket->error = socket->state == CONNECTING && error == ECONNRESET ? ECONNREFUSED : error;
    notify(socket, WF_NOTICE_INBOUND | WF_NOTICE_OUTBOUND | WF_NOTICE_READ_ON);
}

static void reset_both_ends(tcp_socket *socket) {
    fail(socket, ECONNRESET);
    fail(find(socket->partner), ECONNRESET);
}

/* ---- Packets ---- */

/* A packet that there was no memory for breaks the connection, rather than leave a gap in it. */
static void transmit(tcp_socket *socket, wf_packet *packet) {
    if (!packet) {
        reset_both_ends(socket);
        return;
    }

    wf_time due = wf_world_arrival(socket->route);
    if (due > socket->last_due) socket->last_due = due;

    packet->route = socket->route;
    packet->sender = socket->base.descriptor;
    packet->receiver = socket->partner;
    wf_world_send(packet, socket->last_due);
}

static void reset_arrives(wf_packet *packet) {
    fail(find(packet->receiver), ECONNRESET);
    free(packet);
}

/* Sends a packet that nobody will take back to its sender, as a reset. */
static void bounce(wf_packet *packet) {
    packet->arrive = reset_arrives;
    packet->receiver = packet->sender;
    wf_world_send(packet, wf_world_arrival(packet->route));
}

static void bytes_arrive(wf_packet *packet) {
    tcp_socket *socket = find(packet->receiver);
    if (!socket || socket->error) {
        bounce(packet);
        return;
    }

    wf_list_append(&socket->input, &packet->link);
    notify(socket, WF_NOTICE_INBOUND);
}

static void end_arrives(wf_packet *packet) {
    tcp_socket *socket = find(packet->receiver);
    if (socket && !socket->error) {
        socket->input_ended = true;
        notify(socket, WF_NOTICE_INBOUND | WF_NOTICE_READ_ON);
    }
    free(packet);
}

static void receipt_arrives(wf_packet *packet) {
    tcp_socket *socket = find(packet->receiver);
    if (socket) {
        socket->unread -= packet->taken;
        notify(socket, WF_NOTICE_OUTBOUND);
    }
    free(packet);
}

static void welcome_arrives(wf_packet *packet) {
    tcp_socket *socket = find(packet->receiver);
    if (!socket || socket->error) {
        bounce(packet);
        return;
    }

    socket->state = CONNECTED;
    socket->partner = packet->sender;
    notify(socket, WF_NOTICE_OUTBOUND);
    free(packet);
}

static tcp_socket *listener_for(const tcp_socket *client) {
    const wf_address *address = &client->base.peer;
    wf_host *host = wf_host_at(&wf_this_world->hosts, client->base.host, address);

    tcp_socket *listener = tcp_of(wf_simulated_socket_bound(host, WF_IO_STREAM, address));
    return listener && listener->state == LISTENING ? listener : NULL;
}

static void greeting_arrives(wf_packet *packet) {
    tcp_socket *client = find(packet->sender);
    tcp_socket *listener = client && !client->error ? listener_for(client) : NULL;
    tcp_socket *server =
        listener ? tcp_of(wf_simulated_tcp_open(listener->base.host, WF_FAMILY_NONE)) : NULL;
    if (!server) {
        bounce(packet);
        return;
    }

    server->base.local = client->base.peer;
    server->base.peer = client->base.local;
    server->state = CONNECTED;
    server->route = client->route;
    server->partner = client->base.descriptor;
    server->window = listener->window;
    wf_list_append(&listener->input, &server->waiting);
    notify(listener, WF_NOTICE_INBOUND);

    packet->arrive = welcome_arrives;
    transmit(server, packet);
}

static void connect_limit_passes(wf_packet *packet) {
    tcp_socket *socket = find(packet->receiver);
    if (socket && socket->state == CONNECTING) fail(socket, ETIMEDOUT);
    free(packet);
}

/* ---- Attempts ---- */

/* How much of a transfer goes through. A few bytes is a likely choice, as that finds most bugs. */
static size_t perhaps_short(size_t size) {
    if (wf_this_world->settings.whole_transfers || wf_world_choose(2) == 0) return size;

    size_t most = size > 8 && wf_world_choose(2) == 0 ? 8 : size;
    return 1 + (size_t)wf_world_choose(most);
}

static intptr_t try_accept(wf_descriptor descriptor) {
    tcp_socket *listener = find(descriptor);
    if (!listener) return -EBADF;
    if (listener->state != LISTENING) return -EINVAL;

    wf_link *link = wf_list_pop(&listener->input);
    return link ? WF_CONTAINER_OF(link, tcp_socket, waiting)->base.descriptor : -EAGAIN;
}

static size_t take_input(tcp_socket *socket, char *bytes, size_t size) {
    size_t done = 0;

    WF_LIST_EACH (link, &socket->input) {
        wf_packet *packet = WF_CONTAINER_OF(link, wf_packet, link);
        size_t left = packet->size - packet->taken;
        size_t step = perhaps_short(left < size - done ? left : size - done);

        memcpy(bytes + done, packet->bytes + packet->taken, step);
        packet->taken += step;
        done += step;
        if (step < left) break;

        wf_list_remove(link);
        free(packet);
        if (done == size) break;
    }
    return done;
}

static intptr_t try_receive(wf_descriptor descriptor, char *bytes, size_t size) {
    tcp_socket *socket = find(descriptor);
    if (!socket) return -EBADF;
    if (socket->state == FRESH || socket->state == LISTENING) return -ENOTCONN;

    if (wf_list_is_empty(&socket->input)) {
        if (socket->input_ended) return 0;
        return socket->error ? -socket->error : -EAGAIN;
    }

    size_t done = take_input(socket, bytes, size);
    if (!wf_list_is_empty(&socket->input)) notify(socket, WF_NOTICE_INBOUND);

    wf_packet *receipt = wf_packet_make(receipt_arrives, 0);
    if (receipt) receipt->taken = done;
    transmit(socket, receipt);
    return (intptr_t)done;
}

static size_t size_up_to(const wf_buffer *buffers, size_t limit) {
    size_t size = 0;
    for (; buffers && size < limit; buffers = buffers->next)
        size += buffers->size;
    return size < limit ? size : limit;
}

static void fill(wf_packet *packet, const wf_buffer *buffers) {
    for (size_t done = 0; done < packet->size; buffers = buffers->next) {
        size_t step = buffers->size < packet->size - done ? buffers->size : packet->size - done;
        if (step > 0) memcpy(packet->bytes + done, buffers->data, step);
        done += step;
    }
}

static intptr_t try_send(wf_descriptor descriptor, const wf_buffer *buffers) {
    tcp_socket *socket = find(descriptor);
    if (!socket) return -EBADF;

    unsigned odds = wf_this_world->settings.reset_one_in;
    if (odds > 0 && wf_world_choose(odds) == 0) reset_both_ends(socket);

    if (socket->error) return -socket->error;
    if (socket->state != CONNECTED || socket->output_ended) return -EPIPE;
    if (socket->unread >= socket->window) return -EAGAIN;

    size_t room = socket->window - socket->unread;
    size_t size = size_up_to(buffers, room < LONGEST_SEND ? room : LONGEST_SEND);
    if (size == 0) return 0;

    size = perhaps_short(size);
    wf_packet *packet = wf_packet_make(bytes_arrive, size);
    if (!packet) return -ENOMEM;

    fill(packet, buffers);
    socket->unread += size;
    transmit(socket, packet);
    return (intptr_t)size;
}

static intptr_t try_connect(wf_descriptor descriptor, const wf_address *address) {
    wf_world *world = wf_this_world;
    tcp_socket *socket = find(descriptor);
    if (!socket) return -EBADF;
    if (socket->state != FRESH) return -EISCONN;
    if (address->family != socket->base.local.family) return -EAFNOSUPPORT;

    wf_host *host = wf_host_at(&world->hosts, socket->base.host, address);
    if (!host) return -EHOSTUNREACH;

    socket->route = wf_route_between(&world->hosts, socket->base.host, host);
    wf_packet *limit = socket->route ? wf_packet_make(connect_limit_passes, 0) : NULL;
    if (!limit) return -ENOMEM;

    limit->receiver = descriptor;
    wf_world_send(limit, world->now + CONNECT_LIMIT);

    socket->state = CONNECTING;
    wf_simulated_socket_aim(&socket->base, address);
    transmit(socket, wf_packet_make(greeting_arrives, 0));
    return -EAGAIN;
}

static intptr_t connected(wf_descriptor descriptor) {
    const tcp_socket *socket = find(descriptor);
    if (socket->error) return -socket->error;
    return socket->state == CONNECTED ? 0 : -EAGAIN;
}

static intptr_t check(wf_descriptor descriptor, wf_direction direction) {
    const tcp_socket *socket = find(descriptor);
    if (!socket) return -EBADF;

    bool ready = direction == WF_INBOUND
                     ? socket->input_ended || !wf_list_is_empty(&socket->input)
                     : socket->state == CONNECTED && socket->unread < socket->window;
    return ready || socket->error || socket->state == FRESH ? 0 : -EAGAIN;
}

static void half_close(wf_descriptor descriptor) {
    tcp_socket *socket = find(descriptor);
    if (!socket || socket->state != CONNECTED || socket->error || socket->output_ended) return;

    socket->output_ended = true;
    transmit(socket, wf_packet_make(end_arrives, 0));
}

static void abort_at_close(wf_descriptor descriptor) {
    tcp_socket *socket = find(descriptor);
    if (socket) socket->aborts = true;
}

const wf_attempts wf_simulated_tcp_attempts = {
    .accept = try_accept,
    .receive = try_receive,
    .send = try_send,
    .connect = try_connect,
    .connected = connected,
    .check = check,
    .half_close = half_close,
    .abort = abort_at_close,
};

/* ---- Opening and closing ---- */

wf_simulated_socket *wf_simulated_tcp_open(wf_host *host, wf_family family) {
    tcp_socket *socket = wf_simulated_socket_make(sizeof *socket, host, family, WF_IO_STREAM);
    if (!socket) return NULL;

    socket->window = DEFAULT_WINDOW;
    wf_list_init(&socket->input);
    return &socket->base;
}

/* As in TCP, to close with unread input is to abort. */
static void close_connection(tcp_socket *socket) {
    if (socket->state == CONNECTED && (socket->aborts || !wf_list_is_empty(&socket->input)))
        transmit(socket, wf_packet_make(reset_arrives, 0));
    else
        half_close(socket->base.descriptor);

    wf_packets_free(&socket->input);
    wf_simulated_socket_free(&socket->base);
}

void wf_simulated_tcp_close(wf_simulated_socket *base) {
    tcp_socket *socket = tcp_of(base);

    for (wf_link *link; socket->state == LISTENING && (link = wf_list_pop(&socket->input));) {
        tcp_socket *waiting = WF_CONTAINER_OF(link, tcp_socket, waiting);
        waiting->aborts = true;
        close_connection(waiting);
    }
    close_connection(socket);
}

intptr_t wf_simulated_tcp_listen(wf_simulated_socket *base) {
    tcp_socket *socket = tcp_of(base);
    if (!socket || socket->state > LISTENING || !wf_link_is_listed(&base->bound)) return -EINVAL;

    socket->state = LISTENING;
    return 0;
}

void wf_simulated_tcp_set_window(wf_simulated_socket *base, size_t bytes) {
    tcp_socket *socket = tcp_of(base);
    if (!socket) return;

    socket->window = bytes;
    notify(socket, WF_NOTICE_OUTBOUND);
}

void wf_simulated_tcp_reset(const wf_route *route) {
    for (size_t index = 0; index < wf_this_world->socket_count; index++) {
        tcp_socket *socket = tcp_of(wf_this_world->sockets[index]);
        if (socket && socket->route == route) fail(socket, ECONNRESET);
    }
}
