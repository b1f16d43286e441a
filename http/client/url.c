/* Reads a URL, and writes it out again in its normal form. */
#include "client/url.h"

#include <weft/endpoint.h>
#include <weft/http_message.h>

#include "message/text.h"

enum {
    MAX_HOST_BYTES = 254,
    ESCAPE_BYTES = 3
};

typedef struct scheme {
    const char *prefix;
    uint16_t port;
    bool secure, websocket;
} scheme;

static const scheme schemes[] = {
    {"http://", 80, false, false},
    {"https://", 443, true, false},
    {"ws://", 80, false, true},
    {"wss://", 443, true, true},
};

/* ---- Steps over text ---- */

static wf_bytes before(wf_bytes text, char delimiter) {
    const char *found = memchr(text.data, delimiter, text.size);
    return (wf_bytes){text.data, found ? (size_t)(found - text.data) : text.size};
}

static wf_bytes between(const char *start, const char *end) {
    return (wf_bytes){start, (size_t)(end - start)};
}

static char *append(char *out, wf_bytes text) {
    memcpy(out, text.data, text.size);
    return out + text.size;
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_control(char character) {
    return (uint8_t)character < ' ' || character == 0x7f;
}

/* What is pasted, or read from a file, often has space or a line ending around it. */
static wf_bytes trim_space(wf_bytes text) {
    while (text.size > 0 && text.data[0] && strchr(" \t\r\n", text.data[0]))
        text = wf_skip(text, 1);
    while (text.size > 0 && text.data[text.size - 1] && strchr(" \t\r\n", text.data[text.size - 1]))
        text.size--;
    return text;
}

static wf_status out_of_memory(void) {
    return wf_fail(WF_NO_MEMORY, "out of memory");
}

/* ---- The authority ---- */

static const scheme *find_scheme(wf_bytes text) {
    for (const scheme *known = schemes; known < schemes + WF_COUNT_OF(schemes); known++) {
        if (wf_begins_with(text, wf_string(known->prefix))) return known;
    }
    return NULL;
}

/* Takes any "user:password@" off the front of `authority`. */
static wf_status take_credentials(wf_bytes *authority, wf_arena *arena, wf_url *url) {
    size_t size = authority->size;
    while (size > 0 && authority->data[size - 1] != '@')
        size--;

    wf_bytes given = {authority->data, size > 0 ? size - 1 : 0};
    *authority = wf_skip(*authority, size);
    if (given.size == 0) return WF_OK;

    /* A browser would end the host there, and so go to another one. */
    if (memchr(given.data, '\\', given.size)) {
        return wf_fail(WF_INVALID, "the URL has a backslash before its host");
    }

    char *decoded = wf_arena_alloc(arena, given.size + 1);
    if (!decoded) return out_of_memory();
    if (wf_percent_decode(given, decoded, &size) != WF_OK) {
        return wf_fail(WF_INVALID, "a %% in the URL's user or password must be written %%25");
    }

    if (!memchr(given.data, ':', given.size)) decoded[size++] = ':';
    url->credentials = (wf_bytes){decoded, size};
    return WF_OK;
}

static wf_status check_name(wf_bytes name) {
    if (name.size == 0) return wf_fail(WF_INVALID, "the URL has no host");
    if (name.size > MAX_HOST_BYTES) return wf_fail(WF_INVALID, "the URL's host is too long");

    for (size_t i = 0; i < name.size; i++) {
        char character = name.data[i];
        bool is_letter = (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
        if (is_letter || is_digit(character) || strchr(".-_", character)) continue;

        if ((uint8_t)character > 0x7f) {
            return wf_fail(WF_INVALID, "the URL's host is not ASCII; write its xn-- form");
        }
        return wf_fail(WF_INVALID, "the URL's host has a '%c'", character);
    }
    return WF_OK;
}

/* Finds the host, with its brackets if it has them, at the front of `authority`. */
static wf_status find_host(wf_bytes authority, wf_bytes *host) {
    if (authority.size == 0 || authority.data[0] != '[') {
        *host = before(authority, ':');
        return check_name(*host);
    }

    wf_address address;
    wf_bytes inside = before(wf_skip(authority, 1), ']');
    *host = (wf_bytes){authority.data, inside.size + 2};

    bool is_address = host->size <= authority.size && memchr(inside.data, ':', inside.size) &&
                      !memchr(inside.data, '%', inside.size) && wf_ip_parse(inside, &address);
    return is_address ? WF_OK : wf_fail(WF_INVALID, "the URL's IPv6 address is malformed");
}

/* `text` is what follows the host. Without digits, the port stays as it is. */
static wf_status read_port(wf_bytes text, uint16_t *port) {
    if (text.size == 0 || wf_same_bytes(text, WF_LITERAL(":"))) return WF_OK;

    size_t at = 1;
    unsigned number = 0;
    while (at < text.size && is_digit(text.data[at]) && number <= UINT16_MAX)
        number = number * 10 + (unsigned)(text.data[at++] - '0');

    if (text.data[0] != ':' || at < text.size || number == 0 || number > UINT16_MAX) {
        return wf_fail(WF_INVALID, "the URL's port is not a number from 1 to 65535");
    }
    *port = (uint16_t)number;
    return WF_OK;
}

static char *write_authority(char *out, wf_bytes authority, wf_url *url, uint16_t usual_port) {
    char *start = out;
    for (size_t i = 0; i < authority.size; i++)
        *out++ = wf_lower_case(authority.data[i]);

    size_t brackets = *start == '[';
    if (url->port == usual_port) out = start + url->host.size;
    url->host = (wf_bytes){start + brackets, url->host.size - 2 * brackets};
    url->authority = between(start, out);
    return out;
}

/* ---- The target ---- */

static char *write_escaped(char *out, wf_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (byte < 0x80 && byte != ' ' && byte != '"' && byte != '<' && byte != '>') {
            *out++ = (char)byte;
            continue;
        }

        *out++ = '%';
        *out++ = "0123456789ABCDEF"[byte >> 4];
        *out++ = "0123456789ABCDEF"[byte & 0xf];
    }
    return out;
}

/* `path` is empty, or begins with a slash. */
static char *write_path(char *out, wf_bytes path) {
    char *start = out;
    bool lacks_slash = true;

    while (path.size > 0) {
        wf_bytes segment = before(wf_skip(path, 1), '/');
        path = wf_skip(path, 1 + segment.size);

        bool goes_up = wf_same_bytes(segment, WF_LITERAL(".."));
        while (goes_up && out > start && *--out != '/')
            continue;

        lacks_slash = goes_up || wf_same_bytes(segment, WF_LITERAL("."));
        if (lacks_slash) continue;

        *out++ = '/';
        out = write_escaped(out, segment);
    }

    if (lacks_slash) *out++ = '/';
    return out;
}

/* ---- Whole URLs ---- */

wf_status wf_url_parse(wf_bytes text, wf_arena *arena, wf_url *url) {
    text = before(trim_space(text), '#');
    for (size_t i = 0; i < text.size; i++) {
        if (is_control(text.data[i])) return wf_fail(WF_INVALID, "the URL has a control character");
    }

    const scheme *found = find_scheme(text);
    if (!found) return wf_fail(WF_INVALID, "the URL must begin with http:// or https://");

    wf_bytes rest = wf_skip(text, strlen(found->prefix));
    wf_bytes without_query = before(rest, '?');
    wf_bytes authority = before(without_query, '/');
    wf_bytes path = wf_skip(without_query, authority.size);

    *url = (wf_url){.port = found->port, .secure = found->secure, .websocket = found->websocket};
    wf_status status = take_credentials(&authority, arena, url);
    if (status == WF_OK) status = find_host(authority, &url->host);
    if (status == WF_OK) status = read_port(wf_skip(authority, url->host.size), &url->port);
    if (status != WF_OK) return status;

    char *start = wf_arena_alloc(arena, text.size * ESCAPE_BYTES);
    if (!start) return out_of_memory();

    char *target = append(start, wf_string(found->prefix));
    target = write_authority(target, authority, url, found->port);
    char *end = write_escaped(write_path(target, path), wf_skip(rest, without_query.size));
    *end = '\0';

    url->text = start;
    url->target = between(target, end);
    return WF_OK;
}

static char *join(wf_arena *arena, wf_bytes first, wf_bytes second) {
    char *joined = wf_arena_grow(arena, first.data, first.size, first.size + second.size + 1);
    if (joined) *append(joined + first.size, second) = '\0';
    return joined;
}

/* The part of `base` that goes before `reference` (RFC 3986 section 5.2.2). */
static wf_bytes inherited_part(const wf_url *base, wf_bytes reference) {
    wf_bytes path = before(reference, '?');
    wf_bytes first_segment = before(path, '/');

    if (reference.size == 0) return wf_string(base->text);
    if (path.size == 0) return wf_url_without_query(base);
    if (memchr(first_segment.data, ':', first_segment.size)) return WF_LITERAL("");

    if (first_segment.size == 0) {
        bool has_authority = path.size > 1 && path.data[1] == '/';
        return has_authority ? between(base->text, base->authority.data - 2) : wf_url_origin(base);
    }

    wf_bytes folder = wf_url_without_query(base);
    while (folder.data[folder.size - 1] != '/')
        folder.size--;
    return folder;
}

wf_status wf_url_resolve(const wf_url *base, wf_bytes reference, wf_arena *arena, wf_url *url) {
    reference = before(trim_space(reference), '#');
    wf_bytes inherited = inherited_part(base, reference);

    const char *joined = join(arena, inherited, reference);
    if (!joined) return out_of_memory();

    return wf_url_parse((wf_bytes){joined, inherited.size + reference.size}, arena, url);
}

wf_status wf_url_set_target(wf_url *url, wf_bytes target, wf_arena *arena) {
    bool is_valid = target.size > 0 && target.data[0] == '/';
    for (size_t i = 0; i < target.size; i++)
        is_valid &= !is_control(target.data[i]) && target.data[i] != ' ';
    if (!is_valid) {
        return wf_fail(WF_INVALID, "a target begins with /, and has no space or control character");
    }

    wf_bytes origin = wf_url_origin(url);
    const char *text = join(arena, origin, target);
    if (!text) return out_of_memory();

    url->authority.data = text + (url->authority.data - url->text);
    url->host.data = text + (url->host.data - url->text);
    url->target = (wf_bytes){text + origin.size, target.size};
    url->text = text;
    return WF_OK;
}

wf_bytes wf_url_without_query(const wf_url *url) {
    return (wf_bytes){url->text, wf_url_origin(url).size + before(url->target, '?').size};
}

bool wf_url_same_origin(const wf_url *one, const wf_url *other) {
    return one->secure == other->secure && one->port == other->port &&
           wf_same_bytes(one->host, other->host);
}
