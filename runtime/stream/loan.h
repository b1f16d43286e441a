/* Loans: the bytes that a read has lent to a task.
 *
 * A loan is a resource of the borrower, so nothing that another task does to the stream can free
 * those bytes. One record serves all of a task's reads of a stream.
 *
 * A loan has a buffer of its own, or else it is the stream's *tenant*: its bytes are still where
 * they arrived, at the front of the oldest input buffer. That buffer is handed to nobody else, and
 * once the queue is done with it, it becomes the tenant's own. */
#ifndef WF_STREAM_LOAN_H
#define WF_STREAM_LOAN_H

#include "stream/state.h"

typedef struct wf_read_loan {
    wf_buffer *buffer;         /* NULL while nothing is lent, and for a tenant */
    wf_stream_state *stream;   /* NULL once it is closed */
    struct wf_read_loan *next; /* of the same stream */
    const void *borrower;      /* a record ends with its task, so the address alone tells */
} wf_read_loan;

/* The running task's record for `stream`, if it has one. */
static inline wf_read_loan *wf_read_loan_find(const wf_stream_state *stream) {
    wf_read_loan *loan = stream->ties ? stream->ties->loans : NULL;

    while (loan && loan->borrower != wf_this_worker->task)
        loan = loan->next;
    return loan;
}

static inline wf_read_loan *wf_read_loan_tenant(const wf_stream_state *stream) {
    return stream->ties ? stream->ties->tenant : NULL;
}

static inline void wf_read_loan_vacate(const wf_read_loan *loan) {
    if (loan->stream && loan->stream->ties->tenant == loan) loan->stream->ties->tenant = NULL;
}

/* Frees what is lent. Takes NULL. */
static inline void wf_read_loan_end(wf_read_loan *loan) {
    if (!loan) return;

    wf_read_loan_vacate(loan);
    if (!loan->buffer) return;

    wf_buffer_free(loan->buffer);
    loan->buffer = NULL;
}

/* A record for the running task, which has none; NULL if there is no memory. */
wf_read_loan *wf_read_loan_make(wf_stream_state *stream);

/* The stream is closing: ends the running task's loan, and leaves the others their bytes. A
 * tenant stays until the input has been dropped. */
void wf_read_loans_disown(wf_stream_state *stream);

#endif
