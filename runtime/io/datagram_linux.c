/* Moves datagrams in batches: many to a system call, and a run to one peer as one message that the
 * kernel or the network card splits (GSO) and joins again (GRO). */
#include <errno.h>
#include <netinet/udp.h>
#include <stdatomic.h>

#include "io/datagram_posix.h"

enum {
    MESSAGES_PER_SEND = 64,
    DATAGRAMS_PER_SEND = 512,

    /* The kernel's limits for a run. Its datagrams cannot be fragmented, so those that would not
     * fit in an Ethernet frame are not worth a try. */
    MOST_IN_RUN = 64,
    MOST_RUN_BYTES = 65507,
    LARGEST_IN_RUN = 1472
};

int wf_posix_share_port(int descriptor, int on) {
    return setsockopt(descriptor, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
}

int wf_posix_join_runs(int descriptor, int on) {
    return setsockopt(descriptor, SOL_UDP, UDP_GRO, &on, sizeof on);
}

size_t wf_posix_segment_size(const struct cmsghdr *control) {
    if (control->cmsg_level != SOL_UDP || control->cmsg_type != UDP_GRO) return 0;

    int size;
    memcpy(&size, CMSG_DATA(control), sizeof size);
    return (size_t)size;
}

/* ---- Receiving ---- */

/* Any datagram may be of the largest size, so each lands in a large buffer from this thread's
 * cache, and is copied to one that fits it. */
typedef struct landing {
    wf_buffer *buffers[WF_DATAGRAMS_PER_ATTEMPT];
    struct iovec parts[WF_DATAGRAMS_PER_ATTEMPT];
    wf_message_extras extras[WF_DATAGRAMS_PER_ATTEMPT];
    struct mmsghdr messages[WF_DATAGRAMS_PER_ATTEMPT];
} landing;

static bool prepare_landing(landing *self) {
    bool whole = true;

    for (size_t index = 0; index < WF_DATAGRAMS_PER_ATTEMPT; index++) {
        wf_buffer *buffer = self->buffers[index] = wf_buffer_make(WF_DATAGRAM_ROOM);
        whole &= buffer != NULL;

        self->parts[index] = (struct iovec){buffer ? buffer->data : NULL, WF_DATAGRAM_ROOM};
        self->messages[index].msg_hdr =
            wf_message_to_receive(&self->parts[index], &self->extras[index]);
    }
    return whole;
}

/* One that there is no memory for is lost, as it would be in the kernel. */
static wf_buffer *copy_landed(landing *self, int count) {
    wf_buffer *chain = NULL, **end = &chain;

    for (int index = 0; index < count; index++) {
        struct mmsghdr *message = &self->messages[index];
        *end = wf_datagram_from_message(&message->msg_hdr,
                                        (wf_bytes){self->buffers[index]->data, message->msg_len});
        if (*end) end = &(*end)->next;
    }
    return chain;
}

intptr_t wf_posix_receive_datagrams(wf_descriptor descriptor, wf_buffer **datagrams) {
    landing self;
    intptr_t result = -ENOMEM;

    if (prepare_landing(&self)) {
        int count =
            recvmmsg((int)descriptor, self.messages, WF_DATAGRAMS_PER_ATTEMPT, MSG_DONTWAIT, NULL);
        result = count < 0 ? -errno : count;
        *datagrams = copy_landed(&self, count);
    }

    /* In reverse, so that the next call finds the first one, which is the warmest, first again. */
    for (size_t index = WF_DATAGRAMS_PER_ATTEMPT; index-- > 0;)
        wf_buffer_free(self.buffers[index]);
    return result > 0 && !*datagrams ? -ENOMEM : result;
}

/* ---- Sending ---- */

typedef struct departure {
    size_t count;
    struct mmsghdr messages[MESSAGES_PER_SEND];
    wf_message_extras extras[MESSAGES_PER_SEND];
    struct iovec parts[DATAGRAMS_PER_SEND]; /* one for each datagram */
} departure;

/* A kernel that does not know the option would send a run as one datagram. */
static bool kernel_splits_runs(int descriptor) {
    static _Atomic int verdict; /* 0 until the first call */

    if (atomic_load_explicit(&verdict, memory_order_relaxed) == 0) {
        int value;
        socklen_t size = sizeof value;
        verdict = getsockopt(descriptor, SOL_UDP, UDP_SEGMENT, &value, &size) == 0 ? 1 : -1;
    }
    return atomic_load_explicit(&verdict, memory_order_relaxed) > 0;
}

/* A run is datagrams of one size between the same addresses; the last may be shorter. */
static size_t run_length(const wf_buffer *first, size_t most) {
    size_t size = first->size, count = 1;
    if (size > LARGEST_IN_RUN) return 1;

    for (const wf_buffer *last = first, *next; (next = last->next); last = next, count++) {
        if (memcmp(wf_envelope_of(next), wf_envelope_of(first), sizeof(wf_envelope)) != 0) break;
        if (count == most || last->size != size || next->size == 0 || next->size > size) break;
        if (count * size + next->size > MOST_RUN_BYTES) break;
    }
    return count;
}

static void prepare_departure(departure *self, const wf_buffer *datagram, size_t longest_run) {
    struct iovec *part = self->parts;
    const struct iovec *last_start = self->parts + DATAGRAMS_PER_SEND - longest_run;

    for (self->count = 0; datagram && self->count < MESSAGES_PER_SEND && part <= last_start;) {
        struct msghdr *message = &self->messages[self->count].msg_hdr;
        wf_message_extras *extras = &self->extras[self->count++];
        size_t length = run_length(datagram, longest_run);

        *message = (struct msghdr){.msg_iov = part, .msg_iovlen = length};
        wf_message_address(message, extras, wf_envelope_of(datagram));
        if (length > 1) {
            uint16_t size = (uint16_t)datagram->size;
            wf_message_add_control(message, extras, SOL_UDP, UDP_SEGMENT, &size, sizeof size);
        }

        for (; length > 0; length--, datagram = datagram->next)
            *part++ = (struct iovec){datagram->data, datagram->size};
    }
}

/* A device without checksum offload, or a route with a small MTU, refuses runs and nothing else. */
static bool may_be_refused_run(const departure *self, int error) {
    return self->messages[0].msg_hdr.msg_iovlen > 1 &&
           (error == EIO || error == EINVAL || error == EMSGSIZE);
}

intptr_t wf_posix_send_datagrams(wf_descriptor descriptor, const wf_buffer *datagrams) {
    size_t longest_run = kernel_splits_runs((int)descriptor) ? MOST_IN_RUN : 1;
    departure self;
    int went;

    for (;; longest_run = 1) {
        prepare_departure(&self, datagrams, longest_run);
        went = sendmmsg((int)descriptor, self.messages, (unsigned)self.count,
                        MSG_DONTWAIT | MSG_NOSIGNAL);
        if (went > 0) break;
        if (!may_be_refused_run(&self, errno)) return -errno;
    }

    const struct msghdr *last = &self.messages[went - 1].msg_hdr;
    return last->msg_iov + last->msg_iovlen - self.parts;
}
