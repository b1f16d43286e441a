/* The BIO through which OpenSSL reaches a connection's lower stream. It has no buffer. */
#ifndef WF_TLS_BIO_H
#define WF_TLS_BIO_H

#include "connection.h"

/* NULL if there is no memory. */
BIO *wf_tls_bio_make(wf_tls_connection *connection);

#endif
