/* The HTTP/1.1 parser. Every input is parsed whole, split at each offset, and a byte at a time, and
 * must give the same transcript each time. */
#include <stdio.h>
#include <stdlib.h>

#include "h1/parser.h"
#include "harness.h"

#define GET "GET / HTTP/1.1\r\nHost: h\r\n"
#define POST "POST / HTTP/1.1\r\nHost: h\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"
#define OK "HTTP/1.1 200 OK\r\n"

static const wf_h1_limits limits = {.head_size = 512, .fields = 30};

typedef struct transcriber {
    const char *method; /* of the request that was answered; NULL to read requests */
    wf_h1_parser parser;
    wf_arena arena;
    wf_head head;
    bool in_body, stopped;
    char transcript[2048];
} transcriber;

static WF_PRINTF(2) void note(transcriber *reading, const char *format, ...) {
    size_t used = strlen(reading->transcript);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reading->transcript + used, sizeof reading->transcript - used, format,
                    arguments);
    va_end(arguments);
}

static void note_fields(transcriber *reading, wf_fields fields) {
    for (size_t i = 0; i < fields.count; i++) {
        wf_field field = fields.items[i];
        assert_int_equal(strlen(field.name.data), field.name.size);
        assert_int_equal(strlen(field.value.data), field.value.size);
        if (field.name.data[0] == 'X') note(reading, "%s=%s;", field.name.data, field.value.data);
    }
}

static void note_head(transcriber *reading) {
    const wf_head *head = &reading->head;
    if (reading->method) {
        note(reading, "%d ", head->status);
    } else {
        note(reading, "%s %s%s ", head->method.data, head->host.data, head->target.data);
    }

    note_fields(reading, head->fields);
    note(reading, "%s%s[", head->expects_continue ? "expects " : "",
         reading->parser.upgrade ? "upgrade " : "");
    reading->in_body = true;
}

static void expect_message(transcriber *reading) {
    reading->in_body = false;
    if (reading->method) {
        wf_h1_expect_response(&reading->parser, wf_string(reading->method));
    } else {
        wf_h1_expect_request(&reading->parser);
    }
}

static void note_end(transcriber *reading) {
    note(reading, "]");
    note_fields(reading, reading->parser.trailers);
    note(reading, reading->parser.keep_alive ? "|" : "close");
    reading->stopped = !reading->parser.keep_alive;
    expect_message(reading);
}

static void note_refusal(transcriber *reading) {
    assert_non_null(reading->parser.refusal.reason);
    if (reading->parser.refusal.failure == WF_TRUNCATED) {
        note(reading, "cut");
    } else {
        note(reading, "refused %d", reading->parser.refusal.status);
    }
    reading->stopped = true;
}

static wf_status take_step(transcriber *reading, wf_bytes *input) {
    if (!reading->in_body) {
        wf_status status = wf_h1_parse_head(&reading->parser, input, &reading->head);
        if (status == WF_OK) note_head(reading);
        return status;
    }

    wf_bytes piece;
    wf_status status = wf_h1_parse_body(&reading->parser, input, &piece);
    if (status == WF_OK) note(reading, "%.*s", (int)piece.size, piece.data);
    if (wf_h1_is_complete(&reading->parser)) note_end(reading);
    return status;
}

/* The bytes are in a block of their own, which is gone afterwards, as a receive buffer would be. */
static void feed(transcriber *reading, const char *data, size_t size) {
    char *block = malloc(size + 1);
    assert_non_null(block);
    wf_bytes input = {memcpy(block, data, size), size};

    wf_status status = WF_OK;
    while (status == WF_OK && !reading->stopped)
        status = take_step(reading, &input);

    if (status == WF_WOULD_BLOCK) assert_int_equal(input.size, 0);
    if (status != WF_OK && status != WF_WOULD_BLOCK) note_refusal(reading);
    free(memset(block, '#', size));
}

static void check_split(const char *method, const char *text, size_t first, size_t stride,
                        const char *expected) {
    transcriber reading = {.method = method};
    wf_h1_parser_init(&reading.parser, limits, &reading.arena);
    expect_message(&reading);

    size_t size = strlen(text);
    feed(&reading, text, first);
    for (size_t at = first; at < size; at += stride)
        feed(&reading, text + at, size - at < stride ? size - at : stride);

    if (!reading.stopped && wf_h1_has_begun(&reading.parser)) {
        (wf_h1_parse_end(&reading.parser) == WF_OK ? note_end : note_refusal)(&reading);
    }

    wf_arena_release(&reading.arena);
    if (strcmp(reading.transcript, expected) != 0) {
        fail_msg("%s\nsplit at %zu gave \"%s\", not \"%s\"", text, first, reading.transcript,
                 expected);
    }
}

