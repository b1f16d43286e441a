/* An open descriptor that stays open for as long as anything uses it.
 *
 * Its resource or stream holds it, and so does each operation. So closing a file never pulls a
 * descriptor from under a job, which would then work on whatever took its number. */
#ifndef WF_OS_OPEN_FILE_H
#define WF_OS_OPEN_FILE_H

#include <stdatomic.h>

#include "os/filesystem.h"
#include "sync/thread_pool.h"

typedef struct wf_open_file {
    wf_descriptor descriptor; /* WF_NO_DESCRIPTOR before it is opened, and after it is closed */
    wf_file_mode mode;
    bool is_inherited; /* a standard stream */
    bool is_own_pipe;  /* to a child process, with no disk behind it */
    _Atomic size_t holders;
    wf_work closing;
    char name[]; /* for messages */
} wf_open_file;

/* A file with one holder and no descriptor yet, or NULL. */
wf_open_file *wf_open_file_make(const char *name, wf_file_mode mode);

/* Both on a worker. Letting go takes NULL. */
wf_open_file *wf_open_file_hold(wf_open_file *file);
void wf_open_file_let_go(wf_open_file *file);

/* Closes the descriptor on this thread. Nothing else may be using it. */
wf_status wf_open_file_close(wf_open_file *file);

/* Holds the file behind a handle; NULL if it is closed. */
wf_open_file *wf_file_hold(wf_file file);

/* Each makes a resource of the running task, which holds `file`. */
wf_status wf_file_from(wf_open_file *file, wf_file *handle);
wf_status wf_stream_from_file(wf_open_file *file, wf_stream *stream);

/* Closes a written file on the blocking pool, to learn whether its last writes failed. */
WF_MUST_USE wf_op wf_open_file_finish(wf_open_file *file);

#endif
