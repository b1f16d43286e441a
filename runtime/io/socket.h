/* A stream socket of this worker, and the transport that it gives a stream.
 *
 * The driver may still have commands running when its user is done with it, so the socket is an
 * object of its own, which frees itself at the event of WF_IO_CLOSE. */
#ifndef WF_IO_SOCKET_H
#define WF_IO_SOCKET_H

#include <weft/socket.h>

#include "task/worker.h"

#define WF_IP_ADDRESS_BYTES (offsetof(wf_address, ip) + 16)

typedef struct wf_socket {
    void *user; /* the transport's state, or a connect's; NULL once that has let go */
    union {
        wf_address *destination; /* while it connects */
        char *known_peer;   /* while it is a stream: the first WF_IP_ADDRESS_BYTES of an address */
        wf_buffer *orphans; /* what an aborted stream was sending */
    };
    struct wf_linger *linger;
    uint32_t sent_bytes; /* stops counting once it is large */
    uint8_t receiving;
    bool sending;
    bool half_closed;
    bool reader_wants_lane; /* it has asked to receive for itself since a receive last ended */
    wf_io_socket io;        /* last: the driver's bytes follow */
} wf_socket;

static inline bool wf_family_is_ip(uint16_t family) {
    return family == WF_FAMILY_IPV4 || family == WF_FAMILY_IPV6;
}

static inline wf_socket *wf_socket_of(const wf_io_event *event) {
    return WF_CONTAINER_OF(event->socket, wf_socket, io);
}

static inline const wf_io_system *wf_socket_system(void) {
    return wf_worker_required()->driver->system;
}

static inline void wf_io_submit(wf_io_command command) {
    wf_driver *driver = wf_this_worker->driver;
    driver->submit(driver, &command);
}

/* The cause of a failed event, in words. */
const char *wf_io_cause(const wf_io_event *event);

/* Takes over `descriptor`; or gives NULL, and leaves it alone, if there is no memory. */
wf_socket *wf_socket_make(wf_descriptor descriptor);

/* Lets go of a socket. Its events may go on, and its handler must pass them to wf_socket_handle(),
 * unless that is its handler. */
void wf_socket_close(wf_socket *socket, bool abort);
void wf_socket_handle(const wf_io_event *event);

/* Make a stream of the running task that takes over a connected socket, or descriptor. On failure,
 * for want of memory, that is still the caller's. */
wf_status wf_socket_stream(wf_socket *socket, wf_stream *stream);
wf_status wf_descriptor_stream(wf_descriptor descriptor, wf_stream *stream);

/* The socket under `stream`, through any layers; NULL if there is none. */
wf_socket *wf_socket_under(wf_stream stream);

/* Whether `stream` is itself a socket, of a system that can send files. */
bool wf_socket_can_send_file(wf_stream stream);

/* wf_os_send_cached() on such a stream. WF_WOULD_BLOCK unless it is flushed and can be written. */
wf_status wf_socket_send_file(wf_stream stream, wf_descriptor file, uint64_t offset, size_t size,
                              size_t *count);

/* Opens a stream socket and applies `options`, which is not NULL. */
wf_status wf_socket_open(wf_family family, const wf_socket_options *options,
                         wf_descriptor *descriptor);

/* Makes a socket from elsewhere like one that was opened here. `options` may be NULL. */
wf_status wf_socket_adopt(wf_descriptor descriptor, bool listening,
                          const wf_socket_options *options);

/* Returns `status`, and puts a failure's message in the context of adopting `descriptor`. */
wf_status wf_socket_adoption_result(wf_status status, wf_descriptor descriptor);

#endif
