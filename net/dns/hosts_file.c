/* Reads a hosts file into a table of names. */
#include <weft/hosts_file.h>

#include <stdlib.h>

#include <weft/endpoint.h>
#include <weft/file.h>
#include <weft/log.h>
#include <weft/memory.h>
#include <weft/offload.h>
#include <weft/primitive.h>
#include <weft/table.h>

#include "dns/name.h"
#include "words.h"

#define LARGEST_FILE ((size_t)64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\v\f"

/* Smaller than a wf_address, since a blocklist has hundreds of thousands. */
typedef struct wf_hosts_entry {
    wf_table_entry place;              /* only a name's first entry is in the table */
    const struct wf_hosts_entry *next; /* of the same name */
    uint8_t ip[16];
    uint32_t zone;
    uint16_t family;
} wf_hosts_entry;

/* One block: this, the entries, and then their names. */
typedef struct wf_hosts_table {
    wf_table by_name;
    wf_hosts_entry entries[];
} wf_hosts_table;

/* The file is scanned twice: to measure the table, and then to fill it. */
typedef struct scan {
    const char *path;
    wf_bytes text;
    wf_hosts_table *table; /* NULL in the first scan */
    char *names;
    size_t count, name_bytes;
} scan;

static void add_entry(scan *self, const char *name, const wf_address *address) {
    size_t size = strlen(name);

    if (self->table) {
        wf_hosts_entry *entry = &self->table->entries[self->count];
        entry->place.key = (wf_bytes){memcpy(self->names + self->name_bytes, name, size), size};
        entry->zone = address->zone;
        entry->family = address->family;
        memcpy(entry->ip, address->ip, sizeof entry->ip);
    }
    self->count++;
    self->name_bytes += size;
}

static void skip(const scan *self, size_t line_number, wf_bytes word, const char *cause) {
    if (self->table) return;

    wf_log_limited(WF_LOG_WARNING, "%s:%lu: skipped \"%.*s\": %s", self->path,
                   (unsigned long)line_number, (int)word.size, word.data, cause);
}

static void scan_line(scan *self, size_t number, wf_bytes line) {
    const char *comment = memchr(line.data, '#', line.size);
    if (comment) line.size = (size_t)(comment - line.data);

    wf_bytes first = wf_take_word(&line, BLANKS), word = wf_take_word(&line, BLANKS);
    if (first.size == 0) return;

    wf_address address;
    if (!wf_ip_parse(first, &address)) {
        skip(self, number, first, "the line does not begin with an IP address");
        return;
    }
    if (word.size == 0) skip(self, number, first, "the address has no name");

    for (; word.size > 0; word = wf_take_word(&line, BLANKS)) {
        char name[WF_NAME_SIZE];
        const char *flaw = wf_name_normalize(word, name);
        if (flaw) {
            skip(self, number, word, flaw);
            continue;
        }

        wf_name_drop_dot(name);
        add_entry(self, name, &address);
    }
}

/* The text is followed by a zero, and holds none. */
static void scan_text(scan *self) {
    self->count = self->name_bytes = 0;

    const char *line = self->text.data;
    for (size_t number = 1; *line; number++) {
        if (strncmp(line, BYTE_ORDER_MARK, 3) == 0) line += 3;

        size_t size = strcspn(line, "\r\n");
        scan_line(self, number, (wf_bytes){line, size});

        line += size;
        if (*line == '\r') line++;
        if (*line == '\n') line++;
    }
}

static wf_hosts_entry *first_entry(const wf_hosts_table *table, wf_bytes name) {
    wf_table_entry *place = table ? wf_table_find(&table->by_name, name) : NULL;
    return place ? WF_CONTAINER_OF(place, wf_hosts_entry, place) : NULL;
}

/* From the last to the first, so that each goes in front of those that follow it in the file. */
static void index_entries(wf_hosts_table *table, size_t count) {
    table->by_name = (wf_table){0};

    while (count-- > 0) {
        wf_hosts_entry *entry = &table->entries[count];
        wf_hosts_entry *later = first_entry(table, entry->place.key);
        if (later) wf_table_remove(&table->by_name, &later->place);

        entry->next = later;
        wf_table_insert(&table->by_name, &entry->place, entry->place.key);
    }
}

static void free_table(void *table) {
    if (table) wf_table_clear(&((wf_hosts_table *)table)->by_name);
    free(table);
}

static wf_status build_table(void *context) {
    scan *self = context;
    if (strlen(self->text.data) != self->text.size) {
        return wf_fail(WF_INVALID, "read %s: it has zero bytes; if it is UTF-16, save it as UTF-8",
                       self->path);
    }

    scan_text(self);
    if (self->count == 0) return WF_OK;

    self->table = wf_alloc_shared(sizeof *self->table + self->count * sizeof(wf_hosts_entry) +
                                  self->name_bytes);
    if (!self->table) return wf_fail(WF_NO_MEMORY, "read %s: out of memory", self->path);

    self->names = (char *)(self->table->entries + self->count);
    scan_text(self);
    index_entries(self->table, self->count);
    return WF_OK;
}

/* A job that was cancelled may have finished all the same. */
static void end_scan(void *context) {
    free_table(((scan *)context)->table);
}

WF_TASK(read_hosts_file, {
    char path[1024];
    wf_hosts_file *result;
    wf_contents contents;
    scan scan;
    wf_hosts_table *built;
    wf_resource table;
}) {
    WF_TRY(wf_read_file(self->path, LARGEST_FILE, &self->contents));

    self->scan = (scan){.path = self->path, .text = self->contents.bytes};
    WF_TRY(wf_own(&self->scan, end_scan, NULL));
    WF_TRY(wf_offload(build_table, &self->scan));

    self->built = self->scan.table;
    self->scan.table = NULL;
    WF_TRY(wf_own(self->built, free_table, &self->table));

    *self->result = (wf_hosts_file){self->table.handle, self->built, self->scan.count};
    wf_give_back(self->table);
}
WF_END;

wf_op wf_hosts_file_read(const char *path, wf_hosts_file *hosts) {
    wf_check_output(hosts);

    read_hosts_file_frame frame = {.result = hosts};
    if (strlen(path) >= sizeof frame.path) {
        return wf_always(wf_fail(WF_TOO_LARGE, "read a hosts file: its path is too long"));
    }

    strcpy(frame.path, path);
    return wf_call_type(&read_hosts_file_task, read_hosts_file_arguments(&frame));
}

size_t wf_hosts_file_find(const wf_hosts_file *hosts, const char *name, wf_address *addresses,
                          size_t capacity) {
    char wanted[WF_NAME_SIZE];
    if (wf_name_normalize(wf_string(name), wanted) != NULL) return 0;
    wf_name_drop_dot(wanted);

    size_t count = 0;
    const wf_hosts_entry *entry = first_entry(hosts->table, wf_string(wanted));
    for (; entry && count < capacity; entry = entry->next) {
        addresses[count] = (wf_address){.family = entry->family, .zone = entry->zone};
        memcpy(addresses[count].ip, entry->ip, sizeof entry->ip);

        size_t same = 0;
        while (!wf_address_equal(&addresses[same], &addresses[count]))
            same++;
        if (same == count) count++;
    }
    return count;
}
