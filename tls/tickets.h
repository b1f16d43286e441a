/* The keys that a server seals its session tickets with.
 *
 * A key seals for one lifetime, and opens for one more, by when its last ticket has expired. Then
 * it is wiped, so that stealing the server's memory does not open old traffic. */
#ifndef WF_TLS_TICKETS_H
#define WF_TLS_TICKETS_H

#include <openssl/evp.h>

#include <weft/clock.h>

enum {
    WF_TICKET_NAME_BYTES = 16,
    WF_TICKET_SECRET_BYTES = 32
};

typedef struct wf_ticket_key {
    bool exists;
    wf_time birth;
    unsigned char name[WF_TICKET_NAME_BYTES];
    unsigned char cipher_secret[WF_TICKET_SECRET_BYTES];
    unsigned char mac_secret[WF_TICKET_SECRET_BYTES];
} wf_ticket_key;

/* The zero value has no key yet. Its user does the locking. */
typedef struct wf_ticket_ring {
    wf_ticket_key current, previous;
} wf_ticket_ring;

/* Rotates the ring if that is due, and copies out the key called `name`, or with NULL, the one to
 * seal with. False if there is no such key. */
bool wf_ticket_ring_find(wf_ticket_ring *ring, wf_duration lifetime, const unsigned char *name,
                         wf_ticket_key *key);

/* Sets up the two contexts of OpenSSL's ticket callback. When sealing, it fills in `iv`. */
bool wf_ticket_key_apply(wf_ticket_key *key, const EVP_CIPHER *cipher, bool sealing,
                         unsigned char *iv, EVP_CIPHER_CTX *encryption, EVP_MAC_CTX *mac);

#endif
