/* What the example servers share for TLS: its flags, and reloading on SIGHUP. Only the programs
 * that call these are linked with OpenSSL. */
#ifndef EXAMPLE_TLS_PROGRAM_H
#define EXAMPLE_TLS_PROGRAM_H

#include <weft/tls.h>

#include "support/program.h"

enum {
    EXAMPLE_MOST_CERTIFICATES = 16
};

/* Zero it before use. */
typedef struct example_tls {
    wf_tls_certificate certificates[EXAMPLE_MOST_CERTIFICATES];
    size_t chain_count, key_count;
    const char *client_roots;
    bool self_signed;
    bool log_keys;
    example_flag flags[6];
} example_tls;

/* The table of --cert, --key, --client-ca, --self-signed and --log-keys, which fill in `tls`. */
const example_flag *example_tls_flags(example_tls *tls);

bool example_tls_is_on(const example_tls *tls);

/* If the flags ask for TLS, gives the waiting task a server, whose files each SIGHUP loads again.
 * Otherwise it leaves `*server` alone. `tls` must outlast the wait. */
WF_MUST_USE wf_op example_tls_open(const example_tls *tls, wf_tls_server *server);

#endif
