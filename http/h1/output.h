/* Queues a chunked body on a stream, for both the server and the client. */
#ifndef WF_H1_OUTPUT_H
#define WF_H1_OUTPUT_H

#include <weft/http_message.h>
#include <weft/stream.h>

/* Queues `data` as a chunk unless it is empty, and after the `last` the end, with `trailers`. */
wf_status wf_h1_put_chunked(wf_stream connection, wf_bytes data, bool last, wf_fields trailers);

#endif
