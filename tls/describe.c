/* What a program can ask about an established connection. */
#include <weft/tls_stream.h>

#include "connection.h"
#include "names.h"

/* RFC 4514, with text that is not ASCII left as UTF-8. */
#define NAME_FORMAT (XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB)

bool wf_tls_describe(wf_stream stream, wf_tls_info *info) {
    const wf_tls_connection *connection = wf_stream_find(stream, &wf_tls_transport);
    if (!connection) return false;

    const SSL *ssl = connection->ssl;
    const unsigned char *protocol;
    unsigned protocol_size;
    SSL_get0_alpn_selected(ssl, &protocol, &protocol_size);

    *info = (wf_tls_info){
        .version = SSL_get_version(ssl),
        .cipher = SSL_CIPHER_standard_name(SSL_get_current_cipher(ssl)),
        .server_name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name),
        .alpn = {protocol ? (const char *)protocol : "", protocol_size},
        .resumed = SSL_session_reused(ssl),
    };
    return true;
}

/* ---- The peer's certificate ---- */

/* Its subject, issuer and names, each followed by a zero, and then its DER. */
typedef struct transcript {
    BIO *text;
    size_t name_count;
    bool is_whole;
} transcript;

static void end_string(transcript *record) {
    record->is_whole &= BIO_write(record->text, "", 1) == 1;
}

static void record_party(transcript *record, const X509_NAME *name) {
    record->is_whole &= X509_NAME_print_ex(record->text, name, 0, NAME_FORMAT) >= 0;
    end_string(record);
}

static void record_name(void *context, wf_tls_name_kind kind, wf_bytes name) {
    transcript *record = context;
    (void)kind;

    record->is_whole &= BIO_write(record->text, name.data, (int)name.size) > 0;
    record->name_count++;
    end_string(record);
}

static const char *take_string(const char **cursor) {
    const char *string = *cursor;
    *cursor += strlen(string) + 1;
    return string;
}

static bool hand_over(const transcript *record, wf_tls_peer *peer) {
    char *text;
    size_t size = (size_t)BIO_get_mem_data(record->text, &text);

    wf_resource memory;
    const char **names = wf_task_alloc(record->name_count * sizeof *names + size, &memory);
    if (!names) return false;

    const char *cursor = memcpy(names + record->name_count, text, size);
    const char *end = cursor + size;
    peer->handle = memory.handle;
    peer->subject = take_string(&cursor);
    peer->issuer = take_string(&cursor);
    for (size_t i = 0; i < record->name_count; i++)
        names[i] = take_string(&cursor);

    peer->names = names;
    peer->name_count = record->name_count;
    peer->der = (wf_bytes){cursor, (size_t)(end - cursor)};
    return true;
}

wf_status wf_tls_peer_certificate(wf_stream stream, wf_tls_peer *peer) {
    const wf_tls_connection *connection = wf_stream_find(stream, &wf_tls_transport);
    const X509 *certificate = connection ? SSL_get0_peer_certificate(connection->ssl) : NULL;
    if (!certificate) {
        return wf_fail(WF_NOT_FOUND, "get the peer's certificate: %s",
                       connection ? "it presented none" : "this is no open TLS stream");
    }

    transcript record = {.text = BIO_new(BIO_s_mem()), .is_whole = true};
    if (record.text) {
        record_party(&record, X509_get_subject_name(certificate));
        record_party(&record, X509_get_issuer_name(certificate));
        wf_tls_each_name(certificate, record_name, &record);
    }

    bool is_done = record.text && record.is_whole && i2d_X509_bio(record.text, certificate) &&
                   X509_digest(certificate, EVP_sha256(), peer->sha256, NULL) &&
                   hand_over(&record, peer);
    BIO_free(record.text);
    return is_done ? WF_OK : wf_fail(WF_NO_MEMORY, "get the peer's certificate: out of memory");
}
