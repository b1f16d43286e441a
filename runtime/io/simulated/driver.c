/* The simulated back end: the readiness driver, with the world in the place of a kernel. */
#include "io/simulated/driver.h"

#include <errno.h>
#include <stdlib.h>

#include "io/simulated/tcp.h"
#include "io/simulated/udp.h"
#include "os/parker.h"

/* The clock of 1970 starts at the first of January 2030. */
#define FIRST_UNIX_TIME WF_SECONDS(INT64_C(1893456000))

/* A program that is never idle must not stop the clock for good. After this many waits in a row
 * that only look, each takes a moment. */
enum {
    LOOKS_WITHOUT_TIME = 10000
};
#define LOOK_DURATION WF_MICROS(10)

typedef struct simulated_poller {
    wf_poller base;
    wf_attempts attempts;
    wf_world world;
    wf_simulated_program program;
    unsigned looks;
    _Atomic bool woken;
    wf_parker parker;
} simulated_poller;

static simulated_poller *simulated_of(wf_poller *poller) {
    return WF_CONTAINER_OF(poller, simulated_poller, base);
}

/* ---- The system ---- */

static const char *describe(int error) {
    if (error == EADDRNOTAVAIL) return "not an address of this host";
    if (error == EBADF) return "not a socket of the simulation";
    return wf_status_text(wf_status_from_errno(error));
}

static wf_status status_of(intptr_t result) {
    if (result >= 0) return WF_OK;
    return wf_fail(wf_status_from_errno((int)-result), "%s", describe((int)-result));
}

static wf_time now(void) {
    return wf_this_world->now;
}

static int64_t unix_time(void) {
    return FIRST_UNIX_TIME + now();
}

static wf_status entropy(void *bytes, size_t size) {
    wf_world_entropy(bytes, size);
    return WF_OK;
}

static wf_status open_socket(wf_family family, wf_io_socket_type type, wf_descriptor *descriptor) {
    if (family == WF_FAMILY_NONE) return status_of(-EAFNOSUPPORT);

    wf_host *host = WF_CONTAINER_OF(wf_this_world, simulated_poller, world)->program.current_host();
    if (!host) host = wf_this_world->hosts.first;

    wf_simulated_socket *socket = type == WF_IO_STREAM ? wf_simulated_tcp_open(host, family)
                                                       : wf_simulated_udp_open(host, family);
    if (!socket) return status_of(-ENOMEM);

    *descriptor = socket->descriptor;
    return WF_OK;
}

/* The other options change nothing that a program could see here. */
static wf_status set_option(wf_descriptor descriptor, wf_io_option option, int value) {
    wf_simulated_socket *socket = wf_simulated_socket_find(descriptor);
    if (!socket) return status_of(-EBADF);

    if (option == WF_IO_IPV6_ONLY) socket->ipv6_only = value != 0;
    if (option == WF_IO_SEND_BUFFER_BYTES && value > 0)
        wf_simulated_tcp_set_window(socket, (size_t)value);
    wf_simulated_udp_set_option(socket, option, value);
    return WF_OK;
}

static wf_status bind_socket(wf_descriptor descriptor, const wf_address *address) {
    wf_simulated_socket *socket = wf_simulated_socket_find(descriptor);
    return status_of(socket ? wf_simulated_socket_bind(socket, address) : -EBADF);
}

static wf_status listen_on(wf_descriptor descriptor, int backlog) {
    (void)backlog;
    return status_of(wf_simulated_tcp_listen(wf_simulated_socket_find(descriptor)));
}

static wf_status local_address(wf_descriptor descriptor, wf_address *address) {
    const wf_simulated_socket *socket = wf_simulated_socket_find(descriptor);
    if (!socket) return status_of(-EBADF);

    *address = socket->local;
    return WF_OK;
}

static wf_status peer_address(wf_descriptor descriptor, wf_address *address) {
    const wf_simulated_socket *socket = wf_simulated_socket_find(descriptor);
    if (!socket || socket->peer.family == WF_FAMILY_NONE) return status_of(-ENOTCONN);

    *address = socket->peer;
    return WF_OK;
}

static wf_status set_peer(wf_descriptor descriptor, const wf_address *peer) {
    return status_of(wf_simulated_udp_set_peer(descriptor, peer));
}

static wf_status set_membership(wf_descriptor descriptor, const wf_address *group,
                                int interface_index, bool member) {
    (void)interface_index;
    return status_of(wf_simulated_udp_set_membership(descriptor, group, member));
}

static wf_status adopt(wf_descriptor descriptor, bool listening) {
    (void)descriptor;
    (void)listening;
    return wf_fail(WF_UNSUPPORTED, "a simulation cannot use a real socket");
}

