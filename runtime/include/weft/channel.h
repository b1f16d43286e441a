/* Channels: items passed from task to task in order, within and across workers.
 *
 * Any number of tasks may send and receive, and those that wait are served in order of arrival. A
 * send or a receive that loses a race, times out or is cancelled has done nothing: the item is
 * still the sender's, or still in the channel.
 *
 * A channel is a resource of the task that opened it. Closing it fails every wait on it with
 * WF_CLOSED and destroys the items that it holds; wf_channel_finish() lets them be received. */
#ifndef WF_CHANNEL_H
#define WF_CHANNEL_H

#include <weft/clock.h>
#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* Any worker may use it. */
typedef struct wf_channel {
    wf_handle handle;
} wf_channel;

/* The zero value is a rendezvous that carries no data. */
typedef struct wf_channel_options {
    /* Items are copied byte for byte. An item of another size is refused with WF_INVALID. */
    size_t item_size;

    /* How many items may wait to be received. With 0, a send waits for a receiver. */
    size_t capacity;

    /* Optional. Given the address of each item that was sent and never received. */
    void (*destroy)(void *item);

    /* Lets threads that are not workers use the channel, while the run lasts; otherwise they get
     * WF_INVALID. Since one may always come, a wait on this channel is never a deadlock. */
    bool foreign_threads;
} wf_channel_options;

/* Fails with WF_NO_MEMORY, or WF_TOO_LARGE if the buffer could not be addressed. */
wf_status wf_channel_open(const wf_channel_options *options, wf_channel *channel);

/* Ends the sending side, from any thread. Sends fail with WF_CLOSED, those that wait included;
 * receives do once the buffer is empty. Finishing a finished or closed channel does nothing. */
void wf_channel_finish(wf_channel channel);

/* How many items are in the buffer now. */
size_t wf_channel_length(wf_channel channel);

/* In these six, `item` is a pointer to the item's own type, which gives its size. */

/* Waits for room or a receiver. `*item` is copied as the operation is made, so it may be a local.
 * What it points to becomes the channel's only if the send succeeds. */
#define wf_channel_send(channel, item) wf_channel_send_sized(channel, item, sizeof *(item))

/* Waits for the oldest item, and stores it in `*item`. */
#define wf_channel_receive(channel, item) wf_channel_receive_sized(channel, item, sizeof *(item))

/* The same at once, from any thread: a plain status, WF_WOULD_BLOCK in place of a wait. */
#define wf_channel_try_send(channel, item) wf_channel_try_send_sized(channel, item, sizeof *(item))
#define wf_channel_try_receive(channel, item) \
    wf_channel_try_receive_sized(channel, item, sizeof *(item))

/* The same for a thread that is not a worker, which waits in line with the tasks. It gives up with
 * WF_TIMED_OUT after `limit`, which may be WF_FOREVER. On a worker they give WF_INVALID. */
#define wf_channel_blocking_send(channel, item, limit) \
    wf_channel_blocking_send_sized(channel, item, sizeof *(item), limit)
#define wf_channel_blocking_receive(channel, item, limit) \
    wf_channel_blocking_receive_sized(channel, item, sizeof *(item), limit)

/* For items that have no type. With a size of 0, `item` may be NULL. */
WF_MUST_USE wf_op wf_channel_send_sized(wf_channel channel, const void *item, size_t size);
WF_MUST_USE wf_op wf_channel_receive_sized(wf_channel channel, void *item, size_t size);
wf_status wf_channel_try_send_sized(wf_channel channel, const void *item, size_t size);
wf_status wf_channel_try_receive_sized(wf_channel channel, void *item, size_t size);
wf_status wf_channel_blocking_send_sized(wf_channel channel, const void *item, size_t size,
                                         wf_duration limit);
wf_status wf_channel_blocking_receive_sized(wf_channel channel, void *item, size_t size,
                                            wf_duration limit);

WF_PUBLIC_END

#endif
