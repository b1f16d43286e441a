/* The client's side of the opening handshake. */
#include <stdlib.h>

#include <weft/memory.h>

#include "message/text.h"
#include "websocket/handshake.h"
#include "websocket/session.h"

enum {
    OWN_HEADERS = 4
};

/* A copy of the caller's arguments, in one block: the strings follow the headers. */
typedef struct connection_plan {
    wf_websocket_options options;
    const char *url;
    char key[WF_HANDSHAKE_KEY_SIZE];
    wf_client_header headers[];
} connection_plan;

/* ---- The request ---- */

static const char *copy_string(wf_composer *strings, const char *text) {
    if (!text) return NULL;

    const char *copy = strings->data ? strings->data + strings->size : NULL;
    wf_compose(strings, (wf_bytes){text, strlen(text) + 1});
    return copy;
}

static void add_own_headers(connection_plan *plan, wf_client_header *next) {
    const wf_websocket_options *options = &plan->options;

    *next++ = (wf_client_header){WF_HANDSHAKE_KEY, plan->key};
    *next++ = (wf_client_header){WF_HANDSHAKE_VERSION, "13"};
    if (options->protocols && *options->protocols)
        *next++ = (wf_client_header){WF_HANDSHAKE_PROTOCOL, options->protocols};
    if (options->compression) {
        *next++ = (wf_client_header){WF_HANDSHAKE_EXTENSIONS,
                                     WF_HANDSHAKE_DEFLATE "; client_max_window_bits"};
    }
    *next = (wf_client_header){0};
}

static connection_plan *make_plan(const char *url, const wf_websocket_options *options) {
    wf_composer measured = {0};
    size_t count = 0;
    copy_string(&measured, url);
    copy_string(&measured, options->protocols);
    for (; options->headers && options->headers[count].name; count++) {
        copy_string(&measured, options->headers[count].name);
        copy_string(&measured, options->headers[count].value);
    }

    size_t fixed = sizeof(connection_plan) + (count + OWN_HEADERS + 1) * sizeof(wf_client_header);
    connection_plan *plan = wf_alloc_shared(fixed + measured.size);
    if (!plan) return NULL;

    wf_composer strings = {(char *)plan + fixed, 0};
    plan->options = *options;
    plan->url = copy_string(&strings, url);
    plan->options.protocols = copy_string(&strings, options->protocols);
    for (size_t i = 0; i < count; i++) {
        plan->headers[i].name = copy_string(&strings, options->headers[i].name);
        plan->headers[i].value = copy_string(&strings, options->headers[i].value);
    }
    add_own_headers(plan, plan->headers + count);
    return plan;
}

/* ---- The response ---- */

/* Gives the one item of the headers called `name`, or none. False if there are several. */
static bool read_only_item(wf_fields fields, const char *name, wf_bytes *item) {
    wf_handshake_items items = {.fields = fields, .name = name};
    wf_bytes another;
    if (wf_handshake_next_item(&items, item)) return !wf_handshake_next_item(&items, &another);

    *item = WF_LITERAL("");
    return true;
}

static bool read_compression(const connection_plan *plan, wf_fields fields, int *window_bits) {
    wf_bytes extension;
    if (!read_only_item(fields, WF_HANDSHAKE_EXTENSIONS, &extension)) return false;
    if (extension.size == 0) return true;

    int server_bits, client_bits;
    if (!plan->options.compression ||
        !wf_handshake_read_deflate(extension, &server_bits, &client_bits))
        return false;

    *window_bits = client_bits > 0 ? client_bits : WF_DEFLATE_MAX_WINDOW_BITS;
    return true;
}

/* What is wrong with the headers of a 101, or NULL. */
static const char *read_terms(const connection_plan *plan, const char *accept, wf_fields fields,
                              wf_session_terms *terms) {
    wf_bytes item;
    if (!wf_fields_have_token(fields, "Upgrade", "websocket") ||
        !wf_fields_have_token(fields, "Connection", "upgrade"))
        return "the server switched to another protocol";
    if (!read_only_item(fields, WF_HANDSHAKE_ACCEPT, &item) ||
        !wf_same_bytes(item, wf_string(accept)))
        return WF_HANDSHAKE_ACCEPT " does not match the key";

    terms->protocol = wf_handshake_choose_protocol(plan->options.protocols, fields);
    if (!read_only_item(fields, WF_HANDSHAKE_PROTOCOL, &item) ||
        !wf_same_bytes(item, terms->protocol))
        return "the server chose a subprotocol that was not offered";
    if (!read_compression(plan, fields, &terms->window_bits))
        return "the server chose an extension that was not offered";
    return NULL;
}

static wf_status take_connection(const connection_plan *plan, wf_response *response,
                                 wf_websocket *socket) {
    const char *url = wf_response_url(response);
    int shown = (int)strcspn(url, "?"); /* a query often has a token in it */
    int code = wf_response_status(response);
    if (code != 101) {
        return wf_fail(WF_REFUSED, "open a WebSocket to %.*s: the answer was %d %s", shown, url,
                       code, wf_http_reason(code).data);
    }

    char accept[WF_HANDSHAKE_ACCEPT_SIZE];
    wf_status status = wf_handshake_answer_key(plan->key, accept);
    if (status != WF_OK) return status;

    wf_session_terms terms = {0};
    const char *fault = read_terms(plan, accept, wf_response_headers(response), &terms);
    if (fault) return wf_fail(WF_PROTOCOL, "open a WebSocket to %.*s: %s", shown, url, fault);

    status = wf_response_upgrade(response, &terms.stream);
    return status == WF_OK ? wf_session_open(&terms, &plan->options, socket) : status;
}

/* ---- The call ---- */

WF_TASK(open_websocket, {
    wf_client client;
    connection_plan *plan;
    wf_websocket *result;
    wf_response *response;
    wf_websocket socket;
}) {
    WF_TRY(wf_handshake_make_key(self->plan->key));
    WF_TRY(wf_http_send(self->client,
                        &(wf_client_request){.url = self->plan->url,
                                             .headers = self->plan->headers,
                                             .upgrade = "websocket",
                                             .streams_response = true,
                                             .keeps_redirects = true},
                        &self->response));

    WF_TRY(take_connection(self->plan, self->response, &self->socket));
    wf_give_back(self->socket);
    *self->result = self->socket;
}
WF_END;

wf_op wf_websocket_connect(wf_client client, const char *url, const wf_websocket_options *options,
                           wf_websocket *socket) {
    static const wf_websocket_options defaults;
    if (!options) options = &defaults;
    wf_check_output(socket);

    wf_status status = wf_session_check_options(options);
    if (status != WF_OK) return wf_always(status);

    wf_resource ownership;
    connection_plan *plan = make_plan(url, options);
    if (!plan || wf_own(plan, free, &ownership) != WF_OK)
        return wf_always(wf_fail(WF_NO_MEMORY, "open a WebSocket: out of memory"));

    wf_op call = wf_call(open_websocket, .client = client, .plan = plan, .result = socket);
    wf_give(call, ownership);
    return call;
}
