/* Connected streams, and bytes that show any loss or reordering, for the tests of every layer. */
#ifndef WF_TESTS_STREAMS_H
#define WF_TESTS_STREAMS_H

#include <weft/runtime.h>

#include "harness.h"

#define EXPECT_BYTES(bytes, text) expect_bytes(bytes, text, __FILE__, __LINE__)
bool expect_bytes(wf_bytes actual, const char *expected, const char *file, int line);

/* Opens a listener on a free port of 127.0.0.1. */
wf_status listen_on_loopback(const wf_socket_options *options, wf_listener *listener,
                             wf_address *address);

/* Gives the waiting task both ends of a TCP connection. `options` must outlast the wait. */
WF_MUST_USE wf_op connect_over_loopback(const wf_socket_options *options, wf_stream *client,
                                        wf_stream *server);

/* `size` bytes of the numbered sequence, from `position` on; at most 64 KiB. */
wf_bytes numbered_bytes(uint64_t position, size_t size);

/* Whether `bytes` is what the sequence has at `position`. */
bool is_numbered(wf_bytes bytes, uint64_t position);

/* Writes the first `size` bytes of the sequence, in pieces of many sizes. */
WF_MUST_USE wf_op write_numbered(wf_stream stream, uint64_t size);

/* The same, and then ends the output. */
WF_MUST_USE wf_op write_and_half_close(wf_stream stream, uint64_t size);

/* Reads to the end, and expects that to give the first `size` bytes of the sequence. */
WF_MUST_USE wf_op read_numbered(wf_stream stream, uint64_t size);

/* Writes the sequence until the peer's not reading holds a write up, and says how much went. */
WF_MUST_USE wf_op write_until_full(wf_stream stream, uint64_t *written);

#endif
