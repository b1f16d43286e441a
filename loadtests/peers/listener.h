/* The listening socket of the bare floors. */
#ifndef PEERS_LISTENER_H
#define PEERS_LISTENER_H

#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

/* Its connections inherit TCP_NODELAY. */
static inline int listen_on(uint16_t port, int backlog) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    int on = 1;

    if (listener < 0 || setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, backlog) != 0)
        err(1, "listen on port %u", port);
    return listener;
}

#endif
