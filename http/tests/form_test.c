/* The parsers of forms. Each multipart body is parsed whole, and in pieces of every size. */
#include <stdio.h>

#include "harness.h"
#include "message/form.h"
#include "message/multipart.h"
#include "message/text.h"

#define TYPE "multipart/form-data; boundary=B"
#define NAMED "Content-Disposition: form-data; name="

typedef struct transcript {
    char text[512];
    size_t size;
} transcript;

static WF_PRINTF(2) void note(transcript *seen, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    seen->size += (size_t)vsnprintf(seen->text + seen->size, sizeof seen->text - seen->size, format,
                                    arguments);
    va_end(arguments);
}

static void note_field(transcript *seen, const wf_form_field *field) {
    note(seen, "[%s", field->name);
    if (field->filename) note(seen, "|%s|%s", field->filename, field->content_type);
    note(seen, "]%s", field->value.data);
}

static void check_fields(wf_status status, const wf_field_set *fields, const char *expected) {
    transcript seen = {0};
    for (size_t i = 0; status == WF_OK && i < fields->count; i++)
        note_field(&seen, &fields->items[i]);
    assert_string_equal(status == WF_OK ? seen.text : wf_message(status), expected);
}

static void check_urlencoded(const char *text, const char *expected) {
    wf_arena arena = {0};
    wf_field_set fields;
    check_fields(wf_decode_urlencoded(wf_string(text), &arena, &fields), &fields, expected);
    wf_arena_release(&arena);
}

static void check_in_pieces(const char *type, wf_bytes body, size_t step, const char *expected) {
    transcript seen = {0};
    wf_multipart parser;
    wf_bytes input = {body.data, 0}, piece = {0};

    wf_status status = wf_multipart_init(&parser, wf_string(type));
    for (bool in_part = false; status == WF_OK && !wf_multipart_is_complete(&parser);) {
        status = in_part ? wf_multipart_read(&parser, &input, &piece)
                         : wf_multipart_next(&parser, &input);
        if (status == WF_WOULD_BLOCK) {
            input = (wf_bytes){body.data, step < body.size ? step : body.size};
            body = wf_skip(body, input.size);
            status = input.size > 0 ? WF_OK : wf_multipart_cut_short(&parser);
        } else if (status == WF_OK && !wf_multipart_is_complete(&parser)) {
            if (!in_part) note_field(&seen, &parser.part);
            if (in_part) note(&seen, "%.*s", (int)piece.size, piece.data);
            in_part = !in_part || piece.size > 0;
        }
    }
    assert_string_equal(status == WF_OK ? seen.text : wf_message(status), expected);
}

static void check_multipart(const char *type, const char *body, const char *expected) {
    wf_arena arena = {0};
    wf_field_set fields;
    check_fields(wf_decode_multipart(wf_string(type), wf_string(body), &arena, &fields), &fields,
                 expected);
    wf_arena_release(&arena);

    for (size_t step = 1; step <= strlen(body) && step < 200; step++)
        check_in_pieces(type, wf_string(body), step, expected);
}

static void check_disposition(const char *parameters, const char *expected) {
    char body[256];
    (void)snprintf(body, sizeof body, "--B\r\n" NAMED "%s\r\n\r\n\r\n--B--", parameters);
    check_multipart(TYPE, body, expected);
}

static void urlencoded_fields_keep_their_order_and_their_text(void **state) {
    (void)state;
    check_urlencoded("", "");
    check_urlencoded("a=1&&b&=c&a=x=y;z&", "[a]1[b][]c[a]x=y;z");
    check_urlencoded("a+b%3d=%2b+%C3%bc%0D%0A\r\n", "[a b=]+ \xc3\xbc\r\n");
    check_urlencoded("a=1&b=%4", "field 2 has a % without two hex digits; write it as %25");
    check_urlencoded("a%00=1", "field 1 has a zero byte");
}

static void a_form_has_a_bounded_number_of_fields(void **state) {
    (void)state;
    static char text[2 * WF_MOST_FORM_FIELDS + 2];
    for (size_t i = 0; i < sizeof text - 1; i++)
        text[i] = "a&"[i % 2];
    check_urlencoded(text, "it has more than 10000 fields");
}

static void content_that_resembles_the_boundary_stays_content(void **state) {
    (void)state;
    check_multipart(TYPE,
                    "--B\r\n" NAMED "a\r\n\r\n\r\r\n-\r\n--C\n--B\r\n\r\n--B\r\n" NAMED
                    "b\r\n\r\n\r\n--B--\r\n",
                    "[a]\r\r\n-\r\n--C\n--B\r\n[b]");
}

static void a_body_may_be_framed_as_people_type_it(void **state) {
    (void)state;
    check_multipart(TYPE, "--B--\r\n", "");
    check_multipart(TYPE, "--B\n" NAMED "a\n\nx\r\n--B--\n", "[a]x\r");
    check_multipart(
        "Multipart/Form-Data;charset=utf-8; BOUNDARY=\"a; b\"",
        "preamble\r\n--a; b \t\r\ncontent-type:a/b \r\nX: y\r\n"
        "CONTENT-DISPOSITION:FORM-DATA;FILENAME=f; Name = \"a\"\r\n\r\nx\r\n--a; b--epilogue",
        "[a|f|a/b]x");
}

static void names_are_read_as_each_client_escapes_them(void **state) {
    (void)state;
    check_disposition("\"a%22%0D%0A%41\"; filename=\"\"", "[a\"\r\n%41||text/plain]");
    check_disposition("\"a\\\"; filename=b\"", "[a\"; filename=b]");
    check_disposition("\"a\\\"", "[a\\]");
    check_disposition("a; filename=u; filename*=utf-8''%C3%BC", "[a|\xc3\xbc|text/plain]");
}

static void a_filename_has_no_directory(void **state) {
    (void)state;
    check_disposition("a; filename=\"C:\\Users\\me\\f.txt\"", "[a|f.txt|text/plain]");
    check_disposition("a; filename*=UTF-8''..%2F..%2Ff", "[a|f|text/plain]");
    check_disposition("a; filename=\"a/..\"", "[a||text/plain]");
}

static void a_malformed_body_is_told_its_fault(void **state) {
    (void)state;
    check_multipart("multipart/form-data", "--B--", "its Content-Type has no boundary");
    check_multipart(TYPE, "--Bx\r\n", "part 1 has text after its boundary");
    check_multipart(TYPE, "--B\r\n" NAMED "a\r\nx\r\n--B--",
                    "part 1 has a header without a colon, or no empty line");
    check_multipart(TYPE, "--B\r\n" NAMED "a\r\n\r\nx\r\n--B-",
                    "part 1 ends without the closing boundary");
    check_disposition("\"a", "part 1 has a Content-Disposition that is not form-data with a name");
    check_disposition("a\r\n" NAMED "b", "part 1 has two Content-Disposition headers");

    static char body[WF_LONGEST_PART_HEAD + 16] = "--B\r\n";
    memset(body + 5, 'x', sizeof body - 6);
    check_multipart(TYPE, body, "part 1 has a head over 8 KiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urlencoded_fields_keep_their_order_and_their_text),
        cmocka_unit_test(a_form_has_a_bounded_number_of_fields),
        cmocka_unit_test(content_that_resembles_the_boundary_stays_content),
        cmocka_unit_test(a_body_may_be_framed_as_people_type_it),
        cmocka_unit_test(names_are_read_as_each_client_escapes_them),
        cmocka_unit_test(a_filename_has_no_directory),
        cmocka_unit_test(a_malformed_body_is_told_its_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
