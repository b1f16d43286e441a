/* Broadcast: every subscriber, on any worker, receives every message in one order.
 *
 * A message is stored once, whatever the number of subscribers, and until the last has read it.
 *
 * A publisher never waits for a slow subscriber. When the backlog passes either of its limits the
 * oldest messages are dropped; a subscriber that had not read them gets WF_LAGGED from its next
 * receive, and may then leave or carry on from the oldest message that is left. */
#ifndef WF_BROADCAST_H
#define WF_BROADCAST_H

#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* A resource of the task that opened it, which any worker may use. Closing it drops the backlog,
 * and fails every receive with WF_CLOSED. */
typedef struct wf_broadcast {
    wf_handle handle;
} wf_broadcast;

/* A resource of the task that subscribed. Close it to leave. */
typedef struct wf_subscription {
    wf_handle handle;
} wf_subscription;

/* The zero value is the default. */
typedef struct wf_broadcast_options {
    /* How many messages a subscriber may fall behind. By default 1,024. */
    size_t backlog_messages;

    /* How many bytes it may fall behind, and so the largest message. By default 16 MiB. */
    size_t backlog_bytes;

    /* Lets threads that are not workers publish, as for a channel. */
    bool foreign_threads;
} wf_broadcast_options;

/* `options` may be NULL. */
wf_status wf_broadcast_open(const wf_broadcast_options *options, wf_broadcast *broadcast);

/* Sends a copy of `message` to those who are subscribed now, if any. Fails with WF_CLOSED,
 * WF_TOO_LARGE or WF_NO_MEMORY, and then nobody receives it. */
wf_status wf_broadcast_publish(wf_broadcast broadcast, wf_bytes message);

/* The same for one message that is joined from `count` parts, such as a header and a payload. */
wf_status wf_broadcast_publish_parts(wf_broadcast broadcast, const wf_bytes *parts, size_t count);

/* Ends publishing. Each subscriber receives its backlog, and then WF_CLOSED. */
void wf_broadcast_finish(wf_broadcast broadcast);

/* How many subscriptions are open now. */
size_t wf_broadcast_subscribers(wf_broadcast broadcast);

/* Subscribes to what is published from now on. */
wf_status wf_broadcast_subscribe(wf_broadcast broadcast, wf_subscription *subscription);

/* Waits for the next message. Its bytes are aligned as malloc's are, have a zero after them, and
 * are lent until another message is received or the subscription closes. While one task waits,
 * another gets WF_BUSY. */
WF_MUST_USE wf_op wf_subscription_receive(wf_subscription subscription, wf_bytes *message);

/* How many messages this subscription has lost by lagging, in all. */
uint64_t wf_subscription_missed(wf_subscription subscription);

/* Keeps the bytes of a received message beyond their loan, as for a write by reference. Each call
 * needs one wf_broadcast_release() of `message.data`, which any thread may make at any time. */
void wf_broadcast_retain(const void *data);
void wf_broadcast_release(void *data);

WF_PUBLIC_END

#endif
