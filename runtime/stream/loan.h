/* Loans: the bytes that a read has lent to a task.
 *
 * A loan is a resource of the borrower, so nothing that another task does to the stream can free
 * those bytes. One record serves all of a task's reads of a stream. */
#ifndef WF_STREAM_LOAN_H
#define WF_STREAM_LOAN_H

#include "stream/state.h"

typedef struct wf_loan {
    wf_buffer *buffer;       /* NULL while nothing is lent */
    wf_stream_state *stream; /* NULL once it is closed */
    struct wf_loan *next;    /* of the same stream */
    wf_task borrower;
} wf_loan;

/* Frees what the running task has borrowed from `stream`. Returns its record, if it has one. */
wf_loan *wf_loan_end(wf_stream_state *stream);

/* A record for the running task, which has none; NULL if there is no memory. */
wf_loan *wf_loan_make(wf_stream_state *stream);

/* The stream is closing: ends the running task's loan, and leaves the others their bytes. */
void wf_loans_disown(wf_stream_state *stream);

#endif
