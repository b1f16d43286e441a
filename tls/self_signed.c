/* Makes a self-signed certificate for development. */
#include <weft/tls_certificate.h>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <weft/endpoint.h>
#include <weft/resource.h>

#include "cause.h"
#include "names.h"

#define ACTION "make a self-signed certificate"

enum {
    SERIAL_BITS = 127,
    VALID_DAYS = 90,
    CLOCK_SKEW_SECONDS = 60 * 60
};

static wf_status add_alternative(GENERAL_NAMES *names, wf_bytes text) {
    char host[WF_NAME_SIZE];
    if (!wf_tls_fold_host(text, host)) {
        return wf_fail(WF_INVALID, ACTION ": \"%.*s\" is no host name", (int)text.size, text.data);
    }

    wf_address address;
    int type = wf_ip_parse(text, &address) ? GEN_IPADD : GEN_DNS;
    GENERAL_NAME *name = a2i_GENERAL_NAME(NULL, NULL, NULL, type, host, 0);
    if (name && sk_GENERAL_NAME_push(names, name) > 0) return WF_OK;

    GENERAL_NAME_free(name);
    return wf_tls_fail_in_library(ACTION);
}

static wf_status add_alternatives(X509 *certificate, const char *list) {
    GENERAL_NAMES *names = GENERAL_NAMES_new();
    wf_status status = names ? WF_OK : wf_tls_fail_in_library(ACTION);

    for (wf_bytes name; status == WF_OK && wf_tls_next_item(&list, &name);)
        status = add_alternative(names, name);

    if (status == WF_OK && sk_GENERAL_NAME_num(names) == 0) {
        status = wf_fail(WF_INVALID, ACTION ": no name is given");
    }
    if (status == WF_OK && X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0, 0) <= 0) {
        status = wf_tls_fail_in_library(ACTION);
    }

    GENERAL_NAMES_free(names);
    return status;
}

static bool add_extension(X509 *certificate, int id, const char *value) {
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, NULL, id, value);
    bool is_added = extension && X509_add_ext(certificate, extension, -1);

    X509_EXTENSION_free(extension);
    return is_added;
}

/* Browsers refuse two certificates with one issuer and serial number, and verifiers look a root up
 * by its subject, so both are made unique. */
static bool set_parties(X509 *certificate) {
    BIGNUM *serial = BN_new();
    X509_NAME *name = X509_NAME_new();
    char text[64];

    bool is_set = serial && name && BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, 0) &&
                  BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate));
    if (is_set) {
        unsigned long tag = (unsigned long)BN_mod_word(serial, UINT32_MAX);
        snprintf(text, sizeof text, "Weft development %08lx", tag);
        is_set = X509_NAME_add_entry_by_NID(name, NID_commonName, MBSTRING_ASC,
                                            (const unsigned char *)text, -1, -1, 0) &&
                 X509_set_subject_name(certificate, name) &&
                 X509_set_issuer_name(certificate, name);
    }

    X509_NAME_free(name);
    BN_free(serial);
    return is_set;
}

/* It is no authority, so trusting it trusts nothing else. */
static bool complete(X509 *certificate, EVP_PKEY *key) {
    return X509_set_version(certificate, X509_VERSION_3) && set_parties(certificate) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), 0, -CLOCK_SKEW_SECONDS, NULL) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), VALID_DAYS, 0, NULL) &&
           add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
           add_extension(certificate, NID_ext_key_usage, "serverAuth,clientAuth") &&
           X509_set_pubkey(certificate, key) && X509_sign(certificate, key, EVP_sha256()) > 0;
}

static wf_status hand_over(X509 *certificate, EVP_PKEY *key, wf_tls_certificate *result) {
    BIO *pem = BIO_new(BIO_s_mem());
    bool is_written = pem && PEM_write_bio_X509(pem, certificate);
    size_t chain_size = is_written ? BIO_ctrl_pending(pem) : 0;
    is_written = is_written && PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL);

    size_t size = is_written ? BIO_ctrl_pending(pem) : 0;
    char *text = is_written ? wf_task_alloc(size, NULL) : NULL;
    if (text) {
        BIO_read(pem, text, (int)size);
        *result = (wf_tls_certificate){.chain.text = {text, chain_size},
                                       .key.text = {text + chain_size, size - chain_size}};
    }

    BIO_free(pem);
    return text ? WF_OK : wf_fail(WF_NO_MEMORY, ACTION ": out of memory");
}

wf_status wf_tls_self_signed(const char *names, wf_tls_certificate *result) {
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    X509 *certificate = X509_new();

    wf_status status = key && certificate ? WF_OK : wf_tls_fail_in_library(ACTION);
    if (status == WF_OK) {
        status = add_alternatives(certificate, names ? names : "localhost,127.0.0.1,::1");
    }
    if (status == WF_OK && !complete(certificate, key)) status = wf_tls_fail_in_library(ACTION);
    if (status == WF_OK) status = hand_over(certificate, key, result);

    X509_free(certificate);
    EVP_PKEY_free(key);
    return status;
}
