/* A context's life, and the defaults that servers and clients share. */
#include "context.h"

#include <errno.h>
#include <stdlib.h>

#include <weft/memory.h>
#include <weft/primitive.h>
#include <weft/simulation.h>

#include "cause.h"
#include "padding.h"

/* Forward secrecy and AEAD only. AES-128 leads as the cheapest where the processor helps; a client
 * that lacks the help says so by putting ChaCha20 first, and then gets it. */
#define TLS13_SUITES "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"
#define TLS12_SUITES "ECDHE+AESGCM+AES128:ECDHE+AESGCM:ECDHE+CHACHA20"

/* 112 bits: no RSA key under 2,048 bits, and no SHA-1 signature. */
enum {
    LEAST_SECURITY_LEVEL = 2
};

typedef struct wf_tls_copy {
    struct wf_tls_copy *next;
    size_t size;
    _Alignas(max_align_t) char bytes[];
} wf_tls_copy;

/* ---- Making ---- */

void *wf_tls_context_make(const wf_tls_role *role) {
    wf_tls_context *context = wf_alloc_shared(role->size);
    if (!context) return NULL;

    memset(context, 0, role->size);
    context->role = role;
    context->references = 1;
    pthread_mutex_init(&context->lock, NULL);
    return context;
}

void *wf_tls_keep(wf_tls_context *context, const void *data, size_t size) {
    if (!data) return NULL;

    wf_tls_copy *copy = wf_alloc_shared(sizeof *copy + size + 1);
    if (!copy) {
        context->lacks_memory = true;
        return NULL;
    }

    copy->next = context->copies;
    copy->size = size;
    copy->bytes[size] = '\0';
    context->copies = copy;
    return memcpy(copy->bytes, data, size);
}

static void keep_text(wf_tls_context *context, const char **text) {
    if (*text) *text = wf_tls_keep(context, *text, strlen(*text));
}

void wf_tls_keep_pem(wf_tls_context *context, wf_pem *pem) {
    keep_text(context, &pem->file);
    pem->text.data = wf_tls_keep(context, pem->text.data, pem->text.size);
}

void wf_tls_keep_certificate(wf_tls_context *context, wf_tls_certificate *certificate) {
    wf_tls_keep_pem(context, &certificate->chain);
    wf_tls_keep_pem(context, &certificate->key);
    keep_text(context, &certificate->passphrase);
}

wf_op wf_tls_context_give(wf_op call, wf_tls_context *context) {
    wf_resource reference;
    wf_status status = wf_own(context, wf_tls_context_drop, &reference);
    if (status != WF_OK) {
        wf_discard(call);
        return wf_always(status);
    }

    wf_give(call, reference);
    return call;
}

wf_op wf_tls_context_load(wf_tls_context *context) {
    if (context->lacks_memory) return wf_always(wf_tls_fail_for_memory());
    return wf_offload(context->role->load, context);
}

/* ---- Defaults ---- */

static void write_key_log(const SSL *ssl, const char *line) {
    const wf_tls_context *context = wf_tls_context_of(ssl);
    fprintf(context->key_log, "%s\n", line);
    fflush(context->key_log);
}

static wf_status open_key_log(wf_tls_context *context) {
    const char *path = getenv("SSLKEYLOGFILE");
    if (!path || !*path) return WF_OK;

    context->key_log = fopen(path, "ab");
    if (!context->key_log) {
        return wf_fail(WF_BAD_SETTING, "open SSLKEYLOGFILE %s: %s", path, strerror(errno));
    }

    SSL_CTX_set_keylog_callback(context->ssl, write_key_log);
    return WF_OK;
}

wf_status wf_tls_context_begin(wf_tls_context *context, bool require_tls13, bool log_keys) {
    ERR_clear_error();
    SSL_CTX *ssl = context->ssl = SSL_CTX_new(TLS_method());
    if (!ssl || !SSL_CTX_set_app_data(ssl, context) ||
        !SSL_CTX_set_ciphersuites(ssl, TLS13_SUITES) ||
        !SSL_CTX_set_cipher_list(ssl, TLS12_SUITES)) {
        return wf_tls_fail_in_library("set up TLS");
    }

    /* The system's configuration may be stricter, and then stands. */
    int least_version = require_tls13 ? TLS1_3_VERSION : TLS1_2_VERSION;
    if (SSL_CTX_get_min_proto_version(ssl) < least_version) {
        SSL_CTX_set_min_proto_version(ssl, least_version);
    }
    if (SSL_CTX_get_security_level(ssl) < LEAST_SECURITY_LEVEL) {
        SSL_CTX_set_security_level(ssl, LEAST_SECURITY_LEVEL);
    }

    SSL_CTX_set_options(ssl, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION |
                                 SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
    SSL_CTX_set_mode(ssl, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                              SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_read_ahead(ssl, 1);

    /* What is given as trusted is trusted, even if it is an intermediate or a peer's own. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(ssl), X509_V_FLAG_PARTIAL_CHAIN);

    if (wf_is_simulated()) SSL_CTX_set_record_padding_callback(ssl, wf_tls_pad_record);
    return log_keys ? open_key_log(context) : WF_OK;
}

/* ---- Sharing ---- */

static wf_status share(wf_tls_context *context, wf_handle *handle) {
    wf_tls_context **state = wf_resource_make(&context->role->kind, sizeof(void *), handle);
    if (!state) return wf_tls_fail_for_memory();

    context->references++;
    *state = context;
    wf_resource_give_back(*handle);
    return WF_OK;
}

WF_TASK(tls_open, {
    wf_tls_context *context;
    wf_handle *handle;
}) {
    WF_TRY(wf_tls_context_load(self->context));
    WF_TRY(share(self->context, self->handle));
}
WF_END;

wf_op wf_tls_context_open(wf_tls_context *context, wf_handle *handle) {
    wf_check_output(handle);
    return wf_tls_context_give(wf_call(tls_open, .context = context, .handle = handle), context);
}

void *wf_tls_context_hold(wf_handle handle, const wf_tls_role *role) {
    wf_tls_context **state = wf_resource_lock(handle, &role->kind);
    if (!state) return NULL;

    wf_tls_context *context = *state;
    context->references++;
    wf_resource_unlock(state);
    return context;
}

bool wf_tls_context_replace(wf_handle handle, wf_tls_context *context) {
    wf_tls_context **state = wf_resource_lock(handle, &context->role->kind);
    if (!state) return false;

    wf_tls_context *previous = *state;
    context->references++;
    *state = context;
    wf_resource_unlock(state);

    wf_tls_context_drop(previous);
    return true;
}

void wf_tls_context_drop(void *pointer) {
    wf_tls_context *context = pointer;
    if (--context->references > 0) return;

    context->role->destroy(context);
    SSL_CTX_free(context->ssl);
    if (context->key_log) fclose(context->key_log);

    for (wf_tls_copy *copy; (copy = context->copies);) {
        context->copies = copy->next;
        OPENSSL_cleanse(copy->bytes, copy->size);
        free(copy);
    }

    pthread_mutex_destroy(&context->lock);
    OPENSSL_cleanse(context, context->role->size);
    free(context);
}

void wf_tls_context_close(void *state, bool clean) {
    (void)clean;
    wf_tls_context_drop(*(wf_tls_context **)state);
}
