/* Moves datagrams on macOS and FreeBSD, whose kernels take one to a system call. */
#include <errno.h>

#include "io/datagram_posix.h"

/* So that one socket does not hold up the others. */
enum {
    DATAGRAMS_PER_SEND = 64
};

static int unsupported(void) {
    errno = ENOPROTOOPT;
    return -1;
}

/* SO_REUSEPORT would give every peer to one socket. FreeBSD's SO_REUSEPORT_LB does share them out,
 * but not to a socket that was bound before it was set, as a server's first socket is. */
int wf_posix_share_port(int descriptor, int on) {
    (void)descriptor, (void)on;
    return unsupported();
}

int wf_posix_join_runs(int descriptor, int on) {
    (void)descriptor, (void)on;
    return unsupported();
}

size_t wf_posix_segment_size(const struct cmsghdr *control) {
    (void)control;
    return 0;
}

/* ---- Receiving ---- */

static intptr_t receive_one(int descriptor, char *landing, wf_buffer **datagram) {
    wf_message_extras extras;
    struct iovec part = {landing, WF_DATAGRAM_ROOM};
    struct msghdr message = wf_message_to_receive(&part, &extras);

    ssize_t size = recvmsg(descriptor, &message, MSG_DONTWAIT);
    if (size < 0) return -errno;

    *datagram = wf_datagram_from_message(&message, (wf_bytes){landing, (size_t)size});
    return *datagram ? 1 : -ENOMEM;
}

/* The kernel reports a failure only once, so one that followed some datagrams in the same attempt
 * would be lost. Hence an attempt takes a single datagram; kqueue's notices say to read on. */
intptr_t wf_posix_receive_datagrams(wf_descriptor descriptor, wf_buffer **datagrams) {
    wf_buffer *landing = wf_buffer_make(WF_DATAGRAM_ROOM);
    if (!landing) return -ENOMEM;

    intptr_t result = receive_one((int)descriptor, landing->data, datagrams);
    wf_buffer_free(landing);
    return result;
}

/* ---- Sending ---- */

static intptr_t send_one(int descriptor, const wf_buffer *datagram) {
    wf_message_extras extras;
    struct iovec part = {datagram->data, datagram->size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    wf_message_address(&message, &extras, wf_envelope_of(datagram));

    ssize_t outcome = sendmsg(descriptor, &message, MSG_DONTWAIT | MSG_NOSIGNAL);

    /* A request that came to a subnet's broadcast address cannot be answered from it. */
    if (outcome < 0 && errno == EADDRNOTAVAIL && message.msg_control) {
        message.msg_control = NULL;
        message.msg_controllen = 0;
        outcome = sendmsg(descriptor, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    }

    /* ENOBUFS means that the interface's queue dropped it, as any hop may. No notice of room would
     * follow. */
    return outcome >= 0 || errno == ENOBUFS ? 0 : -errno;
}

/* As with sendmmsg(), a datagram that fails after others have gone is left for the next attempt. */
intptr_t wf_posix_send_datagrams(wf_descriptor descriptor, const wf_buffer *datagrams) {
    intptr_t count = 0;

    for (; datagrams && count < DATAGRAMS_PER_SEND; datagrams = datagrams->next, count++) {
        intptr_t result = send_one((int)descriptor, datagrams);
        if (result < 0) return count > 0 ? count : result;
    }
    return count;
}
