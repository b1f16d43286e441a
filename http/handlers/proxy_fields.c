/* Drops the fields that concern only one hop (RFC 9110 section 7.6.1), and says who is asking. */
#include "handlers/proxy_fields.h"

#include <weft/endpoint.h>
#include <weft/http_reply.h>
#include <weft/socket.h>

#include "message/fields.h"
#include "message/syntax.h"

enum {
    /* X-Forwarded-For, -Host and -Proto, Host, TE, and the end of the list. */
    ADDED_HEADERS = 6
};

/* The headers of a message, if its Connection may name some that concern this hop alone. Mostly it
 * says just "keep-alive", and then no field needs looking up. */
static wf_fields naming_fields(wf_fields headers) {
    for (size_t i = 0; i < headers.count; i++) {
        if (wf_name_is(headers.items[i].name, WF_LITERAL("connection")) &&
            !wf_same_bytes(headers.items[i].value, WF_LITERAL("keep-alive"))) {
            return headers;
        }
    }
    return (wf_fields){0};
}

static bool is_hop_by_hop(wf_bytes name, wf_fields naming) {
    return wf_field_is_framing(name) || wf_name_is(name, WF_LITERAL("upgrade")) ||
           wf_http_same_word(name, WF_LITERAL("te")) ||
           wf_name_is(name, WF_LITERAL("proxy-connection")) ||
           wf_name_is(name, WF_LITERAL("proxy-authenticate")) ||
           wf_name_is(name, WF_LITERAL("proxy-authorization")) ||
           (naming.count > 0 && wf_fields_have_token(naming, "Connection", name.data));
}

/* ---- Towards the upstream ---- */

/* An upstream takes these for the proxy's word, so the client must have no say in them. */
static bool is_set_by_proxy(wf_bytes name) {
    return wf_name_is(name, WF_LITERAL("host")) || wf_name_is(name, WF_LITERAL("forwarded")) ||
           wf_name_is(name, WF_LITERAL("x-forwarded-for")) ||
           wf_name_is(name, WF_LITERAL("x-forwarded-host")) ||
           wf_name_is(name, WF_LITERAL("x-forwarded-proto"));
}

/* The server has dealt with Expect. */
static bool goes_upstream(wf_bytes name, wf_fields naming) {
    return !is_set_by_proxy(name) && !wf_name_is(name, WF_LITERAL("expect")) &&
           !is_hop_by_hop(name, naming);
}

/* What the client claimed, and then the address that it came from. */
static const char *forwarded_for(wf_request *request) {
    char *peer = wf_request_alloc(request, WF_ADDRESS_TEXT_SIZE);
    if (!peer) return "";

    wf_address address;
    bool has_ip = wf_peer_address(wf_request_connection(request), &address) == WF_OK &&
                  address.family != WF_FAMILY_UNIX;
    const char *chain = has_ip ? wf_ip_format(&address, peer) : "unknown";

    wf_fields headers = wf_headers(request);
    for (size_t i = headers.count; i-- > 0;) {
        wf_field field = headers.items[i];
        if (wf_name_is(field.name, WF_LITERAL("x-forwarded-for")) && field.value.size > 0) {
            chain = wf_request_format(request, "%s, %s", field.value.data, chain);
        }
    }
    return chain;
}

const wf_client_header *wf_proxy_request_headers(wf_request *request, bool keeps_host) {
    wf_fields given = wf_headers(request), naming = naming_fields(given);
    wf_client_header *headers =
        wf_request_alloc(request, (given.count + ADDED_HEADERS) * sizeof *headers);
    if (!headers) return NULL;

    wf_client_header *next = headers;
    for (const wf_field *field = given.items; field < given.items + given.count; field++) {
        if (goes_upstream(field->name, naming)) {
            *next++ = (wf_client_header){field->name.data, field->value.data};
        }
    }

    wf_tls_info tls;
    bool secure = wf_tls_describe(wf_request_connection(request), &tls);
    *next++ = (wf_client_header){"X-Forwarded-For", forwarded_for(request)};
    *next++ = (wf_client_header){"X-Forwarded-Proto", secure ? "https" : "http"};

    const char *host = wf_host(request);
    if (*host) *next++ = (wf_client_header){"X-Forwarded-Host", host};
    if (keeps_host) *next++ = (wf_client_header){"Host", host};
    if (wf_fields_have_token(given, "TE", "trailers")) *next = (wf_client_header){"TE", "trailers"};
    return headers;
}

wf_fields wf_proxy_request_trailers(void *request) {
    wf_fields given = wf_trailers(request), naming = naming_fields(wf_headers(request));
    wf_field *kept = given.count > 0 ? wf_request_alloc(request, given.count * sizeof *kept) : NULL;

    size_t count = 0;
    for (size_t i = 0; kept && i < given.count; i++) {
        if (goes_upstream(given.items[i].name, naming)) kept[count++] = given.items[i];
    }
    return (wf_fields){kept, count};
}

/* A tunnel of HTTP/2 would let the client send the upstream requests that no route has seen. */
const char *wf_proxy_upgrade_offer(wf_request *request) {
    const char *offers = wf_header(request, "Upgrade");
    if (!offers) return NULL;

    wf_bytes list = wf_string(offers), offer;
    while (wf_http_list_next(&list, &offer)) {
        const char *protocol = wf_request_format(request, "%.*s", (int)offer.size, offer.data);
        bool is_http2 = wf_http_same_word(offer, WF_LITERAL("h2c")) ||
                        wf_http_same_word(offer, WF_LITERAL("h2"));
        if (!is_http2 && wf_wants_upgrade(request, protocol)) return protocol;
    }
    return NULL;
}

/* ---- Towards the client ---- */

static void pass_back(wf_request *request, const wf_response *response, wf_fields fields,
                      wf_status (*add)(wf_request *, const char *, const char *)) {
    wf_fields naming = naming_fields(wf_response_headers(response));

    for (size_t i = 0; i < fields.count; i++) {
        wf_field field = fields.items[i];
        if (!is_hop_by_hop(field.name, naming)) add(request, field.name.data, field.value.data);
    }
}

void wf_proxy_reply_headers(wf_request *request, const wf_response *response) {
    /* If the upstream named no type, the server must not guess one. */
    wf_remove_header(request, "Content-Type");
    pass_back(request, response, wf_response_headers(response), wf_add_header);
}

void wf_proxy_reply_trailers(wf_request *request, const wf_response *response) {
    pass_back(request, response, wf_response_trailers(response), wf_add_trailer);
}
