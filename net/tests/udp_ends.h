/* UDP sockets with all that a test keeps beside one. */
#ifndef WF_TESTS_UDP_ENDS_H
#define WF_TESTS_UDP_ENDS_H

#include <weft/net.h>

#include "streams.h"

typedef struct udp_end {
    wf_udp socket;
    wf_address address;
    char text[WF_ADDRESS_TEXT_SIZE]; /* of the address */
    wf_datagram got;
    char buffer[2000];
} udp_end;

/* Binds or connects an end, whose socket the waiting task then owns. `options` may be NULL. */
WF_MUST_USE wf_op bind_end(udp_end *end, const char *address, const wf_udp_options *options);
WF_MUST_USE wf_op connect_end(udp_end *end, const char *host, const udp_end *peer);

/* Binds both to 127.0.0.1. */
WF_MUST_USE wf_op bind_ends(udp_end *one, udp_end *other);

/* Receives into `got`. */
WF_MUST_USE wf_op receive_at(udp_end *end);

/* Receives, and expects `text`. */
WF_MUST_USE wf_op expect_at(udp_end *end, const char *text);

#endif
