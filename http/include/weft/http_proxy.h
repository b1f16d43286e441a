/* A reverse proxy, as a ready-made handler.
 *
 *     static const wf_proxy_options backend = {.upstreams = WF_STRINGS("http://10.0.0.1:8080")};
 *     const wf_route routes[] = {WF_ROUTE("/api/{rest...}", wf_proxy, .context = &backend), {0}};
 *
 * Bodies stream both ways, at the pace of the slower side, and upgrades such as WebSocket pass
 * through. The answer is 502 if the upstream fails, and 504 if it times out; the cause is logged.
 */
#ifndef WF_HTTP_PROXY_H
#define WF_HTTP_PROXY_H

#include <weft/http_client.h>
#include <weft/http_request.h>

WF_PUBLIC_BEGIN

/* Only `upstreams` is required. */
typedef struct wf_proxy_options {
    /* URLs, and then NULL. Requests go to each in turn, and on to the next if one cannot be
     * reached. A URL's path goes before the request's own. */
    const char *const *upstreams;

    /* Gives the pool, the deadlines and the roots to trust. */
    wf_client client;

    /* Sends the Host that the client asked for, rather than the upstream's. */
    bool keeps_host;
} wf_proxy_options;

/* The handler. Its route's `context` is a wf_proxy_options. */
wf_status wf_proxy(wf_request *request);

/* WF_INVALID unless every upstream is a usable URL. Call it at start, or each request finds out. */
wf_status wf_proxy_check(const wf_proxy_options *options);

WF_PUBLIC_END

#endif
