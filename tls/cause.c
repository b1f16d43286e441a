/* Turns OpenSSL's reasons, alerts and verdicts into causes that a person can act on. */
#include "cause.h"

#include <stdarg.h>
#include <time.h>

#include <openssl/ssl.h>

#include "names.h"

#define ALERT(name) (SSL_AD_REASON_OFFSET + SSL_AD_##name)

static const struct {
    int reason;
    wf_status status;
    const char *text;
} known_reasons[] = {
    {SSL_R_HTTP_REQUEST, WF_PROTOCOL, "plain HTTP was sent to a TLS port"},
    {SSL_R_HTTPS_PROXY_REQUEST, WF_PROTOCOL, "plain HTTP was sent to a TLS port"},
    {SSL_R_WRONG_VERSION_NUMBER, WF_PROTOCOL, "the peer does not speak TLS"},
    {SSL_R_PACKET_LENGTH_TOO_LONG, WF_PROTOCOL, "the peer does not speak TLS"},
    {SSL_R_UNSUPPORTED_PROTOCOL, WF_PROTOCOL, "the peer's version of TLS is too old"},
    {SSL_R_VERSION_TOO_LOW, WF_PROTOCOL, "the peer's version of TLS is too old"},
    {SSL_R_NO_SHARED_CIPHER, WF_PROTOCOL, "the peer offers no cipher suite that is accepted here"},
    {SSL_R_NO_APPLICATION_PROTOCOL, WF_PROTOCOL, "there is no common application protocol (ALPN)"},
    {SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE, WF_UNTRUSTED, "the peer presented no certificate"},
    {SSL_R_DECRYPTION_FAILED_OR_BAD_RECORD_MAC, WF_PROTOCOL, "a record was changed on its way"},
    {ALERT(NO_APPLICATION_PROTOCOL), WF_PROTOCOL, "there is no common application protocol (ALPN)"},
    {ALERT(PROTOCOL_VERSION), WF_PROTOCOL, "the peer accepts no version of TLS that is offered"},
    {ALERT(CERTIFICATE_REQUIRED), WF_UNTRUSTED, "the peer requires a client certificate"},
    {ALERT(UNKNOWN_CA), WF_UNTRUSTED, "the peer does not know the issuer of our certificate"},
    {ALERT(CERTIFICATE_EXPIRED), WF_UNTRUSTED, "the peer says that our certificate has expired"},
    {ALERT(CERTIFICATE_REVOKED), WF_UNTRUSTED, "the peer says that our certificate is revoked"},
    {ALERT(BAD_CERTIFICATE), WF_UNTRUSTED, "the peer rejected our certificate"},
    {ALERT(UNSUPPORTED_CERTIFICATE), WF_UNTRUSTED, "the peer rejected our certificate"},
    {ALERT(CERTIFICATE_UNKNOWN), WF_UNTRUSTED, "the peer rejected our certificate"},
};

void wf_tls_cause_set(wf_tls_cause *cause, wf_status status, const char *format, ...) {
    if (cause->status != WF_OK) return;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause->text, sizeof cause->text, format, arguments);
    va_end(arguments);
    cause->status = status;
}

const char *wf_tls_take_reason(void) {
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return reason ? reason : "OpenSSL gives no reason";
}

wf_status wf_tls_fail_in_library(const char *action) {
    return wf_fail(WF_FAILED, "%s: %s", action, wf_tls_take_reason());
}

wf_status wf_tls_fail_for_memory(void) {
    return wf_fail(WF_NO_MEMORY, "set up TLS: out of memory");
}

static void explain_error(wf_tls_cause *cause, unsigned long error) {
    int reason = ERR_GET_REASON(error);
    if (reason == ERR_R_MALLOC_FAILURE) wf_tls_cause_set(cause, WF_NO_MEMORY, "out of memory");
    if (ERR_GET_LIB(error) != ERR_LIB_SSL) return;

    for (size_t i = 0; i < WF_COUNT_OF(known_reasons); i++) {
        if (known_reasons[i].reason != reason) continue;
        wf_tls_cause_set(cause, known_reasons[i].status, "%s", known_reasons[i].text);
    }

    int alert = reason - SSL_AD_REASON_OFFSET;
    if (alert < 0 || alert > UINT8_MAX) return;

    cause->from_peer = true;
    wf_tls_cause_set(cause, WF_PROTOCOL, "the peer gave up with the alert \"%s\"",
                     SSL_alert_desc_string_long(alert));
}

void wf_tls_cause_from_queue(wf_tls_cause *cause) {
    const char *first_reason = ERR_reason_error_string(ERR_peek_error());
    for (unsigned long error; (error = ERR_get_error());)
        explain_error(cause, error);

    wf_tls_cause_set(cause, WF_PROTOCOL, "%s", first_reason ? first_reason : "protocol error");
}

const char *wf_tls_format_date(const ASN1_TIME *date, char text[WF_TLS_DATE_SIZE]) {
    struct tm parts;
    bool is_written = ASN1_TIME_to_tm(date, &parts) &&
                      strftime(text, WF_TLS_DATE_SIZE, "%Y-%m-%d %H:%M:%S UTC", &parts);
    return is_written ? text : "an unreadable date";
}

/* ---- Verdicts on a peer's certificate ---- */

static void append_name(void *context, wf_tls_name_kind kind, wf_bytes name) {
    if (kind == WF_TLS_NAME_OTHER) return;

    char *list = context;
    size_t used = strlen(list);
    snprintf(list + used, WF_TLS_CAUSE_SIZE - used, "%s%.*s", used ? ", " : "", (int)name.size,
             name.data);
}

void wf_tls_cause_from_verifier(wf_tls_cause *cause, X509_STORE_CTX *verifier) {
    const X509 *certificate = X509_STORE_CTX_get_current_cert(verifier);
    int verdict = X509_STORE_CTX_get_error(verifier);
    const char *whose = X509_STORE_CTX_get_error_depth(verifier) == 0
                            ? "the peer's certificate"
                            : "a certificate in the peer's chain";
    char detail[WF_TLS_CAUSE_SIZE] = "";

    switch (certificate ? verdict : X509_V_ERR_UNSPECIFIED) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
        wf_tls_cause_set(cause, WF_UNTRUSTED, "%s expired on %s", whose,
                         wf_tls_format_date(X509_get0_notAfter(certificate), detail));
        break;
    case X509_V_ERR_CERT_NOT_YET_VALID:
        wf_tls_cause_set(cause, WF_UNTRUSTED, "%s is not valid until %s", whose,
                         wf_tls_format_date(X509_get0_notBefore(certificate), detail));
        break;
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        wf_tls_each_name(certificate, append_name, detail);
        wf_tls_cause_set(cause, WF_UNTRUSTED, "%s has the wrong name: it is for %s", whose,
                         detail[0] ? detail : "no host");
        break;
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
        wf_tls_cause_set(cause, WF_UNTRUSTED, "%s is self-signed, and not a trusted root", whose);
        break;
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
        X509_NAME_oneline(X509_get_issuer_name(certificate), detail, sizeof detail);
        wf_tls_cause_set(cause, WF_UNTRUSTED, "%s has an unknown issuer: %s", whose, detail);
        break;
    default:
        wf_tls_cause_set(cause, WF_UNTRUSTED, "%s is rejected: %s", whose,
                         X509_verify_cert_error_string(verdict));
    }
}
