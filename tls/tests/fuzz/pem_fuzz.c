/* Any text is refused with a message, or gives a key, or as many certificates as it has markers
 * for. As PEM or as a peer's DER, a certificate has only names that are safe to compare and log. */
#include <openssl/err.h>

#include "fuzz.h"
#include "names.h"
#include "pem.h"

static void check_name(void *context, wf_tls_name_kind kind, wf_bytes name) {
    (void)context;
    REQUIRE(name.size > 0);
    for (size_t i = 0; i < name.size; i++)
        REQUIRE(name.data[i] >= ' ' && name.data[i] <= '~');

    char folded[WF_NAME_SIZE];
    if (kind != WF_TLS_NAME_HOST || !wf_tls_fold_host(name, folded)) return;
    REQUIRE(folded[0] != '\0' && folded[0] != '.' && strlen(folded) + 1 >= name.size);
}

static void check_outcome(wf_status status) {
    REQUIRE(ERR_peek_error() == 0);
    REQUIRE(status == WF_OK || (status == WF_INVALID && strstr(wf_message(status), "from memory")));
}

static void check_certificates(const wf_pem *pem, const char *text) {
    wf_tls_chain *chain;
    wf_status status = wf_pem_read_certificates(pem, "certificate", &chain);
    check_outcome(status);
    REQUIRE((status == WF_OK) == (chain != NULL));
    if (!chain) return;

    int begun = 0;
    while ((text = strstr(text, "-----BEGIN CERTIFICATE-----"))) {
        begun++;
        text++;
    }
    REQUIRE(sk_X509_num(chain) > 0 && 2 * sk_X509_num(chain) >= begun);

    for (int i = 0; i < sk_X509_num(chain); i++)
        wf_tls_each_name(sk_X509_value(chain, i), check_name, NULL);
    wf_tls_chain_free(chain);
}

/* With no passphrase, since an encrypted key can ask for hours of hashing. */
static void check_key(const wf_pem *pem) {
    EVP_PKEY *key = NULL;
    wf_status status = wf_pem_read_key(pem, NULL, &key);
    check_outcome(status);
    REQUIRE((status == WF_OK) == (key != NULL));
    EVP_PKEY_free(key);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const wf_pem pem = {.text = {(const char *)data, size}};
    char *text = copy_of(pem.text);
    check_certificates(&pem, text);

    /* OpenSSL takes a millisecond to find that there is no key. */
    if (strstr(text, "KEY")) check_key(&pem);
    free(text);

    X509 *certificate = d2i_X509(NULL, &data, (long)size);
    if (certificate) wf_tls_each_name(certificate, check_name, NULL);
    X509_free(certificate);
    return 0;
}
