/* One worker's part of a server: what all its connections share. */
#ifndef WF_SERVER_SERVICE_H
#define WF_SERVER_SERVICE_H

#include <weft/http_server.h>
#include <weft/list.h>

#include "server/admission.h"
#include "server/router.h"

typedef struct wf_http_service {
    wf_http_options options; /* with every default filled in */
    const wf_router *router;
    const wf_networks *proxies;
    void *worker_state;

    wf_task task; /* outlasts the connections */
    wf_admission admission;
    struct wf_request_series *request_series;

    /* The server is stopping: no connection is kept for another request. */
    bool draining;

    /* The waits of idle.c: for a connection's first request, and for a later one. */
    wf_link silent, idle;

    wf_time date_expiry;
    char date[WF_HTTP_DATE_SIZE];
} wf_http_service;

/* A handler can hear of a shutdown before the listening loop does. */
static inline bool wf_service_is_stopping(const wf_http_service *service) {
    return service->draining || wf_shutting_down();
}

void wf_service_renew_date(wf_http_service *service);

/* The value of a Date header, which is formatted once a second. */
static inline wf_bytes wf_service_date(wf_http_service *service) {
    if (wf_recent() >= service->date_expiry) wf_service_renew_date(service);
    return (wf_bytes){service->date, WF_HTTP_DATE_SIZE - 1};
}

#endif
