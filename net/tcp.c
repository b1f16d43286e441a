/* Listening on an address given as text, and connecting to an address. */
#include <weft/tcp.h>

#include <stdio.h>

#include <weft/endpoint.h>
#include <weft/primitive.h>

#include "binding.h"
#include "dns/name.h"

#define SYSTEMD_PREFIX "systemd:"

typedef struct listen_plan {
    char text[WF_ADDRESS_TEXT_SIZE];
    wf_address address;
    bool any_family; /* the address is IPv6's wildcard, but IPv4's will do */
    bool inherited;  /* there is no address, and `text` has the socket's name */
    wf_socket_options options;
} listen_plan;

static bool is_localhost(wf_bytes host) {
    char name[WF_NAME_SIZE];
    return wf_name_normalize(host, name) == NULL && strcmp(name, "localhost") == 0;
}

static wf_status plan_address(const char *text, listen_plan *plan) {
    plan->inherited = strncmp(text, SYSTEMD_PREFIX, strlen(SYSTEMD_PREFIX)) == 0;
    if (plan->inherited || wf_address_parse(text, &plan->address) == WF_OK) return WF_OK;

    wf_bytes host;
    uint16_t port;
    if (wf_host_port_split(text, &host, &port) != WF_OK || (host.size && !is_localhost(host))) {
        return wf_address_parse(text, &plan->address);
    }

    plan->any_family = host.size == 0;
    wf_ip_parse(wf_string(plan->any_family ? "::" : "127.0.0.1"), &plan->address);
    plan->address.port = port;
    return WF_OK;
}

static wf_status try_to_listen(const listen_plan *plan, wf_listener *listener) {
    if (plan->inherited) {
        return wf_listener_inherit(plan->text + strlen(SYSTEMD_PREFIX), &plan->options, listener);
    }

    wf_status status = wf_listener_open(&plan->address, &plan->options, listener);
    if (status != WF_UNSUPPORTED || !plan->any_family) return status;

    wf_address any_ipv4 = {.family = WF_FAMILY_IPV4, .port = plan->address.port};
    return wf_listener_open(&any_ipv4, &plan->options, listener);
}

WF_TASK(listening, {
    listen_plan plan;
    wf_listener *result;
    wf_status status;
    int retries;
}) {
    for (;;) {
        self->status = try_to_listen(&self->plan, self->result);
        if (self->status == WF_ADDRESS_IN_USE && self->retries < WF_BIND_RETRIES) {
            self->retries++;
        } else if (self->status != WF_WOULD_BLOCK) {
            break;
        }
        WF_TRY(wf_sleep(WF_BIND_RETRY_INTERVAL));
    }

    if (self->status != WF_OK) {
        WF_RETURN(
            wf_fail(self->status, "listen on %s: %s", self->plan.text, wf_message(self->status)));
    }
    wf_give_back(*self->result);
}
WF_END;

wf_op wf_listen(const char *address, const wf_socket_options *options, wf_listener *listener) {
    wf_check_output(listener);

    listen_plan plan = {0};
    snprintf(plan.text, sizeof plan.text, "%s", address);
    if (options) plan.options = *options;

    wf_status status = plan_address(address, &plan);
    if (status != WF_OK) return wf_always(wf_fail(status, "listen: %s", wf_message(status)));

    return wf_call(listening, .plan = plan, .result = listener);
}

static wf_status fail_to_connect(const wf_address *address, wf_status status) {
    char text[WF_ADDRESS_TEXT_SIZE];
    return wf_fail(status, "connect to %s: %s", wf_address_format(address, text),
                   wf_message(status));
}

WF_TASK(connecting, {
    wf_address address;
    wf_socket_options options;
    wf_stream *result;
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_socket_connect(&self->address, &self->options, self->result));
    if (self->status != WF_OK) WF_RETURN(fail_to_connect(&self->address, self->status));

    wf_give_back(*self->result);
}
WF_END;

wf_op wf_connect_to(const wf_address *address, const wf_socket_options *options,
                    wf_stream *stream) {
    return wf_call(connecting, .address = *address, .result = stream,
                   .options = options ? *options : (wf_socket_options){0});
}
