/* Handlers for those who operate a service. None is served until the program mounts it.
 *
 *     WF_ROUTES(WF_USE(wf_measure_requests),
 *               WF_ROUTE("GET /healthz", wf_serve_health),
 *               WF_ROUTE("GET /readyz", wf_serve_readiness),
 *               WF_ROUTE("GET /metrics", wf_serve_metrics),
 *               WF_ROUTE("GET /debug/tasks", wf_serve_tasks))
 *
 * The last two show the program's insides: put them behind a check, or on a private port. */
#ifndef WF_HTTP_OBSERVE_H
#define WF_HTTP_OBSERVE_H

#include <weft/http_route.h>

WF_PUBLIC_BEGIN

/* Middleware that counts and times requests, by method, route pattern and status. List it first. */
wf_status wf_measure_requests(wf_request *request);

/* What wf_scrape_metrics() gives. */
wf_status wf_serve_metrics(wf_request *request);

/* What wf_dump_tasks() gives: as a page to a client that asks for HTML, and otherwise as text. */
wf_status wf_serve_tasks(wf_request *request);

/* 200 for as long as the server answers, a drain included: for a probe that restarts a process. */
wf_status wf_serve_health(wf_request *request);

/* 200 until a shutdown begins, and then 503: for a probe that steers traffic. See `drain_delay`.
 * During wf_restart() it stays 200, since the successor serves at the same address. */
wf_status wf_serve_readiness(wf_request *request);

WF_PUBLIC_END

#endif