static void check_response(const char *method, const char *text, const char *expected) {
    for (size_t first = 0; first <= strlen(text); first++)
        check_split(method, text, first, strlen(text), expected);
    check_split(method, text, 0, 1, expected);
}

static void check(const char *text, const char *expected) {
    check_response(NULL, text, expected);
}

/* `count` copies of `part` between the other two. */
static const char *repeated(const char *before, const char *part, size_t count, const char *after) {
    static char text[8192];
    int size = snprintf(text, sizeof text, "%s", before);
    while (count-- > 0)
        size += snprintf(text + size, sizeof text - (size_t)size, "%s", part);
    (void)snprintf(text + size, sizeof text - (size_t)size, "%s", after);
    return text;
}

/* ---- Requests ---- */

static void values_are_joined_and_trimmed(void **state) {
    (void)state;
    check(GET "X-A:  one two \t\r\nX-B:b\r\nX-C:\r\nX-D: \t \r\nX-E: \xc3\xbc\r\n\r\n",
          "GET h/ X-A=one two;X-B=b;X-C=;X-D=;X-E=\xc3\xbc;[]|");
    check(POST "X-A: 1\r\nContent-Length:\t2\t \t\r\nX-B: a\tb\r\n\r\nhi" GET "\r\n",
          "POST h/ X-A=1;X-B=a\tb;[hi]|GET h/ []|");
    check(POST "Content-Length: 2 \t\r\n\r\nhi", "POST h/ [hi]|");
    check_response("GET", OK "Content-Length: 2\t\r\n\r\nhi", "200 [hi]|");

    check(POST "Content-Length: 1\t2\r\n\r\n", "refused 400");
    check(POST "Content-Length: \t\r\n\t2\r\n\r\n", "refused 400");
    check(POST "Content-Length: 2\t\r\nContent-Length: 2\t\r\n\r\nhi", "refused 400");
    check(repeated(POST "Content-Length: 2", "\t", 600, "\r\n\r\n"), "refused 431");
}

static void pipelined_requests_and_blank_lines_between_them_are_read(void **state) {
    (void)state;
    check("\r\n" POST "content-LENGTH: 2\r\n\r\nhi\r\nGET /b?c HTTP/1.1\r\nhOST: i:80\r\n\r\n\r\n",
          "POST h/ [hi]|GET i:80/b?c []|");
}

static void chunks_are_joined_and_trailers_kept_apart(void **state) {
    (void)state;
    check(CHUNKED "2\r\nhi\r\nA;a=b\r\n0123456789\r\n0\r\nX-Sum: 9\r\nX-No:\r\n\r\n" GET "\r\n",
          "POST h/ [hi0123456789]X-Sum=9;X-No=;|GET h/ []|");
    check(POST "Transfer-Encoding: CHUNKED \r\n\r\n0\r\n\r\n", "POST h/ []|");
}

static void tabs_around_chunked_change_nothing(void **state) {
    (void)state;
#define CODING "Transfer-Encoding:\tchunked\t \t\r\n"
#define CHUNKS "\r\n2\r\nhi\r\n0\r\n\r\n"
    check(POST CODING "X: a\r\n" CHUNKS GET "\r\n", "POST h/ X=a;[hi]|GET h/ []|");
    check(POST CODING "Connection: upgrade\r\nUpgrade: h2c\r\n" CHUNKS, "POST h/ upgrade [hi]|");
    check_response("GET", OK CODING CHUNKS OK CODING CHUNKS, "200 [hi]|200 [hi]|");

    check(POST CODING "Content-Length: 2\r\n" CHUNKS, "refused 400");
    check(POST "Content-Length: 2\t\r\n" CODING CHUNKS, "refused 400");
    check(POST CODING "Transfer-Encoding: identity\r\n" CHUNKS, "refused 400");
    check(POST CODING "\tgzip\r\n" CHUNKS, "refused 400");
    check("POST / HTTP/1.0\r\n" CODING CHUNKS, "refused 400");
    check(POST "Transfer-Encoding: chunked\tx\r\n" CHUNKS, "refused 400");
    check(POST "Transfer-Encoding: chunked\v\r\n" CHUNKS, "refused 400");
    check(POST "Transfer-Encoding: chunked\t, gzip\r\n" CHUNKS, "refused 400");
    check(POST "Transfer-Encoding: gzip,\tchunked\t\r\n" CHUNKS, "refused 501");
    check(POST "Transfer-Encoding: gzip\r\n" CODING CHUNKS, "refused 501");
}

