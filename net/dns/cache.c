/* The cache of answers: a table, and a list in the order of use. */
#include "dns/cache.h"

#include <weft/memory.h>

typedef struct entry {
    wf_table_entry place;
    wf_link use;
    wf_answer *answer;
    wf_time expiry;
    char key[];
} entry;

static size_t size_of(const entry *self) {
    return sizeof *self + self->place.key.size;
}

static entry *find(const wf_answer_cache *cache, wf_bytes key) {
    wf_table_entry *place = wf_table_find(&cache->by_key, key);
    return place ? WF_CONTAINER_OF(place, entry, place) : NULL;
}

static void forget(wf_answer_cache *cache, entry *gone) {
    size_t size = size_of(gone);
    cache->bytes -= size + gone->answer->size;
    wf_table_remove(&cache->by_key, &gone->place);
    wf_list_remove(&gone->use);

    wf_answer_release(gone->answer);
    wf_free(gone, size);
}

static void shrink_to(wf_answer_cache *cache, size_t bytes) {
    while (cache->bytes > bytes)
        forget(cache, WF_CONTAINER_OF(cache->by_use.next, entry, use));
}

void wf_answer_cache_init(wf_answer_cache *cache) {
    *cache = (wf_answer_cache){0};
    wf_list_init(&cache->by_use);
}

void wf_answer_cache_clear(wf_answer_cache *cache) {
    shrink_to(cache, 0);
    wf_table_clear(&cache->by_key);
}

wf_answer *wf_answer_cache_find(wf_answer_cache *cache, const char *key, wf_time now) {
    entry *found = find(cache, wf_string(key));
    if (!found || found->expiry <= now) return NULL;

    wf_list_remove(&found->use);
    wf_list_append(&cache->by_use, &found->use);
    return wf_answer_hold(found->answer);
}

void wf_answer_cache_store(wf_answer_cache *cache, const char *key, wf_answer *answer,
                           wf_time expiry) {
    size_t key_size = strlen(key);
    entry *made = wf_alloc(sizeof *made + key_size);
    if (!made) return;

    *made = (entry){.answer = wf_answer_hold(answer), .expiry = expiry};
    wf_bytes own_key = {memcpy(made->key, key, key_size), key_size};

    entry *earlier = find(cache, own_key);
    if (earlier) forget(cache, earlier);

    wf_table_insert(&cache->by_key, &made->place, own_key);
    wf_list_append(&cache->by_use, &made->use);
    cache->bytes += size_of(made) + answer->size;
    shrink_to(cache, WF_ANSWER_CACHE_BYTES);
}
