/* A program that is only wf_https_main(): https-main --listen ADDRESS [CHAIN KEY]. */
#include <weft/http.h>

#include "support/program.h"

static wf_status say_whether_secure(wf_request *request) {
    return wf_replyf(request, 200, "%s", wf_client_is_secure(request) ? "secure" : "plain");
}

int main(int argc, char **argv) {
    wf_tls_server_options files = {0};
    if (argc == 5)
        files.certificate = (wf_tls_certificate){.chain.file = argv[3], .key.file = argv[4]};

    return wf_https_main(argv[2], argc == 5 ? &files : NULL,
                         WF_ROUTES(WF_ROUTE("GET /", say_whether_secure)),
                         &(wf_http_options){.announce = example_announce_address});
}
