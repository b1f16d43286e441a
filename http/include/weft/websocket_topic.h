/* Topics: one message for many WebSockets, on any workers.
 *
 * A topic is a broadcast of *posts*, which are messages that have been checked and framed once for
 * all subscribers. A connection waits for one with wf_subscription_receive(), and passes it to
 * wf_websocket_forward(). A publisher never waits: a subscriber that falls too far behind gets
 * WF_LAGGED in place of its next post. */
#ifndef WF_WEBSOCKET_TOPIC_H
#define WF_WEBSOCKET_TOPIC_H

#include <weft/broadcast.h>
#include <weft/websocket.h>

WF_PUBLIC_BEGIN

/* A resource of the task that opened it, which any worker may use. */
typedef struct wf_topic {
    wf_handle handle;
} wf_topic;

/* `options`, which may be NULL, say how far a subscriber may fall behind. */
wf_status wf_topic_open(const wf_broadcast_options *options, wf_topic *topic);

/* Subscribes to what is published from now on. Close the subscription to leave. */
wf_status wf_topic_subscribe(wf_topic topic, wf_subscription *subscription);

/* How many subscriptions are open now. */
size_t wf_topic_subscribers(wf_topic topic);

/* Posts a copy of a message to those who are subscribed now. Fails as wf_broadcast_publish() does,
 * or with WF_INVALID for text that is not UTF-8. */
wf_status wf_topic_publish(wf_topic topic, wf_websocket_kind kind, wf_bytes data);

/* The message in a post, for a subscriber that looks before it forwards. No zero follows it. */
wf_websocket_message wf_topic_message(wf_bytes post);

/* wf_websocket_send() for a post, exactly as a topic's subscription gave it. */
WF_MUST_USE wf_op wf_websocket_forward(wf_websocket socket, wf_bytes post);

WF_PUBLIC_END

#endif
