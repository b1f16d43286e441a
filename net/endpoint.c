/* Reads addresses from text, alike on every system. */
#include <weft/endpoint.h>

#define UNIX_PREFIX "unix:"

enum {
    IPV4_BYTES = 4,
    IPV6_BYTES = 16
};

static bool skip(wf_bytes *text, char expected) {
    if (text->size == 0 || text->data[0] != expected) return false;

    text->data++;
    text->size--;
    return true;
}

static unsigned digit_value(char digit) {
    if (digit >= '0' && digit <= '9') return (unsigned)(digit - '0');
    if (digit >= 'a' && digit <= 'f') return (unsigned)(digit - 'a' + 10);
    if (digit >= 'A' && digit <= 'F') return (unsigned)(digit - 'A' + 10);
    return 16;
}

/* Takes a run of digits from the front of `text`, and gives its length; 0 if there is none, or if
 * its value is above `largest`. */
static size_t take_number(wf_bytes *text, unsigned base, uint32_t largest, uint32_t *number) {
    uint64_t value = 0;
    size_t length = 0;

    for (; length < text->size && digit_value(text->data[length]) < base; length++) {
        value = value * base + digit_value(text->data[length]);
        if (value > largest) return 0;
    }

    *text = (wf_bytes){text->data + length, text->size - length};
    *number = (uint32_t)value;
    return length;
}

static bool parse_decimal(wf_bytes text, uint32_t largest, uint32_t *number) {
    return take_number(&text, 10, largest, number) > 0 && text.size == 0;
}

/* A leading zero is refused, because other software reads it as octal. */
static bool parse_ipv4(wf_bytes text, uint8_t *ip) {
    for (int i = 0; i < IPV4_BYTES; i++) {
        if (i > 0 && !skip(&text, '.')) return false;

        const char *start = text.data;
        uint32_t value;
        size_t length = take_number(&text, 10, UINT8_MAX, &value);
        if (length == 0 || (length > 1 && *start == '0')) return false;
        ip[i] = (uint8_t)value;
    }
    return text.size == 0;
}

/* Reads groups between single colons, and gives how many bytes they make, or -1. */
static int parse_groups(wf_bytes text, bool may_end_in_ipv4, uint8_t ip[IPV6_BYTES]) {
    int size = 0;

    while (text.size > 0) {
        if (size > 0 && !skip(&text, ':')) return -1;
        if (may_end_in_ipv4 && size + IPV4_BYTES <= IPV6_BYTES && parse_ipv4(text, ip + size)) {
            return size + IPV4_BYTES;
        }

        uint32_t group;
        size_t length = take_number(&text, 16, UINT16_MAX, &group);
        if (length == 0 || length > 4 || size == IPV6_BYTES) return -1;
        ip[size++] = (uint8_t)(group >> 8);
        ip[size++] = (uint8_t)group;
    }
    return size;
}

static bool parse_ipv6(wf_bytes text, uint8_t *ip) {
    size_t gap = 0;
    while (gap + 1 < text.size && memcmp(text.data + gap, "::", 2) != 0)
        gap++;
    if (gap + 1 >= text.size) return parse_groups(text, true, ip) == IPV6_BYTES;

    uint8_t head[IPV6_BYTES], tail[IPV6_BYTES];
    int head_size = parse_groups((wf_bytes){text.data, gap}, false, head);
    int tail_size = parse_groups((wf_bytes){text.data + gap + 2, text.size - gap - 2}, true, tail);
    if (head_size < 0 || tail_size < 0 || head_size + tail_size >= IPV6_BYTES) return false;

    memset(ip, 0, IPV6_BYTES);
    memcpy(ip, head, (size_t)head_size);
    memcpy(ip + IPV6_BYTES - tail_size, tail, (size_t)tail_size);
    return true;
}

bool wf_ip_parse(wf_bytes text, wf_address *address) {
    if (text.size == 0) return false;

    /* Most names are told from an address at a glance. */
    if (digit_value(text.data[text.size - 1]) > 9 && !memchr(text.data, ':', text.size))
        return false;

    wf_address parsed;
    memset(&parsed, 0, sizeof parsed);
    parsed.family = parse_ipv4(text, parsed.ip) ? WF_FAMILY_IPV4 : WF_FAMILY_IPV6;

    if (parsed.family == WF_FAMILY_IPV6) {
        const char *percent = memchr(text.data, '%', text.size);
        size_t size = percent ? (size_t)(percent - text.data) : text.size;
        if (!parse_ipv6((wf_bytes){text.data, size}, parsed.ip)) return false;

        if (percent) {
            wf_bytes zone = {percent + 1, text.size - size - 1};
            if (!parse_decimal(zone, UINT32_MAX, &parsed.zone)) return false;
        }
    }

    *address = parsed;
    return true;
}

static wf_status refuse(const char *text, const char *cause) {
    return wf_fail(WF_INVALID, "bad address \"%s\": %s", text, cause);
}

wf_status wf_host_port_split(const char *text, wf_bytes *host, uint16_t *port) {
    const char *colon = strrchr(text, ':');
    if (!colon || strchr(colon, ']')) return refuse(text, "it needs a port, as in HOST:PORT");

    wf_bytes name = {text, (size_t)(colon - text)};
    if (skip(&name, '[')) {
        if (colon[-1] != ']') return refuse(text, "its bracket is not closed before the port");
        name.size--;
    } else if (memchr(name.data, ':', name.size)) {
        return refuse(text, "expected HOST:PORT, with an IPv6 address in brackets");
    }

    uint32_t number;
    if (!parse_decimal(wf_string(colon + 1), UINT16_MAX, &number)) {
        return refuse(text, "the port is not a number from 0 to 65535");
    }

    *host = name;
    *port = (uint16_t)number;
    return WF_OK;
}

static wf_status parse_unix(const char *text, wf_address *address) {
    wf_bytes path = wf_string(text + strlen(UNIX_PREFIX));
    if (path.size == 0) return refuse(text, "the path is empty");
    if (path.size >= sizeof address->path) return refuse(text, "the path is longer than 103 bytes");

    memset(address, 0, sizeof *address);
    address->family = WF_FAMILY_UNIX;
    memcpy(address->path, path.data, path.size);
    return WF_OK;
}

wf_status wf_address_parse(const char *text, wf_address *address) {
    if (strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0) return parse_unix(text, address);

    wf_bytes host = {0};
    uint16_t port = 0;
    wf_status status = wf_host_port_split(text, &host, &port);
    if (status != WF_OK) return status;
    if (!wf_ip_parse(host, address)) return refuse(text, "the host is not an IP address");

    address->port = port;
    return WF_OK;
}

bool wf_address_equal(const wf_address *one, const wf_address *other) {
    if (one->family != other->family) return false;
    if (one->family == WF_FAMILY_NONE) return true;
    if (one->family == WF_FAMILY_UNIX) return strcmp(one->path, other->path) == 0;

    size_t size = one->family == WF_FAMILY_IPV4 ? IPV4_BYTES : IPV6_BYTES;
    return one->port == other->port && one->zone == other->zone &&
           memcmp(one->ip, other->ip, size) == 0;
}
