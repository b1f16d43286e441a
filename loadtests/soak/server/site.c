/* Reads what a request asks for from its path. */
#include "site.h"

#include <stdlib.h>

soak_site soak;

size_t soak_number(const wf_request *request, const char *name) {
    return (size_t)strtoull(wf_param(request, name), NULL, 10);
}

wf_bytes soak_slice(const wf_request *request) {
    size_t offset = soak_number(request, "offset");
    size_t size = soak_number(request, "size");
    if (offset > soak.corpus.size || size > soak.corpus.size - offset) return wf_string("");

    return (wf_bytes){soak.corpus.data + offset, size};
}

wf_bytes soak_take(wf_bytes *rest, size_t most) {
    wf_bytes front = {rest->data, most < rest->size ? most : rest->size};
    *rest = (wf_bytes){front.data + front.size, rest->size - front.size};
    return front;
}

const soak_way *soak_way_for(const wf_request *request, size_t attempt) {
    return &soak.ways[(soak_number(request, "offset") + attempt) % SOAK_WAY_COUNT];
}
