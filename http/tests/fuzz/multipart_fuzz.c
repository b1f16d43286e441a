/* A multipart body gives the same parts however it is split. The first line is its Content-Type. */
#include "fuzz.h"
#include "message/form.h"
#include "message/multipart.h"
#include "message/text.h"

static void note_part(uint64_t *digest, const wf_form_field *part) {
    digest_add(digest, wf_string(part->name));
    digest_add(digest, wf_string(part->content_type));
    if (!part->filename) return;

    REQUIRE(!strpbrk(part->filename, "/\\") && strcmp(part->filename, "..") != 0);
    digest_add(digest, wf_string(part->filename));
}

/* 0 if the body is refused. */
static uint64_t parse_in_pieces(wf_bytes type, wf_bytes body, size_t step) {
    wf_multipart parser;
    wf_bytes input = {0}, piece = {0};
    uint64_t digest = 1;

    wf_status status = wf_multipart_init(&parser, type);
    for (bool in_part = false; status == WF_OK;) {
        status = in_part ? wf_multipart_read(&parser, &input, &piece)
                         : wf_multipart_next(&parser, &input);
        if (wf_multipart_is_complete(&parser)) return digest;

        if (status == WF_OK) {
            if (in_part) digest_add(&digest, piece);
            if (!in_part) note_part(&digest, &parser.part);
            in_part = !in_part || piece.size > 0;
        } else if (status == WF_WOULD_BLOCK && body.size > 0) {
            REQUIRE(input.size == 0);
            input = take_piece(&body, step);
            status = WF_OK;
        }
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_bytes body = {(const char *)data, size};
    wf_bytes type = wf_cut(&body, '\n');
    if (!body.data || memchr(type.data, '\r', type.size)) return 0;

    uint64_t expected = parse_in_pieces(type, body, size);
    REQUIRE(parse_in_pieces(type, body, size % 7 + 1) == expected);

    wf_arena arena = {0};
    wf_field_set fields;
    if (wf_decode_multipart(type, body, &arena, &fields) == WF_OK) {
        uint64_t digest = 1;
        for (size_t i = 0; i < fields.count; i++) {
            note_part(&digest, &fields.items[i]);
            digest_add(&digest, fields.items[i].value);
        }
        REQUIRE(digest == expected);
    }
    wf_arena_release(&arena);
    return 0;
}
