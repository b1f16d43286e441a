/* The ring's table of files. A send that names an entry spares the kernel looking a descriptor up
 * and counting a reference to it.
 *
 * An entry costs about as much as that saves in a dozen sends, so only a socket that lasts gets
 * one. Its place is the number of its descriptor. */
#ifndef WF_IO_URING_FILE_TABLE_H
#define WF_IO_URING_FILE_TABLE_H

#include "io/uring/ring.h"

/* The zero value gives no entries. */
typedef struct wf_file_table {
    bool may_open; /* when the first entry is wanted */
    unsigned size;
} wf_file_table;

/* A socket's part. The zero value is a new socket's. */
typedef struct wf_file_entry {
    uint8_t uses; /* stops counting once an entry has been tried for */
    bool exists;
} wf_file_entry;

enum {
    WF_USES_BEFORE_ENTRY = 16
};

/* Says whether it could. The entry keeps the socket open until a request closes it. */
bool wf_file_table_enter(wf_file_table *table, wf_ring *ring, int descriptor);

/* Has a prepared request use its socket's entry, if it has earned one by now. */
static inline void wf_file_table_use(wf_file_table *table, wf_ring *ring, wf_file_entry *entry,
                                     struct io_uring_sqe *request) {
    if (entry->uses < WF_USES_BEFORE_ENTRY && ++entry->uses == WF_USES_BEFORE_ENTRY)
        entry->exists = wf_file_table_enter(table, ring, request->fd);
    if (entry->exists) request->flags |= IOSQE_FIXED_FILE;
}

#endif
