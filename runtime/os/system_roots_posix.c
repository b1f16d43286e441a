/* The bundles of trusted roots on Unix systems. A static or relocated OpenSSL cannot know them. */
#include <weft/system_roots.h>

static const char *const bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",         /* Debian, Arch, Alpine */
    "/etc/pki/tls/certs/ca-bundle.crt",           /* Fedora, Red Hat */
    "/etc/ssl/ca-bundle.pem",                     /* SUSE */
    "/opt/homebrew/etc/ca-certificates/cert.pem", /* Homebrew, which makes it from the keychain */
    "/usr/local/etc/ca-certificates/cert.pem",    /* the same on Intel */
    "/etc/ssl/cert.pem",                          /* macOS, OpenBSD */
    "/usr/local/share/certs/ca-root-nss.crt",     /* FreeBSD */
};

void wf_system_roots(const wf_root_collector *collector) {
    for (size_t i = 0; i < WF_COUNT_OF(bundles); i++) {
        if (collector->try_bundle(collector->context, bundles[i])) return;
    }
}
