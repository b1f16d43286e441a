/* Fields, dates, escaping, arenas and the writer. */
#include "h1/writer.h"
#include "harness.h"
#include "message/fields.h"

static void check_date(int64_t seconds, const char *expected) {
    char text[WF_HTTP_DATE_SIZE];
    wf_http_date_format(seconds, text);
    assert_string_equal(text, expected);
}

static void dates_follow_the_calendar_and_stay_in_range(void **state) {
    (void)state;
    check_date(784111777, "Sun, 06 Nov 1994 08:49:37 GMT");
    check_date(951868799, "Tue, 29 Feb 2000 23:59:59 GMT");
    check_date(4107542400, "Mon, 01 Mar 2100 00:00:00 GMT");
    check_date(-1, "Thu, 01 Jan 1970 00:00:00 GMT");
    check_date(INT64_MAX, "Fri, 31 Dec 9999 23:59:59 GMT");
}

static void a_list_skips_empty_items_and_keeps_quoted_commas(void **state) {
    (void)state;
    wf_bytes list = wf_string(" a ,,\t\"b,\\\",c\" , d,"), item;
    static const char *const expected[] = {"a", "\"b,\\\",c\"", "d"};

    for (size_t i = 0; i < WF_COUNT_OF(expected); i++) {
        assert_true(wf_http_list_next(&list, &item));
        assert_true(wf_same_bytes(item, wf_string(expected[i])));
    }
    assert_false(wf_http_list_next(&list, &item));
}

static void fields_are_found_and_removed_in_any_letter_case(void **state) {
    (void)state;
    wf_arena arena = {0};
    wf_field_list list = {0};
    for (int i = 0; i < 20; i++) {
        wf_field field;
        assert_int_equal(wf_field_check(i % 2 ? "Vary" : "Other", i < 19 ? " a " : "b, C", &field),
                         0);
        assert_int_equal(wf_field_list_add(&list, &arena, field.name, field.value), WF_OK);
    }

    wf_field_list_remove(&list, wf_string("OTHER"));
    wf_fields fields = wf_field_list_view(&list);
    assert_int_equal(fields.count, 10);
    assert_null(wf_fields_get(fields, "Other"));
    assert_string_equal(wf_fields_get(fields, "vARY"), "a");
    assert_true(wf_fields_have_token(fields, "vary", "c"));
    assert_false(wf_fields_have_token(fields, "vary", "b, C"));
    wf_arena_release(&arena);
}

static void a_field_that_could_forge_another_is_refused(void **state) {
    (void)state;
    static const char *const pairs[][2] = {{"A", "b\r\nC: d"}, {"A", "b\n"}, {"A", "\x7f"},
                                           {"A: b", "c"},      {"A\n", "b"}, {"", "b"}};
    for (size_t i = 0; i < WF_COUNT_OF(pairs); i++) {
        wf_field field;
        assert_int_equal(wf_field_check(pairs[i][0], pairs[i][1], &field), WF_INVALID);
    }
}

static void percent_decoding_needs_two_digits(void **state) {
    (void)state;
    char text[] = "a%2fb%C3%bc+";
    size_t size;
    assert_int_equal(wf_percent_decode(wf_string(text), text, &size), WF_OK);
    assert_true(wf_same_bytes((wf_bytes){text, size}, wf_string("a/b\xc3\xbc+")));

    assert_int_equal(wf_percent_decode(wf_string("%4g"), text, &size), WF_INVALID);
    assert_int_equal(wf_percent_decode((wf_bytes){"%41", 2}, text, &size), WF_INVALID);
}

static void html_escaping_never_writes_part_of_an_entity(void **state) {
    (void)state;
    char text[32];
    assert_int_equal(wf_html_escape(wf_string("<a&'\">"), text, sizeof text), 25);
    assert_string_equal(text, "&lt;a&amp;&#39;&quot;&gt;");

    assert_int_equal(wf_html_escape(wf_string("a&b"), text, 6), 7);
    assert_string_equal(text, "a");
}

static void an_arena_gives_aligned_pieces_that_do_not_overlap(void **state) {
    (void)state;
    max_align_t storage[4];
    wf_arena arena;
    wf_arena_init(&arena, storage, sizeof storage);

    char *pieces[200];
    for (size_t i = 0; i < WF_COUNT_OF(pieces); i++) {
        pieces[i] = wf_arena_alloc(&arena, i * i + 1);
        assert_int_equal((uintptr_t)pieces[i] % WF_ARENA_ALIGNMENT, 0);
        memset(pieces[i], (char)i, i * i + 1);
    }
    for (size_t i = 0; i < WF_COUNT_OF(pieces); i++)
        assert_true(pieces[i][0] == (char)i && pieces[i][i * i] == (char)i);

    assert_null(wf_arena_alloc(&arena, SIZE_MAX));
    wf_arena_release(&arena);
}

static void the_writer_stays_within_the_room_that_it_asks_for(void **state) {
    (void)state;
    char text[256];
    for (int status = 100; status < 1000; status++)
        assert_true(wf_h1_write_status_line(text, status) - text <= WF_H1_LINE_BYTES);

    wf_fields fields = {&(wf_field){WF_LITERAL("A"), WF_LITERAL("b")}, 1};
    assert_int_equal(wf_h1_write_fields(text, fields) - text, wf_h1_fields_size(fields));

    char *out = wf_h1_write_request_line(text, wf_string("PUT"), wf_string("/a"));
    out = wf_h1_write_status_line(wf_h1_write_status_line(out, 404), 599);
    out = wf_h1_write_content_length(wf_h1_write_fields(out, fields), UINT64_MAX);
    *wf_h1_write_chunk_start(out, 4096 + 175) = '\0';
    assert_string_equal(text, "PUT /a HTTP/1.1\r\nHTTP/1.1 404 Not Found\r\nHTTP/1.1 599 \r\n"
                              "A: b\r\nContent-Length: 18446744073709551615\r\n10af\r\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_follow_the_calendar_and_stay_in_range),
        cmocka_unit_test(a_list_skips_empty_items_and_keeps_quoted_commas),
        cmocka_unit_test(fields_are_found_and_removed_in_any_letter_case),
        cmocka_unit_test(a_field_that_could_forge_another_is_refused),
        cmocka_unit_test(percent_decoding_needs_two_digits),
        cmocka_unit_test(html_escaping_never_writes_part_of_an_entity),
        cmocka_unit_test(an_arena_gives_aligned_pieces_that_do_not_overlap),
        cmocka_unit_test(the_writer_stays_within_the_room_that_it_asks_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
