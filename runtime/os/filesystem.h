/* What files need from the system. These calls block, except where they say otherwise, and a
 * failure has the bare cause as its wf_message(). No descriptor is inherited by child processes. */
#ifndef WF_OS_FILESYSTEM_H
#define WF_OS_FILESYSTEM_H

#include <weft/descriptor.h>
#include <weft/file.h>

#define WF_NO_DESCRIPTOR ((wf_descriptor)-1)

/* Does not wait for the other end of a named pipe. */
wf_status wf_os_open(const char *path, wf_file_mode mode, wf_descriptor *file);

/* As wf_file_open_beneath(), but for any kind of file. */
wf_status wf_os_open_beneath(wf_descriptor root, const char *path, wf_descriptor *file);

wf_status wf_os_close(wf_descriptor file);
wf_status wf_os_sync(wf_descriptor file);
wf_status wf_os_describe(wf_descriptor file, wf_metadata *metadata);

/* Each may move fewer bytes than it is asked to. */
wf_status wf_os_read_at(wf_descriptor file, uint64_t offset, void *buffer, size_t size,
                        size_t *count);
wf_status wf_os_write_at(wf_descriptor file, uint64_t offset, wf_bytes data, size_t *count);

/* The same at the descriptor's own position. They wait for a disk, but where they would wait for
 * the other end of a pipe or a terminal they give WF_WOULD_BLOCK, except on Windows (see
 * transfer.h). They raise no SIGPIPE. One that `is_inherited` has settings which other processes
 * share, and which must stay as they are. */
wf_status wf_os_read(wf_descriptor file, void *buffer, size_t size, size_t *count);
wf_status wf_os_write(wf_descriptor file, bool is_inherited, wf_bytes data, size_t *count);

wf_status wf_os_describe_path(const char *path, wf_metadata *metadata);
wf_status wf_os_remove(const char *path);
wf_status wf_os_rename(const char *from, const char *to);
wf_status wf_os_make_directory(const char *path);

/* Shows every entry but "." and "..", until `visit` fails. */
wf_status wf_os_list(wf_descriptor directory, wf_status (*visit)(void *context, wf_entry entry),
                     void *context);

/* Gives a string to free(). */
wf_status wf_os_working_directory(char **path);

/* A descriptor of its own for standard input (0), output (1) or error (2). Does not block. */
wf_status wf_os_open_standard(int number, wf_descriptor *file);

/* ---- Short cuts that never block. Each gives WF_WOULD_BLOCK where it cannot help ---- */

/* Both open for reading. */
wf_status wf_os_open_cached(const char *path, wf_descriptor *file);
wf_status wf_os_open_beneath_cached(wf_descriptor root, const char *path, wf_descriptor *file);

wf_status wf_os_describe_cached(wf_descriptor file, wf_metadata *metadata);
wf_status wf_os_describe_path_cached(const char *path, wf_metadata *metadata);

/* False where that cannot be told. */
bool wf_os_is_known_regular(wf_descriptor file);

/* The offset may be WF_OWN_POSITION, which moves on, if the file is a regular one. */
wf_status wf_os_read_cached(wf_descriptor file, uint64_t offset, void *buffer, size_t size,
                            size_t *count);

#define WF_OWN_POSITION UINT64_MAX

/* Sends at least one of `size` cached bytes to a non-blocking socket, and raises no SIGPIPE. Gives
 * WF_BUSY if the socket is full. Any other trouble is left for an ordinary read and write to
 * find. */
wf_status wf_os_send_cached(wf_descriptor socket, wf_descriptor file, uint64_t offset, size_t size,
                            size_t *count);

#endif
