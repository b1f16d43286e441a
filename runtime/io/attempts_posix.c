/* The socket calls of a POSIX system that are tried once and never wait. */
#include <errno.h>
#include <poll.h>

#include "io/datagram_posix.h"
#include "io/descriptor_limit.h"

static intptr_t result_of(intptr_t outcome) {
    return outcome >= 0 ? outcome : -errno;
}

bool wf_accept_error_is_transient(int error) {
    switch (error) {
    case EINTR:
    case ECONNABORTED:
    case EPROTO:
    case ENETDOWN:
    case ENOPROTOOPT:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case EOPNOTSUPP:
    case ENETUNREACH:
#ifdef ENONET
    case ENONET:
#endif
        return true;
    default:
        return false;
    }
}

intptr_t wf_connect_result(intptr_t result) {
    return result == -EAGAIN ? -ECONNREFUSED : result;
}

size_t wf_gather(const wf_buffer *buffers, struct iovec *parts) {
    size_t count = 0;
    for (; buffers && count < WF_MOST_GATHERED; buffers = buffers->next) {
        if (buffers->size > 0) parts[count++] = (struct iovec){buffers->data, buffers->size};
    }
    return count;
}

static intptr_t try_accept(wf_descriptor descriptor) {
    if (wf_descriptors_only_reserve_is_left((int)descriptor)) return -EMFILE;

    int accepted;
    do {
        accepted = wf_posix_accept((int)descriptor);
    } while (accepted < 0 && wf_accept_error_is_transient(errno));

    wf_descriptors_note_accepted(accepted);
    return result_of(accepted);
}

static intptr_t try_receive(wf_descriptor descriptor, char *bytes, size_t size) {
    return result_of(recv((int)descriptor, bytes, size, MSG_DONTWAIT));
}

/* macOS gives EPROTOTYPE for a send that meets the connection as it is being torn down. */
static intptr_t result_of_send(intptr_t outcome) {
    return outcome < 0 && errno == EPROTOTYPE ? -ECONNRESET : result_of(outcome);
}

static intptr_t try_send(wf_descriptor descriptor, const wf_buffer *buffers) {
    int flags = MSG_DONTWAIT | MSG_NOSIGNAL;
    if (!buffers->next)
        return result_of_send(send((int)descriptor, buffers->data, buffers->size, flags));

    struct iovec parts[WF_MOST_GATHERED];
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = wf_gather(buffers, parts)};
    return result_of_send(sendmsg((int)descriptor, &message, flags));
}

static intptr_t try_connect(wf_descriptor descriptor, const wf_address *address) {
    wf_sockaddr native;
    socklen_t size = wf_sockaddr_from_address(&native, address);
    if (connect((int)descriptor, &native.any, size) == 0) return 0;

    return errno == EINPROGRESS || errno == EINTR ? -EAGAIN : wf_connect_result(-errno);
}

static intptr_t connected(wf_descriptor descriptor) {
    int error = 0;
    socklen_t size = sizeof error;
    if (getsockopt((int)descriptor, SOL_SOCKET, SO_ERROR, &error, &size) != 0) return -errno;
    return -error;
}

static intptr_t check(wf_descriptor descriptor, wf_direction direction) {
    if (descriptor < 0) return -EBADF; /* which poll() would pass over */

    struct pollfd entry = {.fd = (int)descriptor,
                           .events = direction == WF_INBOUND ? POLLIN : POLLOUT};
    int ready;
    do {
        ready = poll(&entry, 1, 0);
    } while (ready < 0 && errno == EINTR);

    if (ready < 0) return -errno;
    if (ready == 0) return -EAGAIN;
    return entry.revents & POLLNVAL ? -EBADF : 0;
}

const wf_attempts wf_posix_attempts = {
    .accept = try_accept,
    .receive = try_receive,
    .send = try_send,
    .receive_datagrams = wf_posix_receive_datagrams,
    .send_datagrams = wf_posix_send_datagrams,
    .connect = try_connect,
    .connected = connected,
    .check = check,
    .half_close = wf_native_half_close,
    .abort = wf_native_abort_at_close,
};
