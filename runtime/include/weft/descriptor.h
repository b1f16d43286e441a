/* Waiting on a descriptor that something else owns, such as the socket of a database library. */
#ifndef WF_DESCRIPTOR_H
#define WF_DESCRIPTOR_H

#include <weft/operation.h>

WF_PUBLIC_BEGIN

/* A file descriptor, a SOCKET, or a number of the simulated network. */
typedef intptr_t wf_descriptor;

/* Ready once a read, or a write, of `descriptor` would not block, which includes its end and its
 * failure. It is level-triggered, and like poll() may now and then be ready for nothing.
 *
 * Weft never reads, changes or closes the descriptor, and forgets it as the wait ends or is
 * cancelled: it may be closed and its number reused right after. On one worker, a second wait in
 * the same direction is WF_BUSY. */
WF_MUST_USE wf_op wf_descriptor_readable(wf_descriptor descriptor);
WF_MUST_USE wf_op wf_descriptor_writable(wf_descriptor descriptor);

WF_PUBLIC_END

#endif
