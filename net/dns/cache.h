/* One worker's answers, each until it expires or is the least recently used of too many. */
#ifndef WF_DNS_CACHE_H
#define WF_DNS_CACHE_H

#include <weft/list.h>
#include <weft/table.h>

#include "dns/answer.h"

/* Room for about 18,000 names that have one address each. */
#define WF_ANSWER_CACHE_BYTES ((size_t)4 << 20)

typedef struct wf_answer_cache {
    wf_table by_key;
    wf_link by_use; /* the least recently used is first */
    size_t bytes;
} wf_answer_cache;

void wf_answer_cache_init(wf_answer_cache *cache);
void wf_answer_cache_clear(wf_answer_cache *cache);

/* A new reference to the answer, or NULL. */
wf_answer *wf_answer_cache_find(wf_answer_cache *cache, const char *key, wf_time now);

/* Keeps a reference to `answer`, if there is memory for that. */
void wf_answer_cache_store(wf_answer_cache *cache, const char *key, wf_answer *answer,
                           wf_time expiry);

#endif
