/* The smallest HTTP server, and the subject of the plain-text and JSON benchmarks. */
#include <jansson.h>

#include "support/http_program.h"

static wf_status plaintext(wf_request *request) {
    return wf_reply(request, 200, wf_string("Hello, World!"));
}

static wf_status json(wf_request *request) {
    char text[64];
    json_t *object = json_pack("{s:s}", "message", "Hello, World!");
    size_t size = json_dumpb(object, text, sizeof text, JSON_COMPACT);
    json_decref(object);
    if (size == 0) return wf_fail(WF_NO_MEMORY, "serialise the greeting: out of memory");
    if (size > sizeof text) return wf_fail(WF_TOO_LARGE, "serialise the greeting: too long");

    wf_set_header(request, "Content-Type", "application/json");
    return wf_reply(request, 200, (wf_bytes){text, size});
}

static wf_status index_page(wf_request *request) {
    return wf_reply(request, 200, wf_string("Weft is running. Try /plaintext or /json.\n"));
}

static const wf_route routes[] = {
    WF_ROUTE("GET /", index_page),
    WF_ROUTE("GET /plaintext", plaintext),
    WF_ROUTE("GET /json", json),
    {0},
};

int main(int argc, char **argv) {
    example_http server = {.program = {.name = "hello", .summary = "Greets in text and in JSON."}};
    example_http_parse(&server, argc, argv);
    return example_http_main(&server, routes);
}
