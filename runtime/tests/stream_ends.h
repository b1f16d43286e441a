/* Runs a test of streams on each kind: a pair in memory, TCP, and a layer over each. */
#ifndef WF_TESTS_STREAM_ENDS_H
#define WF_TESTS_STREAM_ENDS_H

#include "streams.h"

typedef struct stream_ends {
    wf_stream near, far;
} stream_ends;

/* Gives the waiting task two connected streams, of the kind whose turn it is. */
WF_MUST_USE wf_op open_ends(stream_ends *ends);

/* For a task that has `ends` in its frame. */
#define OPEN_ENDS() WF_TRY(open_ends(&self->ends))
#define NEAR (self->ends.near)
#define FAR (self->ends.far)

/* Runs the tests once for each kind, and gives the number of failures. */
int run_on_each_kind(const struct CMUnitTest *tests, size_t count);

#endif
