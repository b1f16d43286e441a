/* The certificates that a context trusts. Loading them blocks. */
#ifndef WF_TLS_ROOTS_H
#define WF_TLS_ROOTS_H

#include <openssl/ssl.h>

#include "pem.h"

wf_status wf_tls_trust(SSL_CTX *ssl, wf_tls_chain *roots);

/* Trusts those of `pem`. */
wf_status wf_tls_trust_pem(SSL_CTX *ssl, const wf_pem *pem);

/* Trusts those that the environment names, or else the system's. WF_NOT_FOUND if there are none. */
wf_status wf_tls_trust_system(SSL_CTX *ssl);

#endif