static void an_ignored_upgrade_loses_neither_the_body_nor_the_next_request(void **state) {
    (void)state;
#define OFFER POST "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\n"
    const char *expected = "POST h/ upgrade [hi]|GET h/ []|";
    check(OFFER "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n" GET "\r\n", expected);
    check(OFFER "Content-Length: 2\r\n\r\nhi" GET "\r\n", expected);
}

static void connection_options_decide_whether_another_request_follows(void **state) {
    (void)state;
    check(GET "Connection: close\r\n\r\n", "GET h/ []close");
    check(GET "Connection: close\t\r\n\r\n", "GET h/ []close");
    check(GET "Connection: TE,\tCLOSE\t, x\r\n\r\n", "GET h/ []close");
    check(GET "Proxy-Connection: close\r\n\r\n", "GET h/ []|");
    check("GET / HTTP/1.0\r\n\r\n", "GET / []close");
    check("GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n", "GET / []|");
    check("CONNECT a:1 HTTP/1.1\r\nHost: h\r\n\r\n" GET "\r\n", "CONNECT ha:1 []close");
}

static void an_absolute_target_gives_the_path_and_overrides_the_host(void **state) {
    (void)state;
    check("GET http://a:1/b?c HTTP/1.1\r\nHost: h\r\n\r\n", "GET a:1/b?c []|");
    check("GET HTTPS://a HTTP/1.1\r\nHost: h\r\n\r\n", "GET a/ []|");
    check("GET http://a?c HTTP/1.1\r\nHost: h\r\n\r\n", "GET a/?c []|");
    check("OPTIONS * HTTP/1.1\r\nHost: h\r\n\r\n", "OPTIONS h* []|");
    check("GET * HTTP/1.1\r\nHost: h\r\n\r\n", "refused 400");
    check("GET ftp://a/ HTTP/1.1\r\nHost: h\r\n\r\n", "refused 400");
    check("GET http://user@a/ HTTP/1.1\r\nHost: h\r\n\r\n", "refused 400");
}

static void only_http_1_1_can_expect_100_continue(void **state) {
    (void)state;
    check(POST "Expect: 100-Continue\r\nContent-Length: 1\r\n\r\nx", "POST h/ expects [x]|");
    check("POST / HTTP/1.0\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\nx",
          "POST / [x]close");
    check(POST "Expect: wonders\r\n\r\n", "refused 417");
}

static void malformed_request_lines_are_refused(void **state) {
    (void)state;
    check("GET /\r\n", "refused 400");
    check("GET /\r\nHost: h\r\n\r\n", "refused 400");
    check("GET / HTTP/1.1\nHost: h\r\n\r\n", "refused 400");
    check("GET  / HTTP/1.1\r\nHost: h\r\n\r\n", "refused 400");
    check("GET /  HTTP/1.1\r\nHost: h\r\n\r\n", "refused 400");
    check("GET / RTSP/1.0\r\nHost: h\r\n\r\n", "refused 400");
    check("GET /?q=\xc3\xbc HTTP/1.1\r\nHost: h\r\n\r\n", "refused 400");
    check("\x16\x03\x01", "refused 400");
    check("GET / HTTP/2.0\r\nHost: h\r\n\r\n", "refused 505");
    check("REINDEX / HTTP/1.1\r\nHost: h\r\n\r\n", "refused 501");
}

static void malformed_fields_are_refused(void **state) {
    (void)state;
    static const char *const endings[] = {
        "X: a\r\n b\r\n\r\n",
        "X:\r\n b\r\n\r\n",
        "X: a\r\n \r\n\r\n",
        "X:\r\n\t\r\n\r\n",
        ": a\r\n\r\n",
        ":\r\n\r\n",
        "X : a\r\n\r\n",
        "Content-Length : 0\r\n\r\n",
        "X: a\n\r\n",
        "X:\n\r\n",
        "X: a\rb\r\n\r\n",
        "X: \x01\r\n\r\n",
        "X\r\n\r\n",
        "Host: h\r\n\r\n",
        "\n",
    };
    for (size_t i = 0; i < WF_COUNT_OF(endings); i++)
        check(repeated(GET, "", 0, endings[i]), "refused 400");

    check("GET / HTTP/1.1\r\n\r\n", "refused 400");
    check("GET / HTTP/1.1\r\n Host: h\r\n\r\n", "refused 400");
    check("GET / HTTP/1.1\r\nHost: a/b\r\n\r\n", "refused 400");
}

