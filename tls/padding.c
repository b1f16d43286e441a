/* The simulated network draws its chance by the size of what is sent, and never looks at the bytes.
 * So a seed repeats its run if sizes repeat, and OpenSSL can keep the system's true randomness.
 *
 * What varies are numbers in DER, which drops leading zeros: those of an ECDSA signature, and the
 * one that masks a ticket's age. A ticket is padded itself, since it comes back in the clear. */
#include "padding.h"

enum {
    BLOCK_BYTES = 2048,

    /* From here up, DER takes the same room to give a length. */
    LEAST_TICKET_PADDING = 256
};

static size_t to_next_block(size_t size) {
    return (BLOCK_BYTES - size % BLOCK_BYTES) % BLOCK_BYTES;
}

size_t wf_tls_pad_record(SSL *ssl, int type, size_t size, void *argument) {
    (void)ssl;
    (void)argument;
    return type == SSL3_RT_HANDSHAKE ? to_next_block(size) : 0;
}

int wf_tls_pad_ticket(SSL *ssl, void *argument) {
    static const char zeros[LEAST_TICKET_PADDING + BLOCK_BYTES];
    SSL_SESSION *session = SSL_get_session(ssl);
    (void)argument;

    if (!SSL_SESSION_set1_ticket_appdata(session, zeros, LEAST_TICKET_PADDING)) return 0;
    size_t more = to_next_block((size_t)i2d_SSL_SESSION(session, NULL));
    return SSL_SESSION_set1_ticket_appdata(session, zeros, LEAST_TICKET_PADDING + more);
}
