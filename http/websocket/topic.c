/* Topics. A post is a message as one frame from a server, which most subscribers send as it is. */
#include <weft/websocket_topic.h>

#include "message/syntax.h"
#include "websocket/session.h"

static wf_broadcast broadcast_of(wf_topic topic) {
    return (wf_broadcast){topic.handle};
}

wf_status wf_topic_open(const wf_broadcast_options *options, wf_topic *topic) {
    wf_broadcast broadcast;
    wf_status status = wf_broadcast_open(options, &broadcast);
    topic->handle = broadcast.handle;
    return status;
}

wf_status wf_topic_subscribe(wf_topic topic, wf_subscription *subscription) {
    return wf_broadcast_subscribe(broadcast_of(topic), subscription);
}

size_t wf_topic_subscribers(wf_topic topic) {
    return wf_broadcast_subscribers(broadcast_of(topic));
}

wf_status wf_topic_publish(wf_topic topic, wf_websocket_kind kind, wf_bytes data) {
    wf_status status = wf_session_check_message("publish to a topic", kind, data);
    if (status != WF_OK) return status;

    char header[WF_FRAME_MAX_HEADER_BYTES];
    size_t size = wf_frame_write_header(header, (uint8_t)(WF_FRAME_FINAL | kind), data.size, NULL);
    const wf_bytes parts[] = {{header, size}, data};
    return wf_broadcast_publish_parts(broadcast_of(topic), parts, WF_COUNT_OF(parts));
}

wf_websocket_message wf_topic_message(wf_bytes post) {
    const uint8_t *header = (const uint8_t *)post.data;
    size_t size = post.size >= 2 ? wf_frame_header_size(header) : SIZE_MAX;
    if (size > post.size || wf_frame_payload_size(header) != post.size - size)
        wf_panic("these bytes are not a post from a topic");

    return (wf_websocket_message){.kind = (wf_websocket_kind)(header[0] & WF_FRAME_OPCODE),
                                  .data = wf_skip(post, size)};
}
