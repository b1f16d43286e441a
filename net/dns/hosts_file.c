/* Reads a hosts file into a table that is sorted by name. */
#include <weft/hosts_file.h>

#include <stdlib.h>

#include <weft/endpoint.h>
#include <weft/file.h>
#include <weft/log.h>
#include <weft/memory.h>
#include <weft/offload.h>
#include <weft/primitive.h>

#include "dns/name.h"
#include "words.h"

#define LARGEST_FILE ((size_t)64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\v\f"

/* Smaller than a wf_address, since a blocklist has hundreds of thousands. */
typedef struct wf_hosts_entry {
    const char *name;
    uint8_t ip[16];
    uint32_t zone;
    uint16_t family;
} wf_hosts_entry;

/* The file is scanned twice: to measure the table, and then to fill it. */
typedef struct scan {
    const char *path;
    wf_bytes text;
    wf_hosts_entry *entries; /* NULL in the first scan */
    char *names;             /* they follow the entries, in the order of the file */
    size_t count, name_bytes;
} scan;

static void add_entry(scan *self, const char *name, const wf_address *address) {
    size_t size = strlen(name) + 1;

    if (self->entries) {
        wf_hosts_entry *entry = &self->entries[self->count];
        entry->name = memcpy(self->names + self->name_bytes, name, size);
        entry->zone = address->zone;
        entry->family = address->family;
        memcpy(entry->ip, address->ip, sizeof entry->ip);
    }
    self->count++;
    self->name_bytes += size;
}

static void skip(const scan *self, size_t line_number, wf_bytes word, const char *cause) {
    if (self->entries) return;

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

static int by_name_then_place(const void *one, const void *other) {
    const char *first = ((const wf_hosts_entry *)one)->name;
    const char *second = ((const wf_hosts_entry *)other)->name;

    int order = strcmp(first, second);
    return order != 0 ? order : (first > second) - (first < second);
}

static wf_status build_table(void *context) {
    scan *self = context;
    if (strlen(self->text.data) != self->text.size) {
        return wf_fail(WF_INVALID, "read %s: it has zero bytes; if it is UTF-16, save it as UTF-8",
                       self->path);
    }

    scan_text(self);
    if (self->count == 0) return WF_OK;

    self->entries = wf_alloc_shared(self->count * sizeof *self->entries + self->name_bytes);
    if (!self->entries) return wf_fail(WF_NO_MEMORY, "read %s: out of memory", self->path);

    self->names = (char *)(self->entries + self->count);
    scan_text(self);
    qsort(self->entries, self->count, sizeof *self->entries, by_name_then_place);
    return WF_OK;
}

WF_TASK(read_hosts_file, {
    char path[1024];
    wf_hosts_file *result;
    wf_contents contents;
    scan scan;
    wf_resource table;
}) {
    WF_TRY(wf_read_file(self->path, LARGEST_FILE, &self->contents));

    self->scan = (scan){.path = self->path, .text = self->contents.bytes};
    WF_TRY(wf_offload(build_table, &self->scan));
    WF_TRY(wf_own(self->scan.entries, free, &self->table));

    *self->result = (wf_hosts_file){self->table.handle, self->scan.entries, self->scan.count};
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

/* The index of the first entry whose name is not less than `name`. */
static size_t first_from(const wf_hosts_file *hosts, const char *name) {
    size_t low = 0, high = hosts->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(hosts->entries[middle].name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

size_t wf_hosts_file_find(const wf_hosts_file *hosts, const char *name, wf_address *addresses,
                          size_t capacity) {
    char wanted[WF_NAME_SIZE];
    if (wf_name_normalize(wf_string(name), wanted) != NULL) return 0;
    wf_name_drop_dot(wanted);

    size_t count = 0;
    for (size_t index = first_from(hosts, wanted); index < hosts->count; index++) {
        const wf_hosts_entry *entry = &hosts->entries[index];
        if (count == capacity || strcmp(entry->name, wanted) != 0) break;

        addresses[count] = (wf_address){.family = entry->family, .zone = entry->zone};
        memcpy(addresses[count].ip, entry->ip, sizeof entry->ip);

        size_t same = 0;
        while (!wf_address_equal(&addresses[same], &addresses[count]))
            same++;
        if (same == count) count++;
    }
    return count;
}
