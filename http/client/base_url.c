/* Remembers the latest base URLs, by their text. */
#include "client/base_url.h"

static const wf_url *recall(const wf_base_urls *known, const char *base) {
    for (size_t i = 0; i < known->added && i < WF_BASE_URLS; i++) {
        if (strcmp(known->items[i].given, base) == 0) return &known->items[i].origin;
    }
    return NULL;
}

/* An origin is no longer than the text that it came from, so it fits without an allocation. A
 * password is not kept beyond its call. */
static void remember(wf_base_urls *known, wf_bytes base, const wf_url *url) {
    if (base.size >= WF_BASE_URL_BYTES || url->credentials.size > 0) return;

    wf_base_url *item = &known->items[known->added++ % WF_BASE_URLS];
    memcpy(item->given, base.data, base.size + 1);
    item->origin = *url;

    wf_arena storage;
    wf_arena_init(&storage, item->storage, sizeof item->storage);
    wf_url_set_target(&item->origin, wf_string("/"), &storage);
}

wf_status wf_url_from_base(wf_base_urls *known, const char *base, const char *target,
                           wf_arena *arena, wf_url *url) {
    const wf_url *origin = recall(known, base);
    if (origin) {
        *url = *origin;
    } else {
        wf_status status = wf_url_parse(wf_string(base), arena, url);
        if (status != WF_OK) return status;

        remember(known, wf_string(base), url);
    }
    return wf_url_set_target(url, wf_string(target), arena);
}
