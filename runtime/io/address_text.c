/* Writes addresses as text, alike on every system. */
#include <weft/address.h>

#include <stdio.h>

enum {
    IPV4_BYTES = 4,
    IPV6_BYTES = 16,
    IPV6_GROUPS = 8
};

static unsigned group_at(const uint8_t *ip, size_t index) {
    return (unsigned)ip[2 * index] << 8 | ip[2 * index + 1];
}

/* RFC 5952: the first of the longest runs of zero groups is left out, if it has two or more. */
static size_t find_gap(const uint8_t *ip, size_t *gap_length) {
    size_t gap = IPV6_GROUPS;
    *gap_length = 1;

    for (size_t i = 0, run = 0; i < IPV6_GROUPS; i++) {
        run = group_at(ip, i) == 0 ? run + 1 : 0;
        if (run > *gap_length) {
            gap = i + 1 - run;
            *gap_length = run;
        }
    }
    return gap;
}

/* By hand, since proxies and access logs do this for every request. */
static void format_ipv4(const uint8_t *ip, char *text) {
    for (size_t i = 0; i < IPV4_BYTES; i++) {
        if (ip[i] >= 100) *text++ = (char)('0' + ip[i] / 100);
        if (ip[i] >= 10) *text++ = (char)('0' + ip[i] / 10 % 10);
        *text++ = (char)('0' + ip[i] % 10);
        *text++ = i + 1 < IPV4_BYTES ? '.' : '\0';
    }
}

static void format_ipv6(const wf_address *address, char *text) {
    const char *end = text + WF_ADDRESS_TEXT_SIZE;
    size_t gap_length;
    size_t gap = find_gap(address->ip, &gap_length);

    if (gap == 0 && gap_length == 5 && group_at(address->ip, 5) == UINT16_MAX) {
        text += snprintf(text, WF_ADDRESS_TEXT_SIZE, "::ffff:");
        format_ipv4(address->ip + IPV6_BYTES - IPV4_BYTES, text);
        return;
    }

    for (size_t i = 0; i < IPV6_GROUPS; i++) {
        if (i == gap) text += snprintf(text, (size_t)(end - text), "::");
        if (i >= gap && i < gap + gap_length) continue;

        const char *separator = i == 0 || i == gap + gap_length ? "" : ":";
        text += snprintf(text, (size_t)(end - text), "%s%x", separator, group_at(address->ip, i));
    }
    if (address->zone) snprintf(text, (size_t)(end - text), "%%%lu", (unsigned long)address->zone);
}

const char *wf_ip_format(const wf_address *address, char text[WF_ADDRESS_TEXT_SIZE]) {
    text[0] = '\0';
    if (address->family == WF_FAMILY_IPV4) format_ipv4(address->ip, text);
    if (address->family == WF_FAMILY_IPV6) format_ipv6(address, text);
    return text;
}

const char *wf_address_format(const wf_address *address, char text[WF_ADDRESS_TEXT_SIZE]) {
    char ip[WF_ADDRESS_TEXT_SIZE];
    wf_ip_format(address, ip);

    if (address->family == WF_FAMILY_IPV4) {
        snprintf(text, WF_ADDRESS_TEXT_SIZE, "%.15s:%d", ip, address->port);
    } else if (address->family == WF_FAMILY_IPV6) {
        snprintf(text, WF_ADDRESS_TEXT_SIZE, "[%.50s]:%d", ip, address->port);
    } else if (address->family == WF_FAMILY_UNIX) {
        snprintf(text, WF_ADDRESS_TEXT_SIZE, "unix:%.103s", address->path);
    } else {
        snprintf(text, WF_ADDRESS_TEXT_SIZE, "no address");
    }
    return text;
}
