/* Reads forwarded headers from right to left. Proxies append to what the client sent, so nothing
 * that it wrote, such as a stray quote, can change how their part is read. */
#include "message/forwarded.h"

#include <weft/endpoint.h>

#include "message/text.h"

static bool is_escaped(wf_bytes text, size_t at) {
    size_t backslashes = 0;
    while (backslashes < at && text.data[at - backslashes - 1] == '\\')
        backslashes++;
    return backslashes % 2 == 1;
}

/* Takes the last item that is not empty off `list`, keeping a quoted string whole. */
static bool take_last(wf_bytes *list, char separator, wf_bytes *item) {
    while (list->size > 0) {
        size_t start = list->size;
        for (bool quoted = false; start > 0 && (quoted || list->data[start - 1] != separator);) {
            start--;
            if (list->data[start] == '"' && !is_escaped(*list, start)) quoted = !quoted;
        }

        *item = wf_trim(wf_skip(*list, start));
        list->size = start > 0 ? start - 1 : 0;
        if (item->size > 0) return true;
    }
    return false;
}

/* The items of every field of one name, from the last to the first. */
typedef struct hop_list {
    wf_fields fields;
    const char *name;
    wf_bytes rest;
} hop_list;

static bool previous_hop(hop_list *hops, wf_bytes *hop) {
    while (!take_last(&hops->rest, ',', hop)) {
        if (hops->fields.count == 0) return false;

        const wf_field *field = &hops->fields.items[--hops->fields.count];
        if (wf_http_same_word(field->name, wf_string(hops->name))) hops->rest = field->value;
    }
    return true;
}

/* The value of `name` in an element of Forwarded, without its quotes; empty if it has none. */
static wf_bytes parameter(wf_bytes element, const char *name) {
    for (wf_bytes pair; take_last(&element, ';', &pair);) {
        wf_bytes key = wf_trim(wf_cut(&pair, '='));
        if (wf_http_same_word(key, wf_string(name))) return wf_unquoted(wf_trim(pair));
    }
    return (wf_bytes){0};
}

/* An IP address, perhaps in brackets, and perhaps with a port, which is dropped. */
static wf_address address_in(wf_bytes node) {
    wf_address address = {0};

    if (node.size > 0 && !wf_ip_parse(node, &address)) {
        bool has_brackets = node.data[0] == '[';
        wf_bytes rest = wf_skip(node, has_brackets);
        wf_bytes ip = wf_cut(&rest, has_brackets ? ']' : ':');
        if (!rest.data || !wf_ip_parse(ip, &address)) return (wf_address){0};
    }

    wf_address_unmap(&address);
    return address;
}

static void note_scheme(wf_traced_client *client, wf_bytes scheme) {
    if (scheme.size == 0) return;

    client->is_secure = wf_http_same_word(scheme, wf_string("https")) ||
                        wf_http_same_word(scheme, wf_string("wss"));
}

void wf_trace_client(wf_fields fields, const wf_networks *proxies, bool is_standard,
                     wf_traced_client *client) {
    if (!wf_networks_contain(proxies, &client->address)) return;

    /* Proxies replace this one more often than they add to it, so it has no entry for each hop. */
    wf_bytes hop;
    hop_list schemes = {.fields = fields, .name = "X-Forwarded-Proto"};
    if (!is_standard && previous_hop(&schemes, &hop)) note_scheme(client, hop);

    hop_list hops = {.fields = fields, .name = is_standard ? "Forwarded" : "X-Forwarded-For"};
    while (wf_networks_contain(proxies, &client->address) && previous_hop(&hops, &hop)) {
        client->address = address_in(is_standard ? parameter(hop, "for") : hop);
        if (is_standard) note_scheme(client, parameter(hop, "proto"));
    }
}
