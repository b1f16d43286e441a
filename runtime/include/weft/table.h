/* A hash table whose links live inside its items. It grows with them, and has no lock. */
#ifndef WF_TABLE_H
#define WF_TABLE_H

#include <weft/base.h>

WF_PUBLIC_BEGIN

/* An item's place in a table. WF_CONTAINER_OF() gives the item. */
typedef struct wf_table_entry {
    struct wf_table_entry *next;
    uint64_t hash;
    wf_bytes key;
} wf_table_entry;

/* The zero value is empty. A table has no order: to visit its items, keep them in a list too. */
typedef struct wf_table {
    size_t count;
    size_t mask;
    wf_table_entry **buckets;
    wf_table_entry *only_bucket; /* until there are others */
} wf_table;

/* The entry whose key has these bytes, or NULL. */
wf_table_entry *wf_table_find(const wf_table *table, wf_bytes key);

/* Adds an entry under a key that the table does not have. The key's bytes must last until it is
 * removed. This cannot fail: without the memory to grow, the table is only slower. */
void wf_table_insert(wf_table *table, wf_table_entry *entry, wf_bytes key);

/* Takes out an entry that is in the table. */
void wf_table_remove(wf_table *table, wf_table_entry *entry);

/* Forgets every entry, and frees the table's own memory. */
void wf_table_clear(wf_table *table);

WF_PUBLIC_END

#endif
