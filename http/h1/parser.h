/* The HTTP/1.1 parser, for requests and responses. It takes bytes, split anywhere, and does no IO.
 *
 * For each message: call wf_h1_expect_request() or wf_h1_expect_response(); wf_h1_parse_head()
 * until it succeeds; then wf_h1_parse_body() until wf_h1_is_complete(). Each call moves `input`
 * past what it used, and never goes beyond the message. WF_WOULD_BLOCK asks for more. Any other
 * failure is final, and `refusal` tells why.
 *
 * llhttp checks the syntax. Its versions differ in what they let through, so whatever decides
 * where a message ends is checked again here, to give one verdict on all of them. */
#ifndef WF_H1_PARSER_H
#define WF_H1_PARSER_H

#include <llhttp.h>

#include "message/arena.h"
#include "message/head.h"

/* For the head, and again for the trailers. The size must be below 4 GiB. */
typedef struct wf_h1_limits {
    size_t head_size;
    size_t fields;
} wf_h1_limits;

typedef struct wf_h1_refusal {
    wf_status failure;
    int status; /* what a server answers */
    const char *reason;
} wf_h1_refusal;

typedef enum wf_h1_stage {
    WF_H1_HEAD,
    WF_H1_SIZED_BODY,
    WF_H1_BODY_UNTIL_CLOSE,
    WF_H1_CHUNK_LINE,
    WF_H1_CHUNK_DATA,
    WF_H1_TRAILERS,
    WF_H1_COMPLETE,
    WF_H1_REFUSED,
    WF_H1_HTTP2_PREFACE /* refused, after exactly the 24 bytes that open HTTP/2 */
} wf_h1_stage;

/* Offsets from the start of a section, which stay true when its text moves. */
typedef struct wf_h1_span {
    uint32_t start, end;
} wf_h1_span;

typedef struct wf_h1_field_spans {
    wf_h1_span name, value;
} wf_h1_field_spans;

/* A head, or trailers, as far as it has arrived. */
typedef struct wf_h1_section {
    char *text;
    size_t size, capacity;
    const char *input; /* the bytes that llhttp is reading, which will follow `text` */
    wf_h1_span target;
    wf_h1_field_spans *fields;
    size_t field_count, field_capacity;
    bool in_padding; /* among the blanks after a Content-Length, one of which was a tab */
} wf_h1_section;

typedef struct wf_h1_parser {
    /* For the caller to read. The first three are set once the head is parsed. */
    bool keep_alive;    /* another message may follow on this connection */
    bool upgrade;       /* a request offers, or a response makes, a switch of protocols */
    uint64_t remaining; /* of a sized body, or of a chunk */
    wf_fields trailers;
    wf_h1_stage stage;
    wf_h1_refusal refusal;

    wf_h1_limits limits;
    wf_arena *arena;
    llhttp_t llhttp;
    bool answers_head, answers_connect;
    char last_framing_byte;
    size_t chunk_line_size;
    wf_h1_section section;
    wf_h1_field_spans first_fields[24];
} wf_h1_parser;

/* Heads and trailers are put in `arena`, which may be emptied between messages. The parser holds
 * nothing else, and must not move. */
void wf_h1_parser_init(wf_h1_parser *parser, wf_h1_limits limits, wf_arena *arena);

void wf_h1_expect_request(wf_h1_parser *parser);

/* `method` is the request's. An interim (1xx) response is a message of its own. */
void wf_h1_expect_response(wf_h1_parser *parser, wf_bytes method);

/* `head` is written by the call that succeeds, and points into the arena, not into `input`. */
wf_status wf_h1_parse_head(wf_h1_parser *parser, wf_bytes *input, wf_head *head);

/* Points `piece` at the next bytes of the body, in `input`. It is empty only once the message is
 * complete. */
wf_status wf_h1_parse_body(wf_h1_parser *parser, wf_bytes *input, wf_bytes *piece);

/* Says that the peer has finished. That completes a body that has no other end, and is
 * WF_TRUNCATED anywhere else within a message. */
wf_status wf_h1_parse_end(wf_h1_parser *parser);

/* Whether anything but blank lines has arrived. */
bool wf_h1_has_begun(const wf_h1_parser *parser);

static inline bool wf_h1_is_complete(const wf_h1_parser *parser) {
    return parser->stage == WF_H1_COMPLETE;
}

#endif
