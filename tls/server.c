/* The server's context: what it asks of clients, which sessions it resumes, and its reloading. */
#include <weft/tls_server.h>

#include <weft/simulation.h>

#include "catalog.h"
#include "handshake.h"
#include "padding.h"
#include "roots.h"
#include "tickets.h"

#define DEFAULT_SESSION_LIFETIME WF_SECONDS(2 * 60 * 60)
#define LONGEST_SESSION_LIFETIME WF_SECONDS(7 * 24 * 60 * 60) /* RFC 8446 section 4.6.1 */

typedef struct server_context {
    wf_tls_context base;
    wf_tls_server_options options;
    wf_tls_catalog catalog;
    unsigned char roots_digest[SHA256_DIGEST_LENGTH];
    wf_ticket_ring tickets; /* under the lock */

    /* Fetched once, since a fetch takes a process-wide lock. */
    EVP_CIPHER *ticket_cipher;
    EVP_MD *sha256;
} server_context;

/* ---- Sessions ---- */

static bool mix_into(unsigned char digest[SHA256_DIGEST_LENGTH], const EVP_MD *sha256,
                     const unsigned char *data, size_t size) {
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool is_done = hash && EVP_DigestInit_ex2(hash, sha256, NULL) &&
                   EVP_DigestUpdate(hash, digest, SHA256_DIGEST_LENGTH) &&
                   EVP_DigestUpdate(hash, data, size) && EVP_DigestFinal_ex(hash, digest, NULL);
    EVP_MD_CTX_free(hash);
    return is_done;
}

/* A resumed handshake shows no certificates, so a session is good only for the name and the client
 * roots that it began with. This callback alone runs before the session is looked up. */
static int confine_session(SSL *ssl, int *alert, void *context) {
    const server_context *server = context;
    unsigned char scope[SHA256_DIGEST_LENGTH];
    memcpy(scope, server->roots_digest, sizeof scope);

    const unsigned char *name;
    size_t size;
    bool has_name = SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &name, &size);
    if ((!has_name || mix_into(scope, server->sha256, name, size)) &&
        SSL_set_session_id_context(ssl, scope, sizeof scope)) {
        return SSL_CLIENT_HELLO_SUCCESS;
    }

    *alert = SSL_AD_INTERNAL_ERROR;
    return SSL_CLIENT_HELLO_ERROR;
}

/* Unless the name is acknowledged, OpenSSL leaves it out of the session. */
static int acknowledge_name(SSL *ssl, int *alert, void *context) {
    (void)ssl, (void)alert, (void)context;
    return SSL_TLSEXT_ERR_OK;
}

static int use_ticket_key(SSL *ssl, unsigned char *name, unsigned char *iv,
                          EVP_CIPHER_CTX *encryption, EVP_MAC_CTX *mac, int sealing) {
    enum {
        FAILED = -1,
        NO_KEY,
        USED,
        USED_AND_RENEW
    };
    server_context *server = wf_tls_context_of(ssl);
    wf_ticket_key key;

    pthread_mutex_lock(&server->base.lock);
    bool is_found = wf_ticket_ring_find(&server->tickets, server->options.session_lifetime,
                                        sealing ? NULL : name, &key);
    pthread_mutex_unlock(&server->base.lock);

    bool is_applied =
        is_found && wf_ticket_key_apply(&key, server->ticket_cipher, sealing, iv, encryption, mac);
    if (is_applied && sealing) memcpy(name, key.name, sizeof key.name);
    OPENSSL_cleanse(&key, sizeof key);
    if (!is_applied) return is_found ? FAILED : NO_KEY;

    /* In TLS 1.3 a client uses each ticket once. */
    return !sealing && SSL_version(ssl) >= TLS1_3_VERSION ? USED_AND_RENEW : USED;
}

