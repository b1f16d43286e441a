/* A client's branch: the part of it that lives on one worker, and needs no lock. */
#ifndef WF_CLIENT_CLIENT_H
#define WF_CLIENT_CLIENT_H

#include <weft/http_client.h>
#include <weft/list.h>
#include <weft/semaphore.h>
#include <weft/table.h>

#include "client/base_url.h"

typedef struct wf_client_branch {
    wf_link link; /* among this worker's, until the client is closed */
    wf_client client;
    wf_client_options options; /* with the defaults filled in */
    size_t references;

    /* Each origin is in the table, and in one of the lists. The most recently used is last. */
    wf_table origins;
    wf_link used_origins, unused_origins;

    wf_base_urls bases;

    /* The system's roots, which one task loads while the others wait. */
    wf_tls_client system_tls;
    wf_mutex system_tls_lock;
} wf_client_branch;

/* Gives a reference to this worker's branch. A failure has the bare cause as its message. */
wf_status wf_client_branch_acquire(wf_client client, wf_client_branch **branch);
void wf_client_branch_release(wf_client_branch *branch);

static inline bool wf_client_branch_is_open(const wf_client_branch *branch) {
    return wf_link_is_listed(&branch->link);
}

#endif