static void close_socket(wf_descriptor descriptor) {
    wf_simulated_socket *socket = wf_simulated_socket_find(descriptor);
    if (!socket) return;

    if (socket->type == WF_IO_STREAM)
        wf_simulated_tcp_close(socket);
    else
        wf_simulated_udp_close(socket);
}

static const wf_io_system simulated_system = {
    .now = now,
    .unix_time = unix_time,
    .entropy = entropy,
    .open = open_socket,
    .set_option = set_option,
    .bind = bind_socket,
    .listen = listen_on,
    .local_address = local_address,
    .peer_address = peer_address,
    .set_peer = set_peer,
    .set_membership = set_membership,
    .adopt = adopt,
    .close = close_socket,
    .describe = describe,
};

/* ---- The poller ---- */

/* A notice that turns out to be for nothing does no harm, so a new watch has them all. */
static intptr_t watch(wf_poller *poller, wf_descriptor descriptor, bool foreign, void *subject) {
    (void)poller;
    (void)foreign;
    wf_simulated_socket *socket = wf_simulated_socket_find(descriptor);
    if (!socket) return -EBADF;
    if (socket->watcher) return -EEXIST;

    socket->watcher = subject;
    wf_simulated_socket_notify(socket, WF_NOTICE_INBOUND | WF_NOTICE_OUTBOUND | WF_NOTICE_READ_ON);
    return descriptor;
}

static void unwatch(wf_poller *poller, int descriptor, bool foreign) {
    (void)poller;
    (void)foreign;
    wf_simulated_socket *socket = wf_simulated_socket_find(descriptor);
    if (!socket) return;

    socket->watcher = NULL;
    wf_list_remove(&socket->noticed);
}

static void sleep_until_woken(simulated_poller *poller) {
    while (!atomic_exchange(&poller->woken, false))
        wf_parker_sleep(&poller->parker, WF_FOREVER);
}

/* Moves the clock from packet to packet, until one brings a notice or the time is up. */
static void pass_time(simulated_poller *poller, wf_duration timeout) {
    wf_world *world = &poller->world;
    wf_time deadline = timeout < WF_FOREVER - world->now ? world->now + timeout : WF_FOREVER;

    while (wf_list_is_empty(&world->noticed) && world->now < deadline) {
        wf_time next = wf_world_next() < deadline ? wf_world_next() : deadline;
        if (next == WF_FOREVER) {
            poller->program.is_stuck();
            sleep_until_woken(poller);
            return;
        }

        world->now = next;
        wf_world_deliver();
    }
}

static size_t wait_for_notices(wf_poller *base, wf_duration timeout, wf_notice *notices) {
    simulated_poller *poller = simulated_of(base);
    wf_world *world = &poller->world;

    poller->looks = timeout > 0 ? 0 : poller->looks + 1;
    if (poller->looks > LOOKS_WITHOUT_TIME) world->now += LOOK_DURATION;
    wf_world_deliver();

    bool woken = atomic_exchange(&poller->woken, false);
    if (!woken && timeout > 0 && wf_list_is_empty(&world->noticed)) {
        if (poller->program.awaits_thread())
            sleep_until_woken(poller);
        else
            pass_time(poller, timeout);
    }

    size_t count = 0;
    for (wf_link *link; count < WF_MOST_NOTICES && (link = wf_list_pop(&world->noticed));) {
        wf_simulated_socket *socket = WF_CONTAINER_OF(link, wf_simulated_socket, noticed);
        notices[count++] = (wf_notice){.subject = socket->watcher, .flags = socket->notices};
        socket->notices = 0;
    }
    return count;
}

static void wake(wf_poller *base) {
    simulated_poller *poller = simulated_of(base);

    atomic_store(&poller->woken, true);
    wf_parker_wake(&poller->parker);
}

static void close_poller(wf_poller *base) {
    wf_world_close();
    free(simulated_of(base));
}

wf_status wf_simulated_open(const wf_simulation *settings, const wf_simulated_program *program,
                            wf_driver **driver) {
    simulated_poller *poller = calloc(1, sizeof *poller);
    if (!poller || wf_world_open(&poller->world, settings) != WF_OK) {
        free(poller);
        return wf_fail(WF_NO_MEMORY, "start the simulation: out of memory");
    }

    poller->program = *program;
    poller->attempts = wf_simulated_tcp_attempts;
    poller->attempts.receive_datagrams = wf_simulated_udp_receive;
    poller->attempts.send_datagrams = wf_simulated_udp_send;
    poller->base = (wf_poller){.name = "simulated",
                               .system = &simulated_system,
                               .attempts = &poller->attempts,
                               .watch = watch,
                               .unwatch = unwatch,
                               .wait = wait_for_notices,
                               .wake = wake,
                               .close = close_poller};
    return wf_readiness_open(&poller->base, driver);
}
