/* Turns an attempt to accept or receive into an event. */
#include "io/attempts.h"

#include <errno.h>

/* What an attempt that has given `result` and no bytes or connection comes to. */
static wf_attempt_outcome fall_short(wf_laned_socket *socket, intptr_t result, wf_batch *batch) {
    if (result == -EAGAIN) return WF_ATTEMPT_BLOCKED;

    wf_lane_end(socket, WF_INBOUND, result, batch);
    return result == 0 ? WF_ATTEMPT_ENDED : WF_ATTEMPT_FAILED;
}

static wf_attempt_outcome attempt_accept(const wf_attempts *attempts, wf_laned_socket *socket,
                                         wf_batch *batch) {
    intptr_t result = attempts->accept(socket->base.descriptor);
    if (result < 0) return fall_short(socket, result, batch);

    wf_batch_add(batch, socket, WF_IO_ACCEPT, true)->accepted = result;
    return WF_ATTEMPT_FULL;
}

static wf_attempt_outcome attempt_receive(const wf_attempts *attempts, wf_laned_socket *socket,
                                          wf_batch *batch) {
    size_t capacity = wf_receive_capacity(socket);
    wf_buffer *buffer = wf_buffer_make(capacity);
    if (!buffer) return fall_short(socket, -ENOMEM, batch);

    intptr_t result = attempts->receive(socket->base.descriptor, buffer->data, capacity);
    if (result <= 0) {
        wf_buffer_free(buffer);
        return fall_short(socket, result, batch);
    }

    wf_batch_add_received(batch, socket, buffer, (size_t)result);
    return (size_t)result < capacity ? WF_ATTEMPT_SHORT : WF_ATTEMPT_FULL;
}

static wf_attempt_outcome attempt_datagrams(const wf_attempts *attempts, wf_laned_socket *socket,
                                            wf_batch *batch) {
    wf_buffer *datagrams = NULL;
    intptr_t result = attempts->receive_datagrams(socket->base.descriptor, &datagrams);
    if (result <= 0) return fall_short(socket, result, batch);

    wf_batch_add_datagrams(batch, socket, datagrams);
    return result < WF_DATAGRAMS_PER_ATTEMPT ? WF_ATTEMPT_SHORT : WF_ATTEMPT_FULL;
}

wf_attempt_outcome wf_attempt_inbound(const wf_attempts *attempts, wf_laned_socket *socket,
                                      wf_batch *batch) {
    uint8_t action = socket->lanes[WF_INBOUND].action;

    if (action == WF_IO_ACCEPT) return attempt_accept(attempts, socket, batch);
    if (socket->credit == 0) return fall_short(socket, -ECANCELED, batch);
    if (action == WF_IO_RECEIVE) return attempt_receive(attempts, socket, batch);
    return attempt_datagrams(attempts, socket, batch);
}
