/* The subject of the HTTP client's benchmarks. Its peers take the same arguments.
 *
 *     client-bench VERSION CALLERS SECONDS ROOTS UPLOAD_BYTES REPLY_BYTES URL...
 *
 * The callers go round the URLs, and read each reply whole. VERSION is 1.1 or 2. It prints a line
 * once it has warmed up, and at the end the number of replies since. */
#include <stdio.h>
#include <stdlib.h>

#include <weft/http.h>

#include "tally.h"

enum {
    FIRST_URL = 7
};

typedef struct workload {
    bool is_http2;
    long callers;
    const char *roots;
    wf_bytes upload;
    size_t reply_size;
    char **urls;
    size_t url_count, next_url;

    wf_client client;
    tally replies;
} workload;

static wf_op send_next(workload *load, wf_response **response) {
    const char *url = load->urls[load->next_url++ % load->url_count];
    if (load->upload.size == 0) return wf_http_get(load->client, url, response);

    return wf_http_post(load->client, url, "application/octet-stream", load->upload, response);
}

static wf_status check(const workload *load, const wf_response *response) {
    size_t size = wf_response_body(response).size;
    bool is_http2 = strcmp(wf_response_version(response), "HTTP/1.1") != 0;
    if (wf_response_status(response) == 200 && size == load->reply_size &&
        is_http2 == load->is_http2) {
        return WF_OK;
    }
    return wf_fail(WF_PROTOCOL, "a wrong reply: %s %d, of %zu bytes", wf_response_version(response),
                   wf_response_status(response), size);
}

WF_TASK(keep_calling, {
    workload *load;
    wf_response *response;
}) {
    for (; !self->load->replies.is_over; self->load->replies.count++) {
        WF_TRY(send_next(self->load, &self->response));
        WF_TRY(check(self->load, self->response));
        wf_response_close(self->response);
    }
}
WF_END;

WF_TASK(generate, {
    workload *load;
    wf_client_options options;
}) {
    self->options.versions = self->load->is_http2 ? WF_CLIENT_NEGOTIATES : WF_CLIENT_HTTP1_ONLY;
    self->options.max_origins = self->load->url_count;
    WF_TRY(wf_tls_client_open(&(wf_tls_client_options){.roots.file = self->load->roots},
                              &self->options.tls));
    WF_TRY(wf_client_open(&self->options, &self->load->client));

    for (long i = 0; i < self->load->callers; i++)
        wf_spawn(keep_calling, .load = self->load);
    WF_TRY(wf_call(take_tally, .tally = &self->load->replies));
}
WF_END;

WF_TASK(generate_in_scope, { workload *load; }) {
    WF_TRY(wf_scope(wf_call(generate, .load = self->load)));
}
WF_END;

int main(int argc, char **argv) {
    if (argc <= FIRST_URL) {
        (void)fputs("usage: client-bench VERSION CALLERS SECONDS ROOTS UPLOAD REPLY URL...\n",
                    stderr);
        return 2;
    }

    size_t upload_size = strtoul(argv[5], NULL, 10);
    char *upload = malloc(upload_size + 1);
    if (!upload) return 1;

    workload load = {.is_http2 = strcmp(argv[1], "2") == 0,
                     .callers = strtol(argv[2], NULL, 10),
                     .replies.duration = WF_SECONDS(strtod(argv[3], NULL)),
                     .roots = argv[4],
                     .upload = {memset(upload, 'x', upload_size), upload_size},
                     .reply_size = strtoul(argv[6], NULL, 10),
                     .urls = argv + FIRST_URL,
                     .url_count = (size_t)(argc - FIRST_URL)};
    int code = wf_main(&(wf_config){.workers = 1}, generate_in_scope, .load = &load);
    free(upload);
    return code;
}
