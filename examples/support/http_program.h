/* What the example HTTP servers share: their flags, and the way from those to a running server. */
#ifndef EXAMPLE_HTTP_PROGRAM_H
#define EXAMPLE_HTTP_PROGRAM_H

#include <weft/http.h>

#include "support/program.h"
#include "support/tls_program.h"

typedef struct example_http {
    example_program program; /* `listen` is 127.0.0.1:8080 unless it is set */
    wf_http_options options;
    example_tls tls;
    const char *const *arguments; /* for a restart */
} example_http;

/* example_parse(), with the flags of every HTTP server added. */
void example_http_parse(example_http *server, int argc, char **argv);

/* Listens, prints the ready line, and serves until a shutdown. SIGUSR1 dumps the tasks, and SIGUSR2
 * restarts the program. Both arguments must outlast the wait. */
WF_MUST_USE wf_op example_http_serve(const example_http *server, const wf_route *routes);

/* The same as a whole program, giving its exit code. */
int example_http_main(const example_http *server, const wf_route *routes);

#endif
