/* The least that a feed of events can cost: one blocking send() for each subscriber, and no event
 * loop. A GET subscribes. The first POST ends the subscribing, and each body is then an event.
 *
 *     feed-floor PORT */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "listener.h"

enum {
    MOST_SUBSCRIBERS = 10000
};

static int subscribers[MOST_SUBSCRIBERS];
static int count;
static char request[1024];

/* The harness sends each request in one piece. */
static bool read_request(int peer) {
    ssize_t size = recv(peer, request, sizeof request - 1, 0);
    request[size > 0 ? size : 0] = '\0';
    return strstr(request, "\r\n\r\n");
}

static void send_event(const int *peers, int peer_count, const char *text) {
    char event[sizeof request + 16];
    int size = snprintf(event, sizeof event, "data: %s\n\n", text);

    for (int i = 0; i < peer_count; i++) {
        if (send(peers[i], event, (size_t)size, MSG_NOSIGNAL) != size) err(1, "send an event");
    }
}

int main(int argc, char **argv) {
    if (argc != 2) errx(2, "usage: feed-floor PORT");
    int listener = listen_on((uint16_t)strtoul(argv[1], NULL, 10), MOST_SUBSCRIBERS);

    while (count < MOST_SUBSCRIBERS) {
        int peer = accept(listener, NULL, NULL);
        if (peer < 0) err(1, "accept");

        if (read_request(peer) && request[0] == 'G') {
            subscribers[count++] = peer;
            send_event(&peer, 1, "joined");
            continue;
        }

        for (bool more = request[0] == 'P'; more; more = read_request(peer))
            send_event(subscribers, count, strstr(request, "\r\n\r\n") + strlen("\r\n\r\n"));
        close(peer);
    }
    errx(1, "there are too many subscribers");
}
