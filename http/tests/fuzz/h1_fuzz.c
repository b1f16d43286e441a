/* The HTTP/1.1 parser finds the same messages, requests or responses, however its input is split.
 */
#include "fuzz.h"
#include "h1/parser.h"

typedef struct reading {
    bool responses, in_body;
    wf_h1_parser parser;
    wf_arena arena;
    uint64_t digest, settled; /* of all so far, and of the whole messages */
} reading;

static void expect_message(reading *self) {
    self->in_body = false;
    if (self->responses) wf_h1_expect_response(&self->parser, wf_string("GET"));
    if (!self->responses) wf_h1_expect_request(&self->parser);
}

static void note_fields(reading *self, wf_fields fields) {
    for (size_t i = 0; i < fields.count; i++) {
        wf_field field = fields.items[i];
        REQUIRE(strcspn(field.name.data, "\r\n :") == field.name.size);
        REQUIRE(strcspn(field.value.data, "\r\n") == field.value.size);
        digest_add(&self->digest, (wf_bytes){field.name.data, field.name.size + 1});
        digest_add(&self->digest, (wf_bytes){field.value.data, field.value.size + 1});
    }
}

static wf_status take_head(reading *self, wf_bytes *input) {
    wf_head head = {0};
    wf_status status = wf_h1_parse_head(&self->parser, input, &head);
    if (status != WF_OK) return status;

    digest_add(&self->digest, head.method);
    digest_add(&self->digest, head.target);
    note_fields(self, head.fields);
    self->in_body = true;
    return WF_OK;
}

static wf_status take_body(reading *self, wf_bytes *input) {
    wf_bytes piece;
    wf_status status = wf_h1_parse_body(&self->parser, input, &piece);
    if (status == WF_OK) digest_add(&self->digest, piece);
    if (!wf_h1_is_complete(&self->parser)) return status;

    note_fields(self, self->parser.trailers);
    self->settled = self->digest;
    if (!self->parser.keep_alive) return WF_CLOSED;

    expect_message(self);
    return WF_OK;
}

static uint64_t parse_in_pieces(wf_bytes rest, size_t step, bool responses) {
    reading self = {.responses = responses, .digest = 1};
    wf_h1_parser_init(&self.parser, (wf_h1_limits){.head_size = 512, .fields = 30}, &self.arena);
    expect_message(&self);

    wf_status status = WF_WOULD_BLOCK;
    while (status == WF_WOULD_BLOCK && rest.size > 0) {
        /* Each piece is gone afterwards, as a receive buffer would be. */
        wf_bytes input = take_piece(&rest, step);
        char *block = copy_of(input);
        input.data = block;

        do {
            status = self.in_body ? take_body(&self, &input) : take_head(&self, &input);
        } while (status == WF_OK);
        REQUIRE(status != WF_WOULD_BLOCK || input.size == 0);
        free(block);
    }

    wf_arena_release(&self.arena);
    return self.settled;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_bytes input = {(const char *)data, size};
    bool responses = size >= 2 && memcmp(data, "HT", 2) == 0;
    REQUIRE(parse_in_pieces(input, size, responses) ==
            parse_in_pieces(input, size % 7 + 1, responses));
    return 0;
}
