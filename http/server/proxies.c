/* Who a request's client is, where proxies stand between. */
#include "server/proxies.h"

#include "message/forwarded.h"
#include "server/exchange.h"
#include "server/idle.h"

wf_status wf_settle_proxies(const wf_http_options *options, wf_networks *proxies) {
    const char *list = options->trusted_proxies ? options->trusted_proxies : "";

    wf_status status = wf_networks_parse(list, proxies);
    if (status != WF_OK) {
        return wf_fail(WF_BAD_SETTING, "serve HTTP: trusted_proxies: %s", wf_message(status));
    }
    if (options->proxy_protocol && proxies->count == 0) {
        return wf_fail(WF_BAD_SETTING, "serve HTTP: proxy_protocol needs trusted_proxies");
    }
    return WF_OK;
}

WF_TASK(hear_proxy, {
    wf_http_service *service;
    wf_stream peer;
    wf_address proxy;
    wf_status status;
}) {
    WF_TRY(wf_peer_address(self->peer, &self->proxy));
    if (!wf_networks_contain(self->service->proxies, &self->proxy)) WF_RETURN(WF_OK);

    WF_TRY(wf_await_first_request(self->service, self->peer));
    WF_AWAIT(self->status,
             wf_within(self->service->options.head_timeout, wf_read_proxy_header(self->peer)));

    if (self->status == WF_PROTOCOL) {
        char text[WF_ADDRESS_TEXT_SIZE];
        wf_log_limited(WF_LOG_WARNING, "serve HTTP to %s: %s", wf_ip_format(&self->proxy, text),
                       wf_message(WF_PROTOCOL));
    }

    /* A health check may only connect, and leave. */
    WF_RETURN(self->status == WF_TRUNCATED ? WF_CLOSED : self->status);
}
WF_END;

wf_op wf_hear_proxy(wf_http_service *service, wf_stream peer) {
    return wf_call(hear_proxy, .service = service, .peer = peer);
}

static wf_status trace(const wf_request *request, wf_traced_client *client) {
    const wf_http_service *service = request->service;
    *client = (wf_traced_client){.is_secure = service->options.tls.handle.node != NULL};

    wf_status status = wf_peer_address(request->connection, &client->address);
    if (status != WF_OK) return status;

    wf_trace_client(request->head.fields, service->proxies, service->options.standard_forwarded,
                    client);
    return WF_OK;
}

wf_status wf_client_address(const wf_request *request, wf_address *address) {
    wf_traced_client client;
    wf_status status = trace(request, &client);

    *address = client.address;
    if (status != WF_OK || address->family != WF_FAMILY_NONE) return status;
    return wf_fail(WF_NOT_FOUND, "get the client's address: the proxy did not give one");
}

bool wf_client_is_secure(const wf_request *request) {
    wf_traced_client client;
    trace(request, &client);
    return client.is_secure;
}
