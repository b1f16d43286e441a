/* Turns an attempt to accept or receive into an event. */
#include "io/attempts.h"

#include <errno.h>

static intptr_t attempt_accept(const wf_attempts *attempts, wf_laned_socket *socket,
                               wf_batch *batch) {
    intptr_t result = attempts->accept(socket->base.descriptor);

    if (result >= 0)
        wf_batch_add(batch, socket, WF_IO_ACCEPT, true)->accepted = result;
    else if (result != -EAGAIN)
        wf_lane_end(socket, WF_INBOUND, result, batch);
    return result;
}

static intptr_t attempt_receive(const wf_attempts *attempts, wf_laned_socket *socket,
                                wf_batch *batch) {
    if (socket->credit == 0) {
        wf_lane_end(socket, WF_INBOUND, -ECANCELED, batch);
        return -ECANCELED;
    }

    wf_buffer *buffer = wf_buffer_make(WF_BUFFER_RECEIVE_CAPACITY);
    intptr_t result = -ENOMEM;
    if (buffer) {
        result =
            attempts->receive(socket->base.descriptor, buffer->data, WF_BUFFER_RECEIVE_CAPACITY);
    }

    if (result > 0) {
        wf_batch_add_received(batch, socket, buffer, (size_t)result);
        return result;
    }

    wf_buffer_free(buffer);
    if (result != -EAGAIN) wf_lane_end(socket, WF_INBOUND, result, batch);
    return result;
}

static intptr_t attempt_datagrams(const wf_attempts *attempts, wf_laned_socket *socket,
                                  wf_batch *batch) {
    wf_buffer *datagrams = NULL;
    intptr_t result = attempts->receive_datagrams(socket->base.descriptor, &datagrams);

    if (result > 0)
        wf_batch_add(batch, socket, WF_IO_RECEIVE_DATAGRAMS, true)->buffer = datagrams;
    else if (result != -EAGAIN)
        wf_lane_end(socket, WF_INBOUND, result, batch);
    return result;
}

intptr_t wf_attempt_inbound(const wf_attempts *attempts, wf_laned_socket *socket, wf_batch *batch) {
    if (socket->lanes[WF_INBOUND].action == WF_IO_ACCEPT)
        return attempt_accept(attempts, socket, batch);
    if (socket->lanes[WF_INBOUND].action == WF_IO_RECEIVE_DATAGRAMS)
        return attempt_datagrams(attempts, socket, batch);
    return attempt_receive(attempts, socket, batch);
}
