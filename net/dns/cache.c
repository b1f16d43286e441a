/* The cache of answers: a hash table of fixed size, and a list in the order of use. */
#include "dns/cache.h"

#include <weft/memory.h>

typedef struct wf_cached_answer {
    struct wf_cached_answer *next; /* in its bucket */
    wf_link use;
    wf_answer *answer;
    wf_time expiry;
    char key[];
} entry;

static size_t entry_size(const char *key) {
    return sizeof(entry) + strlen(key) + 1;
}

/* The link that points to the key's entry, or else the end of its bucket. The hash is FNV-1a:
 * names that are chosen to collide can make a bucket no longer than the cache. */
static entry **place_of(wf_answer_cache *cache, const char *key) {
    uint32_t hash = 2166136261U;
    for (const char *byte = key; *byte; byte++)
        hash = (hash ^ (unsigned char)*byte) * 16777619U;

    entry **place = &cache->buckets[hash % WF_COUNT_OF(cache->buckets)];
    while (*place && strcmp((*place)->key, key) != 0)
        place = &(*place)->next;
    return place;
}

static void forget(wf_answer_cache *cache, const char *key) {
    entry **place = place_of(cache, key);
    entry *gone = *place;
    if (!gone) return;

    *place = gone->next;
    wf_list_remove(&gone->use);
    cache->count--;

    wf_answer_release(gone->answer);
    wf_free(gone, entry_size(gone->key));
}

static void forget_least_used(wf_answer_cache *cache) {
    forget(cache, WF_CONTAINER_OF(cache->by_use.next, entry, use)->key);
}

void wf_answer_cache_init(wf_answer_cache *cache) {
    memset(cache, 0, sizeof *cache);
    wf_list_init(&cache->by_use);
}

void wf_answer_cache_clear(wf_answer_cache *cache) {
    while (cache->count > 0)
        forget_least_used(cache);
}

wf_answer *wf_answer_cache_find(wf_answer_cache *cache, const char *key, wf_time now) {
    entry *found = *place_of(cache, key);
    if (!found || found->expiry <= now) return NULL;

    wf_list_remove(&found->use);
    wf_list_append(&cache->by_use, &found->use);
    return wf_answer_hold(found->answer);
}

void wf_answer_cache_store(wf_answer_cache *cache, const char *key, wf_answer *answer,
                           wf_time expiry) {
    entry *made = wf_alloc(entry_size(key));
    if (!made) return;

    forget(cache, key);
    if (cache->count == WF_ANSWER_CACHE_CAPACITY) forget_least_used(cache);

    *made = (entry){.answer = wf_answer_hold(answer), .expiry = expiry};
    strcpy(made->key, key);
    *place_of(cache, key) = made;
    wf_list_append(&cache->by_use, &made->use);
    cache->count++;
}
