/* How commands enter a socket's lanes, and how they leave them. */
#include "io/lanes.h"

static void occupy(wf_lane *lane, wf_io_action action) {
    assert(!lane->busy);
    *lane = (wf_lane){.action = (uint8_t)action, .busy = true};
}

static void cancel(wf_lane *lane) {
    lane->cancelled = lane->busy;
}

void wf_lanes_submit(wf_socket_queue *queue, const wf_io_command *command) {
    wf_laned_socket *socket = WF_CONTAINER_OF(command->socket, wf_laned_socket, base);
    wf_lane *inbound = &socket->lanes[WF_INBOUND];
    wf_lane *outbound = &socket->lanes[WF_OUTBOUND];
    assert(!socket->ending);

    switch (command->action) {
    case WF_IO_RECEIVE:
        socket->credit = WF_IO_RECEIVE_CREDIT_BYTES / WF_CREDIT_UNIT_BYTES;
        occupy(inbound, command->action);
        break;
    case WF_IO_RECEIVE_DATAGRAMS:
        socket->credit = WF_IO_DATAGRAM_CREDIT_BYTES / WF_CREDIT_UNIT_BYTES;
        occupy(inbound, command->action);
        break;
    case WF_IO_ACCEPT:
        socket->accepts_singly = command->is_shared;
        occupy(inbound, command->action);
        break;
    case WF_IO_READABLE:
        occupy(inbound, command->action);
        break;
    case WF_IO_CONNECT:
        socket->address = command->address;
        occupy(outbound, command->action);
        break;
    case WF_IO_SEND:
    case WF_IO_SEND_DATAGRAMS:
    case WF_IO_WRITABLE:
        socket->buffers = command->buffers;
        occupy(outbound, command->action);
        break;
    case WF_IO_CANCEL_INBOUND:
        cancel(inbound);
        break;
    case WF_IO_CANCEL_OUTBOUND:
        cancel(outbound);
        break;
    case WF_IO_CLOSE:
    case WF_IO_FORGET:
        socket->ending = true;
        socket->last_action = (uint8_t)command->action;
        socket->abort = command->action == WF_IO_CLOSE && command->abort;
        cancel(inbound);
        cancel(outbound);
        break;
    case WF_IO_HALF_CLOSE:
        return;
    }
    wf_socket_queue_add(queue, socket);
}

void wf_lane_end(wf_laned_socket *socket, wf_direction direction, intptr_t result,
                 wf_batch *batch) {
    wf_lane *lane = &socket->lanes[direction];
    wf_io_event *event = wf_batch_add(batch, socket, lane->action, false);

    if (result < 0) {
        wf_event_fail(event, result);
    } else if (lane->action == WF_IO_SEND || lane->action == WF_IO_SEND_DATAGRAMS) {
        event->size = (size_t)result;
    }
    *lane = (wf_lane){0};
}
