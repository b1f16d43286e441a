/* An exchange over HTTP/1.1. A connection has one only while it has requests to serve. */
#ifndef WF_SERVER_H1_EXCHANGE_H
#define WF_SERVER_H1_EXCHANGE_H

#include "h1/parser.h"
#include "server/exchange.h"

enum {
    /* A body that no handler read, and is known to be longer, is not worth the connection. */
    WF_H1_MAX_DISCARDED_BYTES = 256 * 1024,

    /* The start of the arena. It holds a browser's head and an ordinary reply's headers. */
    WF_H1_ARENA_BYTES = 2560
};

typedef struct wf_h1_exchange {
    wf_request request;
    wf_h1_parser parser;

    /* What is left of the bytes that the connection showed, and how many those were. They are
     * consumed all at once, not request by request. */
    wf_bytes input;
    size_t peeked;

    max_align_t storage[WF_H1_ARENA_BYTES / sizeof(max_align_t)];
} wf_h1_exchange;

extern const wf_exchange_kind wf_h1_exchange_kind;

/* Consumes the input that has been parsed, so that the connection can be waited on or handed on. */
static inline void wf_h1_settle_input(wf_h1_exchange *exchange) {
    size_t parsed = exchange->peeked - exchange->input.size;
    if (parsed > 0) wf_stream_consume(exchange->request.connection, parsed);
    exchange->input.size = exchange->peeked = 0;
}

/* Sees to it that there is input, unless the client has finished. */
static inline wf_status wf_h1_need_input(wf_h1_exchange *exchange) {
    if (exchange->input.size > 0) return WF_OK;

    wf_h1_settle_input(exchange);
    wf_status status = wf_stream_peek(exchange->request.connection, &exchange->input);
    if (status != WF_OK) exchange->input.size = 0;
    exchange->peeked = exchange->input.size;
    return status;
}

/* Parses the next piece of the request's body, as wf_h1_parse_body() does, from the connection. */
wf_status wf_h1_next_piece(wf_h1_exchange *exchange, wf_bytes *piece);

#endif