static void ambiguous_framing_is_refused(void **state) {
    (void)state;
    static const char *const fields[] = {
        "Content-Length: 1\r\nContent-Length: 1",
        "Content-Length: 1, 1",
        "Content-Length: +1",
        "Content-Length:",
        "Content-Length: 99999999999999999999",
        "Content-Length: 1\r\nTransfer-Encoding: chunked",
        "Transfer-Encoding: chunked\r\nContent-Length: 1",
        "Transfer-Encoding:\r\nContent-Length: 1",
        "Transfer-Encoding:",
        "Transfer-Encoding: gzip",
        "Transfer-Encoding: chunked, gzip",
    };
    for (size_t i = 0; i < WF_COUNT_OF(fields); i++)
        check(repeated(POST, fields[i], 1, "\r\n\r\n0\r\n\r\n"), "refused 400");

    check("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "refused 400");
    check(POST "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", "refused 501");
    check(POST "Content-Length: 9223372036854775808\r\n\r\n", "refused 413");
}

static void malformed_chunks_and_trailers_are_refused(void **state) {
    (void)state;
    check(CHUNKED "x\r\n", "POST h/ [refused 400");
    check(CHUNKED "1\nx\r\n0\r\n\r\n", "POST h/ [refused 400");
    check(CHUNKED "1;a=\"\n\"\r\nx\r\n0\r\n\r\n", "POST h/ [refused 400");
    check(CHUNKED "10000000000000000\r\n", "POST h/ [refused 400");
    check(CHUNKED "1\r\nxy\r\n0\r\n\r\n", "POST h/ [xrefused 400");
    check(CHUNKED "1\r\nx\n0\r\n\r\n", "POST h/ [xrefused 400");
    check(CHUNKED "0\r\n\n", "POST h/ [refused 400");
    check(CHUNKED "0\r\nX: a\r\n\n", "POST h/ [refused 400");
    check(CHUNKED "0\r\nX: a\r\n b\r\n\r\n", "POST h/ [refused 400");
    check(CHUNKED "0\r\nContent-Length: 1\r\n\r\n", "POST h/ [refused 400");
}

static void limits_bite_at_the_same_byte_however_the_input_is_split(void **state) {
    (void)state;
    size_t room = limits.head_size - strlen(GET "A: \r\n\r\n");
    check(repeated(GET "A: ", "a", room, "\r\n\r\n"), "GET h/ []|");
    check(repeated(GET "A: ", "a", room + 1, "\r\n\r\n"), "refused 431");
    check(repeated(GET "A:", " ", limits.head_size, ""), "refused 431");
    check(repeated("GET /", "a", limits.head_size, ""), "refused 414");

    check(repeated(GET, "A: a\r\n", limits.fields - 2, "X: z\r\n\r\n"), "GET h/ X=z;[]|");
    check(repeated(GET, "A: a\r\n", limits.fields, ""), "refused 431");
    check(repeated(CHUNKED "0\r\nA: ", "a", limits.head_size, ""), "POST h/ [refused 431");
    check(repeated(CHUNKED "1;", "a", 4096, "\r\n"), "POST h/ [refused 400");
}

static void an_end_within_a_message_is_a_truncation(void **state) {
    (void)state;
    check("GET / HT", "cut");
    check(POST "Content-Length: 3\r\n\r\nhi", "POST h/ [hicut");
    check(CHUNKED "2\r\nhi\r\n0\r\n", "POST h/ [hicut");
}

static void the_http2_preface_is_told_from_other_refusals(void **state) {
    (void)state;
    wf_arena arena = {0};
    wf_h1_parser parser;
    wf_h1_parser_init(&parser, limits, &arena);
    wf_h1_expect_request(&parser);

    wf_head head;
    wf_bytes input = wf_string("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\nframes");
    assert_int_equal(wf_h1_parse_head(&parser, &input, &head), WF_PROTOCOL);
    assert_int_equal(parser.stage, WF_H1_HTTP2_PREFACE);
    assert_string_equal(input.data, "frames");
    wf_arena_release(&arena);
}

/* ---- Responses ---- */

static void a_response_ends_by_length_by_chunks_or_with_the_connection(void **state) {
    (void)state;
    check_response("GET", OK "Content-Length: 2\r\nX: a\r\n\r\nhi", "200 X=a;[hi]|");
    check_response("GET", OK "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nX: 9\r\n\r\n",
                   "200 [hi]X=9;|");
    check_response("GET", "HTTP/1.0 200\r\n\r\nhi", "200 [hi]close");
    check_response("GET", OK "Content-Length: 3\r\n\r\nhi", "200 [hicut");
}

static void the_method_and_the_status_overrule_a_declared_body(void **state) {
    (void)state;
#define DECLARED "Content-Length: 70\r\n\r\n"
    check_response("HEAD", OK DECLARED OK "Transfer-Encoding: chunked\r\n\r\n" OK "\r\n",
                   "200 []|200 []|200 []|");
    check_response("GET",
                   "HTTP/1.1 103 \r\n" DECLARED "HTTP/1.1 204 No\r\n" DECLARED
                   "HTTP/1.1 304 Same\r\n" DECLARED,
                   "103 []|204 []|304 []|");
}

static void only_a_101_or_an_accepted_connect_switches_protocols(void **state) {
    (void)state;
#define UPGRADE "Connection: upgrade\r\nUpgrade: h2c\r\n"
    check_response("GET", "HTTP/1.1 101 Go\r\n" UPGRADE "\r\nrest", "101 upgrade []close");
    check_response("CONNECT", OK "\r\nrest", "200 upgrade []close");
    check_response("GET", "HTTP/1.1 426 No\r\n" UPGRADE "Content-Length: 2\r\n\r\nhi", "426 [hi]|");
}

static void malformed_responses_are_refused(void **state) {
    (void)state;
    static const char *const heads[] = {
        "HTTP/1.1 20 OK\r\n",
        "HTTP/1.1 0200 OK\r\n",
        "HTTP/1.1 2000 OK\r\n",
        "HTTP/1.1 099 OK\r\n",
        "HTTP/2.0 200 OK\r\n",
        "HTTP/1.1 200 OK\n",
        "HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n",
        OK "X: a\r\n b\r\n",
        OK "Transfer-Encoding: gzip\r\n",
        OK "Transfer-Encoding:\r\nContent-Length: 1\r\n",
    };
    for (size_t i = 0; i < WF_COUNT_OF(heads); i++)
        check_response("GET", repeated(heads[i], "", 0, "\r\n"), "refused 400");
}

/* A server asks this as it answers a head that took too long. */
static void an_unfinished_head_does_not_keep_the_connection(void **state) {
    (void)state;
    wf_arena arena = {0};
    wf_h1_parser parser = {.keep_alive = true};
    wf_h1_parser_init(&parser, limits, &arena);
    wf_h1_expect_request(&parser);

    wf_head head;
    wf_bytes input = wf_string(GET);
    assert_int_equal(wf_h1_parse_head(&parser, &input, &head), WF_WOULD_BLOCK);
    assert_false(parser.keep_alive);
    wf_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_joined_and_trimmed),
        cmocka_unit_test(pipelined_requests_and_blank_lines_between_them_are_read),
        cmocka_unit_test(chunks_are_joined_and_trailers_kept_apart),
        cmocka_unit_test(tabs_around_chunked_change_nothing),
        cmocka_unit_test(an_ignored_upgrade_loses_neither_the_body_nor_the_next_request),
        cmocka_unit_test(connection_options_decide_whether_another_request_follows),
        cmocka_unit_test(an_absolute_target_gives_the_path_and_overrides_the_host),
        cmocka_unit_test(only_http_1_1_can_expect_100_continue),
        cmocka_unit_test(malformed_request_lines_are_refused),
        cmocka_unit_test(malformed_fields_are_refused),
        cmocka_unit_test(ambiguous_framing_is_refused),
        cmocka_unit_test(malformed_chunks_and_trailers_are_refused),
        cmocka_unit_test(limits_bite_at_the_same_byte_however_the_input_is_split),
        cmocka_unit_test(an_end_within_a_message_is_a_truncation),
        cmocka_unit_test(an_unfinished_head_does_not_keep_the_connection),
        cmocka_unit_test(the_http2_preface_is_told_from_other_refusals),
        cmocka_unit_test(a_response_ends_by_length_by_chunks_or_with_the_connection),
        cmocka_unit_test(the_method_and_the_status_overrule_a_declared_body),
        cmocka_unit_test(only_a_101_or_an_accepted_connect_switches_protocols),
        cmocka_unit_test(malformed_responses_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
