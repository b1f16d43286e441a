/* The hash table: chains from a power of two of buckets, at least one for each entry. */
#include <weft/table.h>

#include <stdlib.h>

enum {
    LONGEST_ONLY_CHAIN = 4,
    FEWEST_BUCKETS = 16
};

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}

/* Keys often come from a peer. The seed is an address, which differs from process to process, so
 * that no list of keys collides everywhere. */
static uint64_t hash_of(wf_bytes key) {
    static const char seed;
    uint64_t hash = mix((uintptr_t)&seed, key.size);

    uint64_t word;
    for (; key.size >= sizeof word; key.data += sizeof word, key.size -= sizeof word) {
        memcpy(&word, key.data, sizeof word);
        hash = mix(hash, word);
    }

    for (word = 0; key.size > 0;)
        word = word << 8 | (unsigned char)key.data[--key.size];
    return mix(hash, word);
}

static wf_table_entry **bucket_of(const wf_table *table, uint64_t hash) {
    return table->buckets ? &table->buckets[hash & table->mask]
                          : (wf_table_entry **)&table->only_bucket;
}

static void push(wf_table *table, wf_table_entry *entry) {
    wf_table_entry **bucket = bucket_of(table, entry->hash);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(wf_table *table) {
    size_t size = table->buckets ? 2 * (table->mask + 1) : FEWEST_BUCKETS;
    wf_table grown = {table->count, size - 1, calloc(size, sizeof(wf_table_entry *)), NULL};
    if (!grown.buckets) return;

    for (size_t index = 0; index <= table->mask; index++) {
        for (wf_table_entry *entry = *bucket_of(table, index), *next; entry; entry = next) {
            next = entry->next;
            push(&grown, entry);
        }
    }

    free(table->buckets);
    table->buckets = grown.buckets;
    table->mask = grown.mask;
}

wf_table_entry *wf_table_find(const wf_table *table, wf_bytes key) {
    uint64_t hash = hash_of(key);

    for (wf_table_entry *entry = *bucket_of(table, hash); entry; entry = entry->next) {
        if (entry->hash == hash && entry->key.size == key.size &&
            (key.size == 0 || memcmp(entry->key.data, key.data, key.size) == 0))
            return entry;
    }
    return NULL;
}

void wf_table_insert(wf_table *table, wf_table_entry *entry, wf_bytes key) {
    if (++table->count > LONGEST_ONLY_CHAIN && table->count > table->mask + 1) grow(table);

    *entry = (wf_table_entry){.hash = hash_of(key), .key = key};
    push(table, entry);
}

void wf_table_remove(wf_table *table, wf_table_entry *entry) {
    wf_table_entry **link = bucket_of(table, entry->hash);
    while (*link != entry)
        link = &(*link)->next;

    *link = entry->next;
    table->count--;
}

void wf_table_clear(wf_table *table) {
    free(table->buckets);
    *table = (wf_table){0};
}