/* Ticket after ticket, a session could otherwise outlive the client's certificate. */
static SSL_TICKET_RETURN judge_ticket(SSL *ssl, SSL_SESSION *session, const unsigned char *name,
                                      size_t name_size, SSL_TICKET_STATUS status, void *context) {
    (void)ssl, (void)name, (void)name_size, (void)context;
    if (status != SSL_TICKET_SUCCESS && status != SSL_TICKET_SUCCESS_RENEW) {
        return SSL_TICKET_RETURN_IGNORE_RENEW;
    }

    const X509 *client = SSL_SESSION_get0_peer(session);
    if (client && wf_tls_has_expired(client)) return SSL_TICKET_RETURN_IGNORE_RENEW;
    return status == SSL_TICKET_SUCCESS ? SSL_TICKET_RETURN_USE : SSL_TICKET_RETURN_USE_RENEW;
}

/* Sessions live in tickets alone, so they cost the server no memory and suit every worker. */
static wf_status enable_sessions(server_context *server) {
    SSL_CTX *ssl = server->base.ssl;
    server->ticket_cipher = EVP_CIPHER_fetch(NULL, "AES-256-CBC", NULL);
    server->sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    if (!server->ticket_cipher || !server->sha256) return wf_tls_fail_in_library("set up tickets");

    SSL_CTX_set_session_cache_mode(ssl, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_timeout(ssl, (long)(server->options.session_lifetime / WF_SECONDS(1)));
    SSL_CTX_set_num_tickets(ssl, 1);
    SSL_CTX_set_tlsext_ticket_key_evp_cb(ssl, use_ticket_key);
    SSL_CTX_set_session_ticket_cb(ssl, wf_is_simulated() ? wf_tls_pad_ticket : NULL, judge_ticket,
                                  NULL);
    SSL_CTX_set_client_hello_cb(ssl, confine_session, server);
    SSL_CTX_set_tlsext_servername_callback(ssl, acknowledge_name);
    return WF_OK;
}

/* ---- Loading ---- */

/* Naming the roots lets a client that has several certificates pick the right one. */
static wf_status announce_roots(server_context *server, wf_tls_chain *roots) {
    for (int i = 0; i < sk_X509_num(roots); i++) {
        X509 *root = sk_X509_value(roots, i);
        unsigned char digest[SHA256_DIGEST_LENGTH];

        if (!SSL_CTX_add_client_CA(server->base.ssl, root) ||
            !X509_digest(root, server->sha256, digest, NULL) ||
            !mix_into(server->roots_digest, server->sha256, digest, sizeof digest)) {
            return wf_tls_fail_in_library("add a client root");
        }
    }
    return WF_OK;
}

static wf_status ask_for_certificates(server_context *server) {
    const wf_tls_server_options *options = &server->options;
    int demand = options->client_certificate_optional ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
    SSL_CTX_set_verify(server->base.ssl, SSL_VERIFY_PEER | demand, wf_tls_note_verdict);

    wf_tls_chain *roots;
    wf_status status = wf_pem_read_certificates(&options->client_roots, "client roots", &roots);
    if (status == WF_OK) status = wf_tls_trust(server->base.ssl, roots);
    if (status == WF_OK) status = announce_roots(server, roots);

    wf_tls_chain_free(roots);
    return status;
}

static wf_status check_options(const wf_tls_server_options *options) {
    const char *fault = NULL;
    if (options->session_lifetime < WF_SECONDS(1) ||
        options->session_lifetime > LONGEST_SESSION_LIFETIME) {
        fault = "session_lifetime must be from a second to 7 days";
    } else if (options->other_count > 0 && !options->others) {
        fault = "other_count is set, but not others";
    } else if (options->client_certificate_optional && !wf_pem_is_set(&options->client_roots)) {
        fault = "client_certificate_optional needs client_roots";
    }
    return fault ? wf_fail(WF_BAD_SETTING, "set up a TLS server: %s", fault) : WF_OK;
}

static wf_status load(void *context) {
    server_context *server = context;
    const wf_tls_server_options *options = &server->options;

    wf_status status = check_options(options);
    if (status != WF_OK) return status;

    status = wf_tls_context_begin(&server->base, options->require_tls13, options->log_keys);
    if (status == WF_OK) status = wf_tls_catalog_load(&server->catalog, options, server->base.ssl);
    if (status == WF_OK) status = enable_sessions(server);
    if (status != WF_OK) return status;

    SSL_CTX_set_alpn_select_cb(server->base.ssl, wf_tls_select_protocol, NULL);
    return wf_pem_is_set(&options->client_roots) ? ask_for_certificates(server) : WF_OK;
}

static void destroy(wf_tls_context *context) {
    server_context *server = WF_CONTAINER_OF(context, server_context, base);
    wf_tls_catalog_free(&server->catalog);
    EVP_CIPHER_free(server->ticket_cipher);
    EVP_MD_free(server->sha256);
}

static const wf_tls_role server_role = {
    .kind = {.name = "TLS server", .shared = true, .release = wf_tls_context_close},
    .size = sizeof(server_context),
    .load = load,
    .destroy = destroy,
};

static server_context *make_context(const wf_tls_server_options *given) {
    server_context *server = wf_tls_context_make(&server_role);
    if (!server) return NULL;

    wf_tls_server_options *options = &server->options;
    if (given) *options = *given;
    if (!options->session_lifetime) options->session_lifetime = DEFAULT_SESSION_LIFETIME;
    wf_tls_keep_certificate(&server->base, &options->certificate);
    wf_tls_keep_pem(&server->base, &options->client_roots);

    wf_tls_certificate *others =
        wf_tls_keep(&server->base, options->others, options->other_count * sizeof *others);
    for (size_t i = 0; others && i < options->other_count; i++)
        wf_tls_keep_certificate(&server->base, &others[i]);
    options->others = others;
    return server;
}

wf_op wf_tls_server_open(const wf_tls_server_options *options, wf_tls_server *server) {
    server_context *context = make_context(options);
    if (!context) return wf_always(wf_tls_fail_for_memory());

    return wf_tls_context_open(&context->base, &server->handle);
}

/* ---- Reloading ---- */

static wf_status fail_as_closed(void) {
    return wf_fail(WF_CLOSED, "reload certificates: the TLS server is closed");
}

static wf_status take_over(wf_tls_server server, server_context *fresh) {
    server_context *old = wf_tls_context_hold(server.handle, &server_role);
    if (!old) return fail_as_closed();

    pthread_mutex_lock(&old->base.lock);
    fresh->tickets = old->tickets;
    pthread_mutex_unlock(&old->base.lock);
    wf_tls_context_drop(old);

    return wf_tls_context_replace(server.handle, &fresh->base) ? WF_OK : fail_as_closed();
}

WF_TASK(tls_reload, {
    wf_tls_server server;
    server_context *fresh;
}) {
    WF_TRY(wf_tls_context_load(&self->fresh->base));
    WF_TRY(take_over(self->server, self->fresh));
}
WF_END;

wf_op wf_tls_server_reload(wf_tls_server server, const wf_tls_server_options *options) {
    server_context *old = wf_tls_context_hold(server.handle, &server_role);
    if (!old) return wf_always(fail_as_closed());

    server_context *fresh = make_context(options ? options : &old->options);
    wf_tls_context_drop(old);
    if (!fresh) return wf_always(wf_tls_fail_for_memory());

    return wf_tls_context_give(wf_call(tls_reload, .server = server, .fresh = fresh), &fresh->base);
}

/* ---- Accepting ---- */

static bool prepare(wf_tls_connection *connection) {
    SSL_set_accept_state(connection->ssl);
    return true;
}

wf_op wf_tls_accept(wf_tls_server server, wf_stream lower, const wf_tls_options *options,
                    wf_stream *stream) {
    wf_tls_side side = {.role = &server_role, .context = server.handle, .prepare = prepare};
    return wf_tls_shake_hands(&side, lower, options, stream);
}
