/* An ID for each request, to find it by in the logs of every service that it passes through. */
#include <weft/http.h>

#include "message/text.h"

#define ID_HEADER "X-Request-ID"

enum {
    LONGEST_GIVEN_ID = 128,
    WORD_DIGITS = 16
};

/* A random number for the worker, then a count from a random start. */
typedef struct id_source {
    uint64_t words[2];
    bool is_seeded;
} id_source;

/* Its address is the key under which a request keeps its ID. */
static char id_key;

static wf_status make_id(wf_request *request, const char **id) {
    static wf_worker_slot slot = {.size = sizeof(id_source)};
    id_source *source = wf_worker_local(&slot);
    wf_composer text = {wf_request_alloc(request, 2 * WORD_DIGITS + 1), 0};
    if (!source || !text.data) return wf_fail(WF_NO_MEMORY, "make a request's ID: out of memory");

    wf_status status = source->is_seeded ? WF_OK : wf_entropy(source->words, sizeof source->words);
    if (status != WF_OK) return status;

    source->is_seeded = true;
    wf_compose_hex(&text, source->words[0], WORD_DIGITS);
    wf_compose_hex(&text, source->words[1]++, WORD_DIGITS);
    *id = text.data;
    return WF_OK;
}

static bool is_usable(const char *id) {
    size_t size = id ? wf_span_of(WF_IN_TOKEN, id) : 0;
    return size > 0 && size <= LONGEST_GIVEN_ID && id[size] == '\0';
}

static void mark_reply(wf_request *request, void *id) {
    wf_set_header(request, ID_HEADER, id);
}

wf_status wf_identify_request(wf_request *request) {
    const char *id = wf_header(request, ID_HEADER);

    wf_status status = is_usable(id) ? WF_OK : make_id(request, &id);
    if (status == WF_OK) status = wf_request_set(request, &id_key, (void *)id);
    if (status == WF_OK) status = wf_on_head(request, mark_reply, (void *)id);
    return status == WF_OK ? wf_pass(request) : status;
}

const char *wf_request_id(const wf_request *request) {
    return wf_request_get(request, &id_key);
}
