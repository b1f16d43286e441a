/* The client's context: whom it trusts, which name it expects, and which session it offers. */
#include <weft/tls_client.h>

#include <openssl/x509v3.h>

#include <weft/net.h>

#include "handshake.h"
#include "identity.h"
#include "roots.h"
#include "sessions.h"

typedef struct client_context {
    wf_tls_context base;
    wf_tls_client_options options;
    wf_tls_identity identity;
    wf_session_cache sessions; /* under the lock */
} client_context;

/* ---- Sessions ---- */

static int save_session(SSL *ssl, SSL_SESSION *session) {
    client_context *client = wf_tls_context_of(ssl);

    pthread_mutex_lock(&client->base.lock);
    wf_session_cache_put(&client->sessions, wf_tls_connection_of(ssl)->server, session);
    pthread_mutex_unlock(&client->base.lock);
    return 0; /* no reference was kept */
}

/* A resumed handshake checks no certificate, so a session goes only to the host that it is from,
 * and only while the certificate that it began with lasts. */
static bool offer_session(wf_tls_connection *connection, const char *host) {
    wf_address peer;
    if (wf_peer_address(connection->lower, &peer) != WF_OK) peer.port = 0;

    char server[WF_NAME_SIZE + sizeof ":65535"];
    snprintf(server, sizeof server, "%s:%u", host, (unsigned)peer.port);
    connection->server = OPENSSL_strdup(server);
    if (!connection->server) return false;

    client_context *client = wf_tls_context_of(connection->ssl);
    pthread_mutex_lock(&client->base.lock);
    SSL_SESSION *session = wf_session_cache_take(&client->sessions, server);
    pthread_mutex_unlock(&client->base.lock);

    const X509 *certificate = session ? SSL_SESSION_get0_peer(session) : NULL;
    bool is_usable = certificate && !wf_tls_has_expired(certificate);
    bool is_set = !is_usable || SSL_set_session(connection->ssl, session);
    SSL_SESSION_free(session);
    return is_set;
}

/* ---- Loading ---- */

static wf_status load(void *context) {
    client_context *client = context;
    const wf_tls_client_options *options = &client->options;
    const wf_tls_certificate *own = &options->certificate;

    wf_status status = wf_tls_context_begin(context, options->require_tls13, options->log_keys);
    SSL_CTX *ssl = client->base.ssl;
    if (status == WF_OK && (wf_pem_is_set(&own->chain) || wf_pem_is_set(&own->key))) {
        status = wf_tls_identity_load(&client->identity, own, ssl);
    }
    if (status != WF_OK) return status;

    SSL_CTX_set_session_cache_mode(ssl, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
    SSL_CTX_sess_set_new_cb(ssl, save_session);
    if (options->unsafe_skip_verification) return WF_OK;

    SSL_CTX_set_verify(ssl, SSL_VERIFY_PEER, wf_tls_note_verdict);
    X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(ssl), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (!wf_pem_is_set(&options->roots)) return wf_tls_trust_system(ssl);
    return wf_tls_trust_pem(ssl, &options->roots);
}

static void destroy(wf_tls_context *context) {
    client_context *client = WF_CONTAINER_OF(context, client_context, base);
    wf_tls_identity_free(&client->identity);
    wf_session_cache_free(&client->sessions);
}

static const wf_tls_role client_role = {
    .kind = {.name = "TLS client", .shared = true, .release = wf_tls_context_close},
    .size = sizeof(client_context),
    .load = load,
    .destroy = destroy,
};

wf_op wf_tls_client_open(const wf_tls_client_options *options, wf_tls_client *client) {
    client_context *context = wf_tls_context_make(&client_role);
    if (!context) return wf_always(wf_tls_fail_for_memory());

    if (options) context->options = *options;
    wf_tls_keep_pem(&context->base, &context->options.roots);
    wf_tls_keep_certificate(&context->base, &context->options.certificate);
    return wf_tls_context_open(&context->base, &client->handle);
}

/* ---- Connecting ---- */

/* An IP address is checked as one, and is never sent as a name (RFC 6066 section 3). */
static bool expect_host(SSL *ssl, char *host) {
    X509_VERIFY_PARAM *checks = SSL_get0_param(ssl);

    wf_address address;
    if (wf_ip_parse(wf_string(host), &address)) {
        size_t size = address.family == WF_FAMILY_IPV4 ? 4 : sizeof address.ip;
        return X509_VERIFY_PARAM_set1_ip(checks, address.ip, size);
    }
    return X509_VERIFY_PARAM_set1_host(checks, host, 0) && SSL_set_tlsext_host_name(ssl, host);
}

static bool prepare(wf_tls_connection *connection) {
    SSL *ssl = connection->ssl;
    wf_tls_handshake *handshake = connection->handshake;
    const wf_tls_protocols *protocols = &handshake->protocols;

    SSL_set_connect_state(ssl);
    return expect_host(ssl, handshake->side.host) &&
           SSL_set_alpn_protos(ssl, protocols->list, protocols->size) == 0 &&
           offer_session(connection, handshake->side.host);
}

wf_op wf_tls_connect(wf_tls_client client, wf_stream lower, const char *host,
                     const wf_tls_options *options, wf_stream *stream) {
    wf_tls_side side = {.role = &client_role, .context = client.handle, .prepare = prepare};
    if (!host || !wf_tls_fold_host(wf_string(host), side.host)) {
        return wf_always(wf_fail(WF_INVALID, "TLS handshake with \"%s\": that is no host name",
                                 host ? host : ""));
    }
    return wf_tls_shake_hands(&side, lower, options, stream);
}
