/* Makes one request, and prints the body as it arrives. */
#include <stdio.h>

#include <weft/http.h>

#include "support/program.h"

enum {
    MOST_HEADERS = 100,

    /* A file up to this size is read first, so that a redirect can send it again. */
    SMALL_FILE_BYTES = 1024 * 1024
};

static wf_client_header headers[MOST_HEADERS + 2];
static size_t header_count;
static const char *method, *data, *roots_file;
static bool shows_head, follows, speaks_http2;
static wf_duration max_time = WF_FOREVER;

/* Leaves the file's contents, or a stream of them, with the caller. */
WF_TASK(open_body, {
    const char *path;
    wf_client_request *request;
    wf_metadata metadata;
    wf_contents contents;
}) {
    WF_TRY(wf_path_metadata(self->path, &self->metadata));
    if (self->metadata.kind == WF_FILE_REGULAR && self->metadata.size <= SMALL_FILE_BYTES) {
        WF_TRY(wf_read_file(self->path, SMALL_FILE_BYTES, &self->contents));
        self->request->body = self->contents.bytes;
    } else {
        WF_TRY(wf_file_open_stream(self->path, WF_FILE_READ, &self->request->body_stream));
        if (self->metadata.kind == WF_FILE_REGULAR)
            self->request->body_length = (int64_t)self->metadata.size;
    }
    wf_give_back_all();
}
WF_END;

static wf_op load_body(wf_client_request *request) {
    if (strcmp(data, "@-") == 0) return wf_always(wf_standard_input(&request->body_stream));
    if (data[0] == '@') return wf_call(open_body, .path = data + 1, .request = request);

    request->body = wf_string(data);
    return wf_always(WF_OK);
}

static void print_head(const wf_response *response) {
    int status = wf_response_status(response);
    printf("%s %d %s\r\n", wf_response_version(response), status, wf_http_reason(status).data);

    wf_fields fields = wf_response_headers(response);
    for (size_t i = 0; i < fields.count; i++)
        printf("%s: %s\r\n", fields.items[i].name.data, fields.items[i].value.data);
    printf("\r\n");
    fflush(stdout);
}

WF_TASK(fetch, {
    wf_client_request request;
    wf_client_options options;
    wf_client client;
    wf_response *response;
    wf_stream body, output;
}) {
    if (speaks_http2) self->options.versions = WF_CLIENT_HTTP2_ONLY;
    if (max_time != WF_FOREVER) self->options.timeout = self->options.stall_timeout = WF_FOREVER;
    if (roots_file) {
        WF_TRY(wf_tls_client_open(&(wf_tls_client_options){.roots.file = roots_file},
                                  &self->options.tls));
    }
    WF_TRY(wf_client_open(&self->options, &self->client));

    if (data) WF_TRY(load_body(&self->request));
    WF_TRY(wf_http_send(self->client, &self->request, &self->response));
    if (shows_head) print_head(self->response);

    WF_TRY(wf_response_stream(self->response, &self->body));
    WF_TRY(wf_standard_output(&self->output));
    WF_TRY(wf_copy(self->body, self->output, WF_NO_LIMIT, NULL));
}
WF_END;

WF_TASK(run, {
    const char *url;
    wf_time start;
    wf_status status;
}) {
    self->start = wf_now();
    WF_AWAIT(self->status,
             wf_within(max_time, wf_call(fetch, .request = {.method = method,
                                                            .url = self->url,
                                                            .headers = headers,
                                                            .streams_response = true,
                                                            .keeps_redirects = !follows})));
    if (self->status != WF_TIMED_OUT || wf_now() - self->start < max_time) WF_RETURN(self->status);

    WF_RETURN(wf_fail(WF_TIMED_OUT, "fetch: timed out, since --max-time has passed"));
}
WF_END;

/* ---- The command line ---- */

/* The value is part of argv, which a program may change. */
static const char *add_header(const char *line, void *target) {
    (void)target;
    char *colon = strchr(line, ':');
    if (!colon) return "NAME: VALUE";
    if (header_count == MOST_HEADERS) return "at most 100 headers";

    *colon = '\0';
    headers[header_count++] = (wf_client_header){line, colon + 1};
    return NULL;
}

static const char *set_data(const char *value, void *target) {
    return data ? "one body only" : example_text(value, target);
}

static void add_form_type_unless_typed(void) {
    for (size_t i = 0; i < header_count; i++) {
        if (wf_http_same_word(wf_string(headers[i].name), wf_string("Content-Type"))) return;
    }
    headers[header_count++] =
        (wf_client_header){"Content-Type", "application/x-www-form-urlencoded"};
}

static const example_flag flags[] = {
    {"request", "METHOD", "GET by default, or POST with a body", example_text, &method,
     .letter = 'X'},
    {"header", "'NAME: VALUE'", "add a header", add_header, .letter = 'H'},
    {"data", "DATA", "send DATA, or with @FILE a file (@- is the input)", set_data, &data,
     .letter = 'd'},
    {"include", NULL, "print the head too", example_switch, &shows_head, .letter = 'i'},
    {"location", NULL, "follow redirects", example_switch, &follows, .letter = 'L'},
    {"max-time", "SECONDS", "give up after this long", example_seconds, .target = &max_time},
    {"cacert", "FILE", "the certificates to trust", example_text, .target = &roots_file},
    {"http2", NULL, "insist on HTTP/2, also without TLS", example_switch, .target = &speaks_http2},
    {0},
};

int main(int argc, char **argv) {
    example_program program = {.name = "fetch",
                               .summary = "Prints what a URL answers.",
                               .flags = flags,
                               .operand_name = "URL"};
    example_parse(&program, argc, argv);

    if (data) add_form_type_unless_typed();
    return wf_main(&(wf_config){.workers = 1}, run, .url = program.operand);
}
