/* Reads a target, and reports why it could not be reached. */
#include "target.h"

#include <stdio.h>

#include <weft/endpoint.h>

#include "dns/name.h"

wf_status wf_target_make(wf_bytes host, uint16_t port, wf_target *target) {
    *target = (wf_target){.port = port};

    wf_address address;
    if (host.size < sizeof target->host && wf_ip_parse(host, &address)) {
        memcpy(target->host, host.data, host.size);
        return WF_OK;
    }

    const char *flaw = wf_name_normalize(host, target->host);
    if (!flaw) return WF_OK;

    int shown = host.size < WF_NAME_SIZE ? (int)host.size : WF_NAME_SIZE;
    return wf_fail(WF_INVALID, "bad host \"%.*s\": %s", shown, shown ? host.data : "", flaw);
}

wf_status wf_target_parse(const char *text, wf_target *target) {
    wf_bytes host;
    uint16_t port;
    wf_status status = wf_host_port_split(text, &host, &port);
    return status == WF_OK ? wf_target_make(host, port, target) : status;
}

wf_address wf_target_address(const wf_target *target, const wf_addresses *addresses, size_t index) {
    wf_address address = addresses->items[index];
    address.port = target->port;
    return address;
}

/* That this machine has no route for a family says little about the target. */
static bool is_telling(wf_status status) {
    return status != WF_OK && status != WF_UNREACHABLE && status != WF_UNSUPPORTED;
}

void wf_misses_add(wf_misses *misses, const wf_address *address, wf_status status) {
    if (!is_telling(misses->status)) misses->status = status;

    char ip[WF_ADDRESS_TEXT_SIZE];
    size_t used = strlen(misses->text);
    snprintf(misses->text + used, sizeof misses->text - used, "%s%s: %s", used ? "; " : "tried ",
             wf_ip_format(address, ip), wf_message(status));
}

wf_status wf_target_fail(const wf_target *target, const char *action, wf_status status,
                         const char *cause) {
    const char *format = strchr(target->host, ':') ? "%s [%s]:%d: %s" : "%s %s:%d: %s";
    return wf_fail(status, format, action, target->host, target->port, cause);
}
