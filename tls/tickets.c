/* Makes, rotates and applies ticket keys. */
#include "tickets.h"

#include <openssl/core_names.h>
#include <openssl/rand.h>

static void rotate(wf_ticket_ring *ring, wf_duration lifetime) {
    wf_time now = wf_recent();
    wf_ticket_key *key = &ring->current;

    if (!key->exists || now - key->birth >= lifetime) {
        ring->previous = *key;
        key->birth = now;
        key->exists = RAND_bytes(key->name, sizeof key->name) > 0 &&
                      RAND_priv_bytes(key->cipher_secret, sizeof key->cipher_secret) > 0 &&
                      RAND_priv_bytes(key->mac_secret, sizeof key->mac_secret) > 0;
    }

    if (ring->previous.exists && now - ring->previous.birth >= 2 * lifetime) {
        OPENSSL_cleanse(&ring->previous, sizeof ring->previous);
    }
}

bool wf_ticket_ring_find(wf_ticket_ring *ring, wf_duration lifetime, const unsigned char *name,
                         wf_ticket_key *key) {
    rotate(ring, lifetime);

    bool is_previous = name && memcmp(name, ring->previous.name, WF_TICKET_NAME_BYTES) == 0;
    *key = is_previous ? ring->previous : ring->current;
    return key->exists && (!name || memcmp(name, key->name, WF_TICKET_NAME_BYTES) == 0);
}

bool wf_ticket_key_apply(wf_ticket_key *key, const EVP_CIPHER *cipher, bool sealing,
                         unsigned char *iv, EVP_CIPHER_CTX *encryption, EVP_MAC_CTX *mac) {
    char digest[] = "SHA256";
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_octet_string(OSSL_MAC_PARAM_KEY, key->mac_secret,
                                          sizeof key->mac_secret),
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest, 0),
        OSSL_PARAM_construct_end(),
    };

    if (sealing && RAND_bytes(iv, EVP_CIPHER_get_iv_length(cipher)) <= 0) return false;
    return EVP_CipherInit_ex2(encryption, cipher, key->cipher_secret, iv, sealing, NULL) &&
           EVP_MAC_CTX_set_params(mac, parameters);
}
