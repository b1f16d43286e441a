/* Reads the names in a certificate, and brings host names to one spelling. */
#include "names.h"

#include <openssl/x509v3.h>

#include <weft/endpoint.h>

static bool is_printable(wf_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < ' ' || text.data[i] > '~') return false;
    }
    return text.size > 0;
}

static wf_bytes bytes_of(const ASN1_STRING *string) {
    return (wf_bytes){(const char *)ASN1_STRING_get0_data(string),
                      (size_t)ASN1_STRING_length(string)};
}

static wf_bytes format_ip(wf_bytes ip, char text[WF_ADDRESS_TEXT_SIZE]) {
    wf_address address = {.family = ip.size == 4 ? WF_FAMILY_IPV4 : WF_FAMILY_IPV6};
    if (ip.size != 4 && ip.size != sizeof address.ip) return (wf_bytes){0};

    memcpy(address.ip, ip.data, ip.size);
    return wf_string(wf_ip_format(&address, text));
}

static void visit_alternative(const GENERAL_NAME *name, wf_tls_name_visitor *visit, void *context) {
    int type;
    const ASN1_STRING *value = GENERAL_NAME_get0_value(name, &type);
    if (type != GEN_DNS && type != GEN_IPADD && type != GEN_EMAIL && type != GEN_URI) return;

    char address[WF_ADDRESS_TEXT_SIZE];
    wf_bytes text = type == GEN_IPADD ? format_ip(bytes_of(value), address) : bytes_of(value);
    if (!is_printable(text)) return;

    wf_tls_name_kind kind = type == GEN_DNS ? WF_TLS_NAME_HOST : WF_TLS_NAME_OTHER;
    visit(context, type == GEN_IPADD ? WF_TLS_NAME_IP : kind, text);
}

void wf_tls_each_name(const X509 *certificate, wf_tls_name_visitor *visit, void *context) {
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    if (names) {
        for (int i = 0; i < sk_GENERAL_NAME_num(names); i++)
            visit_alternative(sk_GENERAL_NAME_value(names, i), visit, context);
        GENERAL_NAMES_free(names);
        return;
    }

    const X509_NAME *subject = X509_get_subject_name(certificate);
    int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
    if (index < 0) return;

    wf_bytes common_name = bytes_of(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
    if (is_printable(common_name)) visit(context, WF_TLS_NAME_HOST, common_name);
}

/* OpenSSL would take a leading dot to mean "any name under this one". */
bool wf_tls_fold_host(wf_bytes host, char folded[WF_NAME_SIZE]) {
    if (host.size > 0 && host.data[host.size - 1] == '.') host.size--;
    if (host.size >= WF_NAME_SIZE || !is_printable(host) || host.data[0] == '.') return false;

    for (size_t i = 0; i < host.size; i++) {
        char letter = host.data[i];
        folded[i] = (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
    }
    folded[host.size] = '\0';
    return true;
}

bool wf_tls_next_item(const char **list, wf_bytes *item) {
    *list += strspn(*list, ", ");
    *item = (wf_bytes){*list, strcspn(*list, ", ")};
    *list += item->size;
    return item->size > 0;
}
