/* Reads PEM from a file or from memory, and says what is wrong with it. */
#include "pem.h"

#include <errno.h>
#include <stdarg.h>

#include <openssl/pem.h>

#include "cause.h"

enum {
    MOST_PEM_BYTES = 16 * 1024 * 1024,
    PIECE_BYTES = 4096
};

wf_status wf_pem_fail(wf_status status, const char *what, const wf_pem *pem, const char *format,
                      ...) {
    char cause[WF_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    ERR_clear_error();
    return wf_fail(status, "load %s %s: %s", what, pem->file ? pem->file : "from memory", cause);
}

/* ---- The text ---- */

static wf_bytes text_in(BIO *memory) {
    char *data;
    long size = BIO_get_mem_data(memory, &data);
    return size > 0 ? (wf_bytes){data, (size_t)size} : wf_string("");
}

/* Gives an errno value. OpenSSL opens the file, since it takes UTF-8 paths on every system. */
static int copy_file(const char *path, BIO *memory) {
    BIO *file = BIO_new_file(path, "rb");
    if (!file) return errno;

    char piece[PIECE_BYTES];
    int error = 0;
    errno = 0;
    for (int size; !error && (size = BIO_read(file, piece, sizeof piece)) > 0; errno = 0) {
        if (BIO_write(memory, piece, size) != size) error = ENOMEM;
        if (text_in(memory).size > MOST_PEM_BYTES) error = EFBIG;
    }
    if (!error && !BIO_eof(file)) error = errno ? errno : EIO;

    OPENSSL_cleanse(piece, sizeof piece);
    BIO_free(file);
    return error;
}

static int copy_text(wf_bytes text, BIO *memory) {
    if (text.size > MOST_PEM_BYTES) return EFBIG;
    return text.size == 0 || BIO_write(memory, text.data, (int)text.size) > 0 ? 0 : ENOMEM;
}

/* `memory` is NULL if it could not be made. */
static wf_status load_text(const wf_pem *pem, const char *what, BIO *memory) {
    if (pem->file && pem->text.data) {
        return wf_pem_fail(WF_INVALID, what, pem, "both a file and text are given");
    }

    int error = ENOMEM;
    if (memory) error = pem->file ? copy_file(pem->file, memory) : copy_text(pem->text, memory);
    if (error == EFBIG) return wf_pem_fail(WF_TOO_LARGE, what, pem, "it is larger than 16 MiB");
    if (error) return wf_pem_fail(wf_status_from_errno(error), what, pem, "%s", strerror(error));

    if (text_in(memory).size == 0) return wf_pem_fail(WF_INVALID, what, pem, "it is empty");
    return WF_OK;
}

static int count_of(wf_bytes text, const char *part) {
    size_t size = strlen(part);
    int count = 0;

    for (size_t at = 0; at + size <= text.size; at++)
        count += text.data[at] == part[0] && memcmp(text.data + at, part, size) == 0;
    return count;
}

static const char *why_none(wf_bytes text, const char *otherwise) {
    bool is_binary = memchr(text.data, '\0', text.size);
    return is_binary ? "it is not PEM text, but binary (DER or PKCS #12) or UTF-16" : otherwise;
}

#define LAYOUT_RULE                                                                   \
    "it must be whole, with its BEGIN and END markers alone at the start of a line, " \
    "and each line ended by LF or CRLF"

/* ---- Passphrases ---- */

typedef struct passphrase_request {
    const char *passphrase;
    bool was_asked;
} passphrase_request;

/* Without a callback, OpenSSL would prompt on the terminal. */
static int supply_passphrase(char *buffer, int capacity, int is_writing, void *context) {
    passphrase_request *request = context;
    (void)is_writing;

    request->was_asked = true;
    size_t size = request->passphrase ? strlen(request->passphrase) : SIZE_MAX;
    if (size > (size_t)capacity) return -1;

    memcpy(buffer, request->passphrase, size);
    return (int)size;
}

/* ---- Certificates ---- */

static wf_status parse_certificates(const wf_pem *pem, const char *what, wf_bytes text,
                                    wf_tls_chain *chain) {
    BIO *input = BIO_new_mem_buf(text.data, (int)text.size);
    bool has_memory = input && chain;
    passphrase_request none = {0};

    for (X509 *next;
         has_memory && (next = PEM_read_bio_X509_AUX(input, NULL, supply_passphrase, &none));) {
        has_memory = sk_X509_push(chain, next) > 0;
        if (!has_memory) X509_free(next);
    }
    BIO_free(input);
    if (!has_memory) return wf_pem_fail(WF_NO_MEMORY, what, pem, "out of memory");

    /* OpenSSL takes a block whose first line is out of place for a comment. */
    int count = sk_X509_num(chain);
    int markers = count_of(text, "CERTIFICATE-----");
    if (2 * count < markers) {
        return wf_pem_fail(WF_INVALID, what, pem, "a certificate in it is damaged: " LAYOUT_RULE);
    }
    if (count > 0) return WF_OK;

    bool has_key = count_of(text, "PRIVATE KEY-----") > 0;
    return wf_pem_fail(WF_INVALID, what, pem, "%s",
                       why_none(text, has_key ? "it has a private key, but no certificate"
                                              : "it has no line \"-----BEGIN CERTIFICATE-----\""));
}

wf_status wf_pem_read_certificates(const wf_pem *pem, const char *what, wf_tls_chain **chain) {
    BIO *memory = BIO_new(BIO_s_mem());
    *chain = sk_X509_new_null();

    wf_status status = load_text(pem, what, memory);
    if (status == WF_OK) status = parse_certificates(pem, what, text_in(memory), *chain);
    if (status != WF_OK) {
        wf_tls_chain_free(*chain);
        *chain = NULL;
    }

    BIO_free(memory);
    ERR_clear_error();
    return status;
}

/* ---- Keys ---- */

static const char *why_no_key(wf_bytes text, const passphrase_request *request) {
    if (request->was_asked) {
        return request->passphrase ? "the passphrase is wrong"
                                   : "it is encrypted, and no passphrase was given";
    }
    if (count_of(text, "OPENSSH PRIVATE KEY") > 0) return "it is an SSH key";
    if (count_of(text, "PRIVATE KEY-----") > 0) return "the key in it is damaged: " LAYOUT_RULE;
    return why_none(text, "it has no private key");
}

static wf_status parse_key(const wf_pem *pem, wf_bytes text, const char *passphrase,
                           EVP_PKEY **key) {
    BIO *input = BIO_new_mem_buf(text.data, (int)text.size);
    if (!input) return wf_pem_fail(WF_NO_MEMORY, "key", pem, "out of memory");

    passphrase_request request = {.passphrase = passphrase};
    *key = PEM_read_bio_PrivateKey(input, NULL, supply_passphrase, &request);
    BIO_free(input);
    return *key ? WF_OK : wf_pem_fail(WF_INVALID, "key", pem, "%s", why_no_key(text, &request));
}

wf_status wf_pem_read_key(const wf_pem *pem, const char *passphrase, EVP_PKEY **key) {
    BIO *memory = BIO_new(BIO_s_mem());

    wf_status status = load_text(pem, "key", memory);
    if (status == WF_OK) status = parse_key(pem, text_in(memory), passphrase, key);

    BIO_free(memory);
    ERR_clear_error();
    return status;
}
