/* Files and directories.
 *
 * Whatever might wait for a disk runs on the blocking pool (offload.h), unless the system can
 * promise that it is cached. An operation that has started there is joined when it is cancelled,
 * and the file stays open. Paths are UTF-8, and are copied. */
#ifndef WF_FILE_H
#define WF_FILE_H

#include <weft/stream.h>

WF_PUBLIC_BEGIN

/* An open file or directory: a resource that every worker may use. It has no position, so its
 * operations may overlap. A failure to close one that was written fails its owner. */
typedef struct wf_file {
    wf_handle handle;
} wf_file;

/* All but the first create the file if it is missing. */
typedef enum wf_file_mode {
    WF_FILE_READ,
    WF_FILE_WRITE,     /* empties it first */
    WF_FILE_APPEND,    /* every write goes to its end */
    WF_FILE_UPDATE,    /* reads and writes what it has */
    WF_FILE_WRITE_NEW, /* WF_EXISTS unless it is missing */
} wf_file_mode;

/* What a name leads to. */
typedef enum wf_file_kind {
    WF_FILE_REGULAR,
    WF_FILE_DIRECTORY,
    WF_FILE_LINK, /* only in listings: elsewhere a symbolic link is followed */
    WF_FILE_OTHER
} wf_file_kind;

/* What the system records about a file. */
typedef struct wf_metadata {
    wf_file_kind kind;
    uint64_t size;
    uint64_t device, inode; /* together, which file this is */

    /* Nanoseconds since 1970. A program can set `modified`; `changed` follows every change to the
     * file, that one included. */
    int64_t modified, changed;
} wf_metadata;

/* ---- Open files ---- */

/* Opens a file, or for reading a directory. The waiting task owns it. */
WF_MUST_USE wf_op wf_file_open(const char *path, wf_file_mode mode, wf_file *file);

/* Opens for reading the file or directory at `path` below the directory `root`; an empty path is
 * the root itself. A path that would leave it at any step, by "..", a symbolic link or by being
 * absolute, is WF_DENIED, as is anything of kind WF_FILE_OTHER. One that is too long, or whose
 * links go in a loop, is WF_TOO_LARGE. `metadata` may be NULL. */
WF_MUST_USE wf_op wf_file_open_beneath(wf_file root, const char *path, wf_file *file,
                                       wf_metadata *metadata);

/* Of a file or directory that is open. */
WF_MUST_USE wf_op wf_file_metadata(wf_file file, wf_metadata *metadata);

/* Reads `size` bytes from `offset`. `*count` is less only at the end of the file. */
WF_MUST_USE wf_op wf_file_read(wf_file file, uint64_t offset, void *buffer, size_t size,
                               size_t *count);

/* Reads without waiting what the system has cached of those bytes, which may be fewer; none means
 * the end of the file. WF_WOULD_BLOCK if it has nothing cached there, or cannot tell. */
wf_status wf_file_read_cached(wf_file file, uint64_t offset, void *buffer, size_t size,
                              size_t *count);

/* Writes all of `data` at `offset`. It must last until the wait ends, unless it is a local, which
 * is copied. */
WF_MUST_USE wf_op wf_file_write(wf_file file, uint64_t offset, wf_bytes data);

/* Waits until what was written is on the disk. For a directory, that is its list of names. */
WF_MUST_USE wf_op wf_file_sync(wf_file file);

/* ---- Files and streams ---- */

/* Opens a file, a named pipe or a device as a stream that goes from its start: for reading or for
 * writing, as `mode` says. WF_FILE_UPDATE is WF_INVALID. */
WF_MUST_USE wf_op wf_file_open_stream(const char *path, wf_file_mode mode, wf_stream *stream);

/* Writes `size` bytes of `file`, from `offset`, to `stream`; over a plain socket, without copying
 * them. A file that ends sooner is WF_TRUNCATED. After a failure or a cancellation a part may have
 * gone, so abort the stream. */
WF_MUST_USE wf_op wf_send_file(wf_stream stream, wf_file file, uint64_t offset, uint64_t size);

/* ---- Whole files. What these read is a resource of the waiting task ---- */

/* What wf_read_file() gives. */
typedef struct wf_contents {
    wf_handle handle;
    wf_bytes bytes; /* followed by a zero */
} wf_contents;

/* What wf_read_file_lines() gives. */
typedef struct wf_lines {
    wf_handle handle;
    const wf_bytes *items; /* each is followed by a zero */
    size_t count;
} wf_lines;

/* Reads a whole file; WF_TOO_LARGE if it has more than `limit` bytes. */
WF_MUST_USE wf_op wf_read_file(const char *path, size_t limit, wf_contents *contents);

/* The same as lines, without their LF or CRLF, or a byte order mark. The last needs no ending. */
WF_MUST_USE wf_op wf_read_file_lines(const char *path, size_t limit, wf_lines *lines);

/* Creates or empties a file, and writes `data`, which must last as for wf_file_write(). */
WF_MUST_USE wf_op wf_write_file(const char *path, wf_bytes data);

/* ---- Paths ---- */

/* Of what `path` leads to, after any symbolic links. */
WF_MUST_USE wf_op wf_path_metadata(const char *path, wf_metadata *metadata);

/* Removes a file, a symbolic link or an empty directory. */
WF_MUST_USE wf_op wf_remove(const char *path);

/* Renames in one step, replacing a file at `to`. */
WF_MUST_USE wf_op wf_rename(const char *from, const char *to);

/* Makes one directory; WF_EXISTS if the name is taken. */
WF_MUST_USE wf_op wf_make_directory(const char *path);

/* One name in a directory. */
typedef struct wf_entry {
    const char *name;
    wf_file_kind kind;
} wf_entry;

/* A resource of the waiting task. */
typedef struct wf_listing {
    wf_handle handle;
    const wf_entry *items; /* in the order of their names' bytes, without "." and ".." */
    size_t count;
} wf_listing;

/* Lists a directory, by its path or once it is open. */
WF_MUST_USE wf_op wf_list_directory(const char *path, wf_listing *listing);
WF_MUST_USE wf_op wf_file_list(wf_file directory, wf_listing *listing);

/* Where temporary files belong. Valid until the environment is changed. */
const char *wf_temporary_directory(void);

WF_PUBLIC_END

#endif
