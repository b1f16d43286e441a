/* The parser of multipart/form-data (RFC 7578). It takes bytes, split anywhere, and does no IO.
 *
 * Each call moves `input` past what it used. WF_WOULD_BLOCK asks for more. Any other failure is
 * final, and its message is for the client. */
#ifndef WF_MESSAGE_MULTIPART_H
#define WF_MESSAGE_MULTIPART_H

#include <weft/http_form.h>

#define WF_DEFAULT_PART_TYPE "text/plain"

enum {
    WF_LONGEST_BOUNDARY = 200,
    WF_LONGEST_PART_HEAD = 8192
};

typedef enum wf_multipart_stage {
    WF_MULTIPART_CONTENT, /* of a part, or before the first */
    WF_MULTIPART_BOUNDARY_LINE,
    WF_MULTIPART_HEAD,
    WF_MULTIPART_COMPLETE
} wf_multipart_stage;

/* It holds nothing outside itself, and must not move. */
typedef struct wf_multipart {
    wf_form_field part; /* for the caller to read; its strings are in `head` */

    wf_multipart_stage stage;
    size_t part_count;

    /* What ends a part: a line ending, two hyphens and the boundary. */
    wf_bytes delimiter;
    size_t matched; /* of it, by the last bytes of the input so far */
    char delimiter_text[4 + WF_LONGEST_BOUNDARY];

    size_t head_size, line_start;
    char head[WF_LONGEST_PART_HEAD];
} wf_multipart;

/* Takes the boundary from the value of the body's Content-Type. */
wf_status wf_multipart_init(wf_multipart *parser, wf_bytes content_type);

/* Skips to the next part and sets `part`; or to the end of the last. */
wf_status wf_multipart_next(wf_multipart *parser, wf_bytes *input);

/* Points `piece` at the next bytes of the part, in `input` or in the parser; at none at its end. */
wf_status wf_multipart_read(wf_multipart *parser, wf_bytes *input, wf_bytes *piece);

/* The failure to give when more input is asked for and there is none. */
wf_status wf_multipart_cut_short(const wf_multipart *parser);

static inline bool wf_multipart_is_complete(const wf_multipart *parser) {
    return parser->stage == WF_MULTIPART_COMPLETE;
}

#endif
