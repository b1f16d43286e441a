/* Binds, connects and sends to UDP addresses that are given as text. */
#include <weft/udp.h>

#include <stdlib.h>

#include <weft/endpoint.h>
#include <weft/memory.h>
#include <weft/primitive.h>

#include "binding.h"
#include "target.h"

typedef struct opening {
    wf_target target;
    wf_udp_options options;
    wf_addresses addresses;
    wf_udp *result;
} opening;

static wf_status fail_with_misses(const opening *self, const char *action,
                                  const wf_misses *misses) {
    const char *cause = self->addresses.count > 1 ? misses->text : wf_message(misses->status);
    return wf_target_fail(&self->target, action, misses->status, cause);
}

WF_TASK(look_up_target, {
    opening *opening;
    const char *action;
    wf_family family;
    wf_status status;
}) {
    WF_AWAIT(self->status,
             wf_lookup(self->opening->target.host, self->family, &self->opening->addresses));
    if (self->status != WF_OK) {
        WF_RETURN(wf_target_fail(&self->opening->target, self->action, self->status,
                                 wf_message(self->status)));
    }
    wf_give_back(self->opening->addresses);
}
WF_END;

static wf_op refuse(const char *action, wf_status status) {
    return wf_always(wf_fail(status, "%s: %s", action, wf_message(status)));
}

/* ---- Binding ---- */

/* An address that is in use ends the search: taking the next would hide the other server. */
static wf_status bind_first(opening *self) {
    static const wf_family families[] = {WF_FAMILY_IPV4, WF_FAMILY_IPV6};
    wf_misses misses = {0};

    for (const wf_family *family = families; family < families + WF_COUNT_OF(families); family++) {
        for (size_t index = 0; index < self->addresses.count; index++) {
            wf_address address = wf_target_address(&self->target, &self->addresses, index);
            if (address.family != *family) continue;

            wf_status status = wf_udp_open(&address, &self->options, self->result);
            if (status == WF_OK) return WF_OK;
            if (status == WF_ADDRESS_IN_USE) {
                return wf_target_fail(&self->target, "bind", status, wf_message(status));
            }
            wf_misses_add(&misses, &address, status);
        }
    }
    return fail_with_misses(self, "bind", &misses);
}

static wf_status bind_every_address(opening *self) {
    wf_address any = {.family = WF_FAMILY_IPV6, .port = self->target.port};
    wf_status status = wf_udp_open(&any, &self->options, self->result);

    if (status == WF_UNSUPPORTED) {
        any.family = WF_FAMILY_IPV4;
        status = wf_udp_open(&any, &self->options, self->result);
    }
    return status == WF_OK ? WF_OK
                           : wf_target_fail(&self->target, "bind", status, wf_message(status));
}

WF_TASK(bind_udp, {
    opening opening;
    wf_status status;
    int retries;
}) {
    if (self->opening.target.host[0]) WF_TRY(wf_call(look_up_target, &self->opening, "bind"));

    for (;; self->retries++) {
        self->status = self->opening.target.host[0] ? bind_first(&self->opening)
                                                    : bind_every_address(&self->opening);
        if (self->status != WF_ADDRESS_IN_USE || self->retries == WF_BIND_RETRIES) break;
        WF_TRY(wf_sleep(WF_BIND_RETRY_INTERVAL));
    }

    if (self->status == WF_OK) wf_give_back(*self->opening.result);
    WF_RETURN(self->status);
}
WF_END;

wf_op wf_udp_bind(const char *address, const wf_udp_options *options, wf_udp *socket) {
    wf_check_output(socket);

    opening plan = {.options = options ? *options : (wf_udp_options){0}, .result = socket};
    wf_bytes host;
    wf_status status = wf_host_port_split(address, &host, &plan.target.port);
    if (status == WF_OK && host.size > 0) status = wf_target_parse(address, &plan.target);

    return status == WF_OK ? wf_call(bind_udp, .opening = plan) : refuse("bind", status);
}

/* ---- Connecting ---- */

static wf_status connect_one(opening *self, const wf_address *peer) {
    wf_udp socket;
    wf_status status = wf_udp_open(&(wf_address){.family = peer->family}, &self->options, &socket);
    if (status != WF_OK) return status;

    status = wf_udp_set_peer(socket, peer);
    if (status == WF_OK) {
        *self->result = socket;
    } else {
        wf_close(socket);
    }
    return status;
}

static wf_status connect_first(opening *self, const char *action, wf_address *peer) {
    wf_misses misses = {0};

    for (size_t index = 0; index < self->addresses.count; index++) {
        *peer = wf_target_address(&self->target, &self->addresses, index);
        wf_status status = connect_one(self, peer);
        if (status == WF_OK) return WF_OK;

        wf_misses_add(&misses, peer, status);
    }
    return fail_with_misses(self, action, &misses);
}

WF_TASK(connect_udp, {
    opening opening;
    wf_address peer;
}) {
    WF_TRY(wf_call(look_up_target, &self->opening, "connect to"));
    WF_TRY(connect_first(&self->opening, "connect to", &self->peer));
    wf_give_back(*self->opening.result);
}
WF_END;

wf_op wf_udp_connect(const char *address, const wf_udp_options *options, wf_udp *socket) {
    wf_check_output(socket);

    opening plan = {.options = options ? *options : (wf_udp_options){0}, .result = socket};
    wf_status status = wf_target_parse(address, &plan.target);
    return status == WF_OK ? wf_call(connect_udp, .opening = plan) : refuse("connect", status);
}

/* ---- Sending to a name ---- */

/* Only the IPv6 wildcard can talk to both families. */
static wf_family reachable_family(const wf_address *local) {
    const wf_address any = {.family = WF_FAMILY_IPV6, .port = local->port};
    return wf_address_equal(local, &any) ? WF_FAMILY_NONE : local->family;
}

WF_TASK(send_to_name, {
    wf_udp socket;
    wf_bytes data;
    opening opening;
    wf_address local, peer;
    wf_udp probe;
}) {
    WF_TRY(wf_udp_local_address(self->socket, &self->local));
    WF_TRY(wf_call(look_up_target, &self->opening, "send to", reachable_family(&self->local)));
    self->peer = wf_target_address(&self->opening.target, &self->opening.addresses, 0);

    /* Connecting a spare socket sends nothing, and tells which address has a route. */
    if (self->opening.addresses.count > 1) {
        self->opening.result = &self->probe;
        WF_TRY(connect_first(&self->opening, "send to", &self->peer));
    }
    WF_TRY(wf_udp_send_to(self->socket, &self->peer, self->data));
}
WF_END;

wf_op wf_udp_send_to_name(wf_udp socket, const char *address, wf_bytes data) {
    wf_target target;
    wf_status status = wf_target_parse(address, &target);
    if (status != WF_OK) return refuse("send", status);

    char *copy = wf_alloc_shared(data.size + 1);
    wf_resource held;
    if (!copy || wf_own(copy, free, &held) != WF_OK) {
        return wf_always(wf_target_fail(&target, "send to", WF_NO_MEMORY, "out of memory"));
    }
    if (data.size > 0) memcpy(copy, data.data, data.size);

    wf_op call = wf_call(send_to_name, socket, {copy, data.size}, .opening.target = target);
    wf_give(call, held);
    return call;
}
