/* OpenSSL's errors, in plain words. */
#ifndef WF_TLS_CAUSE_H
#define WF_TLS_CAUSE_H

#include <openssl/err.h>
#include <openssl/x509.h>

#include <weft/status.h>

enum {
    WF_TLS_CAUSE_SIZE = 384,
    WF_TLS_DATE_SIZE = 32
};

typedef struct wf_tls_cause {
    wf_status status;
    bool from_peer; /* the peer said so, or has gone: there is nothing to tell it */
    char text[WF_TLS_CAUSE_SIZE];
} wf_tls_cause;

/* The thread's error queue is shared by all its tasks, and a stale entry would make a call that
 * merely has to wait look like a failure. Looking is far cheaper than clearing. */
static inline void wf_tls_clear_errors(void) {
    if (ERR_peek_error()) ERR_clear_error();
}

/* Keeps the first cause that it is given. */
void wf_tls_cause_set(wf_tls_cause *cause, wf_status status, const char *format, ...) WF_PRINTF(3);

/* Why a call on a connection failed. Empties the error queue. */
void wf_tls_cause_from_queue(wf_tls_cause *cause);

/* Why a peer's certificate is being rejected. */
void wf_tls_cause_from_verifier(wf_tls_cause *cause, X509_STORE_CTX *verifier);

/* OpenSSL's own words for its latest error. Empties the error queue. */
const char *wf_tls_take_reason(void);

/* Fail as "ACTION: reason", and for want of memory. */
wf_status wf_tls_fail_in_library(const char *action);
wf_status wf_tls_fail_for_memory(void);

/* Writes "2031-05-04 12:00:00 UTC", and returns `text`. */
const char *wf_tls_format_date(const ASN1_TIME *date, char text[WF_TLS_DATE_SIZE]);

#endif
