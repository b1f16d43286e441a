/* Where to connect or send to: a host that may have to be looked up, and a port. */
#ifndef WF_TARGET_H
#define WF_TARGET_H

#include <weft/dns.h>

typedef struct wf_target {
    char host[WF_NAME_SIZE]; /* a valid name, or an IP address */
    uint16_t port;
} wf_target;

/* Both fail with WF_INVALID, and a message that quotes the input. */
wf_status wf_target_make(wf_bytes host, uint16_t port, wf_target *target);
wf_status wf_target_parse(const char *text, wf_target *target);

/* The target's addresses one by one: that of `addresses` at `index`, with the port. */
wf_address wf_target_address(const wf_target *target, const wf_addresses *addresses, size_t index);

/* Why each address of a target failed. Zero it first. */
typedef struct wf_misses {
    wf_status status; /* the most telling one */
    char text[WF_MESSAGE_SIZE];
} wf_misses;

/* Adds the failure that the running task has just had, whose message is a bare cause. */
void wf_misses_add(wf_misses *misses, const wf_address *address, wf_status status);

/* Fails with "ACTION HOST:PORT: CAUSE". */
wf_status wf_target_fail(const wf_target *target, const char *action, wf_status status,
                         const char *cause);

#endif
