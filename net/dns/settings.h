/* The resolver's options, checked and with their defaults, as a value that points to nothing. */
#ifndef WF_DNS_SETTINGS_H
#define WF_DNS_SETTINGS_H

#include <weft/dns.h>

#define WF_MOST_SEARCH_DOMAINS 6

typedef struct wf_dns_settings {
    char servers[512]; /* "ADDRESS:PORT,..."; empty for those of resolv.conf */
    uint16_t port;

    bool overrides_search;
    int search_count;
    char search[WF_MOST_SEARCH_DOMAINS][WF_NAME_SIZE];

    char resolv_conf[512];
    char hosts_file[512];
    wf_duration recheck_interval;
    wf_duration timeout;
    wf_duration longest_ttl;
    bool system_resolver;
} wf_dns_settings;

/* `options` may be NULL, and then this does not fail. */
wf_status wf_dns_settings_from(const wf_dns_options *options, wf_dns_settings *settings);

#endif
