/* A context: one loading of a server's or a client's options.
 *
 * It is made on a worker, loaded on the blocking pool, and only then shared. The resource holds one
 * reference and each connection another, so a reload or a close pulls nothing from under them. */
#ifndef WF_TLS_CONTEXT_H
#define WF_TLS_CONTEXT_H

#include <pthread.h>
#include <stdio.h>

#include <openssl/ssl.h>

#include <weft/offload.h>
#include <weft/tls_certificate.h>

typedef struct wf_tls_context wf_tls_context;

/* What differs between a server and a client, each of which begins with a wf_tls_context. */
typedef struct wf_tls_role {
    wf_resource_kind kind; /* shared; its `release` is wf_tls_context_close() */
    size_t size;
    wf_job_function *load;
    void (*destroy)(wf_tls_context *context);
} wf_tls_role;

struct wf_tls_context {
    const wf_tls_role *role;
    _Atomic size_t references;
    SSL_CTX *ssl;
    FILE *key_log;

    /* Guards what the role changes after loading. Only handshakes take it. */
    pthread_mutex_t lock;

    struct wf_tls_copy *copies;
    bool lacks_memory; /* a copy failed */
};

/* ---- Making ---- */

/* Zeroed, with one reference; NULL if there is no memory. */
void *wf_tls_context_make(const wf_tls_role *role);

/* A copy of `data`, followed by a zero, that lasts as long as the context and is then wiped. A lack
 * of memory gives NULL, and is reported by wf_tls_context_load(). NULL stays NULL. */
void *wf_tls_keep(wf_tls_context *context, const void *data, size_t size);

/* Point their argument at such copies. */
void wf_tls_keep_pem(wf_tls_context *context, wf_pem *pem);
void wf_tls_keep_certificate(wf_tls_context *context, wf_tls_certificate *certificate);

/* Has the task of `call` hold the caller's reference, so it is dropped even if that never runs. */
WF_MUST_USE wf_op wf_tls_context_give(wf_op call, wf_tls_context *context);

/* Runs the role's `load` on the blocking pool. */
WF_MUST_USE wf_op wf_tls_context_load(wf_tls_context *context);

/* In the role's `load`: makes `context->ssl`, with the defaults of both roles. */
wf_status wf_tls_context_begin(wf_tls_context *context, bool require_tls13, bool log_keys);

/* ---- Sharing ---- */

/* Takes over `context`, loads it, and gives the waiting task a resource that holds it. */
WF_MUST_USE wf_op wf_tls_context_open(wf_tls_context *context, wf_handle *handle);

/* A new reference to a resource's context, or NULL if it is closed. */
void *wf_tls_context_hold(wf_handle handle, const wf_tls_role *role);

/* Has the resource hold `context` instead. False if it is closed. */
bool wf_tls_context_replace(wf_handle handle, wf_tls_context *context);

/* Drops a reference. */
void wf_tls_context_drop(void *context);

void wf_tls_context_close(void *state, bool clean);

/* The context that a connection was made from. */
static inline void *wf_tls_context_of(const SSL *ssl) {
    return SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
}

#endif
