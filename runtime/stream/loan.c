/* Keeps lent bytes alive for the task that read them. */
#include "stream/loan.h"

static void release(void *state, bool clean) {
    wf_read_loan *loan = state;
    (void)clean;

    wf_read_loan_end(loan);
    if (!loan->stream) return;

    wf_read_loan **place = &loan->stream->ties->loans;
    while (*place != loan)
        place = &(*place)->next;
    *place = loan->next;
}

static const wf_resource_kind loan_kind = {.name = "loan", .release = release};

wf_read_loan *wf_read_loan_make(wf_stream_state *stream) {
    wf_stream_ties *ties = wf_stream_tie(stream);
    if (!ties) return NULL;

    wf_handle handle;
    wf_read_loan *loan = wf_resource_make(&loan_kind, sizeof *loan, &handle);
    if (!loan) return NULL;

    *loan = (wf_read_loan){.stream = stream, .next = ties->loans, .borrower = wf_this_worker->task};
    ties->loans = loan;
    return loan;
}

void wf_read_loans_disown(wf_stream_state *stream) {
    if (!stream->ties) return;
    wf_read_loan_end(wf_read_loan_find(stream));

    for (wf_read_loan **place = &stream->ties->loans, *loan; (loan = *place);) {
        if (loan == stream->ties->tenant) {
            place = &loan->next;
            continue;
        }

        *place = loan->next;
        loan->stream = NULL;
        if (!loan->buffer) wf_resource_close(wf_resource_handle(loan));
    }
}

void wf_read_release(wf_stream handle) {
    wf_stream_state *stream = wf_stream_state_of(handle);
    if (stream) wf_read_loan_end(wf_read_loan_find(stream));
}
