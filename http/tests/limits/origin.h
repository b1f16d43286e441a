/* The server that the probes try, with the default options. origin.c has its routes. */
#ifndef WF_TESTS_ORIGIN_H
#define WF_TESTS_ORIGIN_H

#include <weft/http.h>

#define ORIGIN_ADDRESS "origin:80"
#define ORIGIN_URL "http://origin"

/* The header in which a reply gives the tally of its request. */
#define TALLY_HEADER "X-Tally"

extern struct origin_state {
    uint64_t running; /* handlers of /hold and /produce */
    wf_stream log;    /* the reading end of the access log */
} origin;

WF_MUST_USE wf_op origin_serve(void);

#endif
