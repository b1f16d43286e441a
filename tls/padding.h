/* Makes the sizes of a simulated handshake repeatable. */
#ifndef WF_TLS_PADDING_H
#define WF_TLS_PADDING_H

#include <openssl/ssl.h>

/* OpenSSL's callbacks for the padding of a record, and for a ticket that is about to be sealed. */
size_t wf_tls_pad_record(SSL *ssl, int type, size_t size, void *argument);
int wf_tls_pad_ticket(SSL *ssl, void *argument);

#endif
