/* A hosts file: lines of an IP address and its names, with comments after a '#'. */
#ifndef WF_HOSTS_FILE_H
#define WF_HOSTS_FILE_H

#include <weft/address.h>
#include <weft/operation.h>

WF_PUBLIC_BEGIN

/* A resource of the task that read it. While it is open, any worker may search it. The zero value
 * knows no name. */
typedef struct wf_hosts_file {
    wf_handle handle;
    const struct wf_hosts_table *table;
    size_t count;
} wf_hosts_file;

/* Reads the file at `path`, of at most 64 MiB. A line that makes no sense is skipped, with a
 * warning in the log that names it. */
WF_MUST_USE wf_op wf_hosts_file_read(const char *path, wf_hosts_file *hosts);

/* Stores up to `capacity` addresses of `name` in the order of the file, each once, and says how
 * many. Letter case and a final dot are ignored. */
size_t wf_hosts_file_find(const wf_hosts_file *hosts, const char *name, wf_address *addresses,
                          size_t capacity);

WF_PUBLIC_END

#endif
