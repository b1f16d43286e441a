/* Queues a chunked body on a stream, for both the server and the client. */
#ifndef WF_H1_OUTPUT_H
#define WF_H1_OUTPUT_H

#include <weft/buffer.h>
#include <weft/http_message.h>
#include <weft/stream.h>

/* Queues `data` as a chunk unless it is empty, and after the `last` the end, with `trailers`. */
wf_status wf_h1_put_chunked(wf_stream connection, wf_bytes data, bool last, wf_fields trailers);

/* Queues a chunk by reference, and takes over its buffer, which is not empty. */
wf_status wf_h1_put_chunk_in(wf_stream connection, wf_buffer *buffer);

#endif
