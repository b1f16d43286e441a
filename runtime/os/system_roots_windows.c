/* The trusted roots of Windows: the user's view of the store "ROOT", which has the machine's too.
 */
#include <weft/system_roots.h>

#include <stdlib.h>

#include "os/call_windows.h"

#include <wincrypt.h>

/* The store can trust a root for some purposes only, such as signing code. */
static bool may_vouch_for_servers(const CERT_CONTEXT *root) {
    DWORD size = 0;
    if (!CertGetEnhancedKeyUsage(root, 0, NULL, &size)) return false;

    bool allowed = false;
    CERT_ENHKEY_USAGE *uses = malloc(size);
    if (uses && CertGetEnhancedKeyUsage(root, 0, uses, &size)) {
        /* An empty list means every purpose, or none: the last error tells which. */
        allowed = uses->cUsageIdentifier == 0 && GetLastError() == (DWORD)CRYPT_E_NOT_FOUND;
        for (DWORD index = 0; index < uses->cUsageIdentifier; index++)
            allowed |= strcmp(uses->rgpszUsageIdentifier[index], szOID_PKIX_KP_SERVER_AUTH) == 0;
    }
    free(uses);
    return allowed;
}

static bool is_in(HCERTSTORE store, const CERT_CONTEXT *root) {
    const CERT_CONTEXT *found =
        CertFindCertificateInStore(store, X509_ASN_ENCODING, 0, CERT_FIND_EXISTING, root, NULL);
    if (found) CertFreeCertificateContext(found);
    return found != NULL;
}

void wf_system_roots(const wf_root_collector *collector) {
    HCERTSTORE roots = CertOpenSystemStoreW(0, L"ROOT");
    if (!roots) return;
    HCERTSTORE banned = CertOpenSystemStoreW(0, L"Disallowed");

    for (const CERT_CONTEXT *root = NULL; (root = CertEnumCertificatesInStore(roots, root));) {
        wf_bytes der = {(const char *)root->pbCertEncoded, root->cbCertEncoded};
        if (may_vouch_for_servers(root) && !(banned && is_in(banned, root)))
            collector->add(collector->context, der);
    }

    if (banned) CertCloseStore(banned, 0);
    CertCloseStore(roots, 0);
}
