/* Tells the soak what is alive in the server, as lines of JSON. */
#ifndef SOAK_CENSUS_H
#define SOAK_CENSUS_H

#include <weft/http.h>

/* Replies with the counts of all workers together, and the bytes that malloc() has given out. */
wf_status soak_serve_census(wf_request *request);

/* Has the same printed as the process exits, with `leaks` as the counts. Call it before anything
 * else, so that the libraries have freed their tables by then. */
void soak_print_census_at_exit(const wf_counts *leaks);

#endif
