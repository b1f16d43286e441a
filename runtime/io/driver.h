/* The driver interface: all that the runtime asks of a back end.
 *
 * Commands go in and events come out, both by value, so a driver can stand on another thread
 * without knowing it. A socket has two lanes, inbound and outbound, and at most one command runs in
 * each. Every command that runs in a lane ends with exactly one event whose `more` is false; only
 * then is the lane free, and only then may the memory that the command named be reused.
 *
 * A driver belongs to the thread that opened it. Only `wake`, and the functions of its `system`,
 * may be called from another. */
#ifndef WF_IO_DRIVER_H
#define WF_IO_DRIVER_H

#include <weft/address.h>
#include <weft/buffer.h>
#include <weft/clock.h>
#include <weft/descriptor.h>

typedef struct wf_io_event wf_io_event;

/* The submitter allocates this, followed by `socket_size` zeroed bytes that are the driver's, and
 * keeps it until the event of WF_IO_CLOSE or WF_IO_FORGET. It serves one driver. */
typedef struct wf_io_socket {
    void (*handle)(const wf_io_event *event); /* the worker calls it; a driver never does */
    wf_descriptor descriptor;
} wf_io_socket;

/* A receive ends by itself, as if cancelled, once it has brought about this much. A cancel can come
 * late, and a fast peer would fill memory meanwhile. To go on, submit another. */
#define WF_IO_RECEIVE_CREDIT_BYTES (256 * 1024)

/* The same for datagrams, where each buffer counts WF_IO_DATAGRAM_OVERHEAD_BYTES more. */
#define WF_IO_DATAGRAM_CREDIT_BYTES (2 * 1024 * 1024)
#define WF_IO_DATAGRAM_OVERHEAD_BYTES 512

/* An accept may end by itself too, as descriptors become scarce: see descriptor_limit.h. */

typedef enum wf_io_action {
    /* The inbound lane. The first two go on until they are cancelled, run out of credit or fail. */
    WF_IO_ACCEPT,   /* each event has a new descriptor in `accepted` */
    WF_IO_RECEIVE,  /* each has a `buffer`; success without one, and no `more`, is the end */
    WF_IO_READABLE, /* once, level-triggered */

    /* Goes on likewise. Each event's `buffer` is a chain of datagrams (see datagram.h). */
    WF_IO_RECEIVE_DATAGRAMS,

    /* The outbound lane. */
    WF_IO_CONNECT,
    WF_IO_SEND,     /* may be short: `size` says how much went */
    WF_IO_WRITABLE, /* once, level-triggered */

    /* `size` says how many of the chain went, at least one; a failure is that of the first. */
    WF_IO_SEND_DATAGRAMS,

    /* These have no event of their own. A cancelled command ends with WF_CANCELLED, unless it ends
     * otherwise first; cancelling a free lane does nothing. */
    WF_IO_CANCEL_INBOUND,
    WF_IO_CANCEL_OUTBOUND,
    WF_IO_HALF_CLOSE, /* only while the outbound lane is free */

    /* A socket's last command: cancels both lanes, and its event follows their last ones. */
    WF_IO_CLOSE,  /* closes the descriptor; with `abort`, so that the peer sees a reset */
    WF_IO_FORGET, /* leaves a foreign descriptor alone; its owner may have closed it already */
} wf_io_action;

typedef struct wf_io_command {
    wf_io_socket *socket;
    wf_io_action action;
    union {
        const wf_address *address; /* WF_IO_CONNECT */
        wf_buffer *buffers;        /* to send: a chain, not changed until the event */
        bool abort;                /* WF_IO_CLOSE */
        bool is_shared;            /* WF_IO_ACCEPT: another process may be accepting too */
    };
} wf_io_command;

struct wf_io_event {
    wf_io_socket *socket;
    uint8_t action; /* the wf_io_action that this answers */
    bool more;      /* the command goes on */
    int16_t status; /* a wf_status */
    int error;      /* with a failure: the system's own code, for wf_io_system.describe */
    union {
        wf_descriptor accepted; /* the receiver of the event owns it */
        wf_buffer *buffer;      /* likewise */
        size_t size;
    };
};

typedef enum wf_io_socket_type {
    WF_IO_STREAM,
    WF_IO_DATAGRAM
} wf_io_socket_type;

typedef enum wf_io_option {
    WF_IO_NO_DELAY,
    WF_IO_REUSE_ADDRESS, /* lets a restart bind at once, and never lets two listeners share */
    WF_IO_IPV6_ONLY,
    WF_IO_KEEP_ALIVE_SECONDS,
    WF_IO_SEND_BUFFER_BYTES,
    WF_IO_RECEIVE_BUFFER_BYTES,

    /* For datagram sockets. */
    WF_IO_BROADCAST,
    WF_IO_LOCAL_ADDRESSES, /* each datagram says which address it came to */
    WF_IO_JOIN_RUNS,       /* several datagrams of one peer may come as one buffer */
    WF_IO_SHARE_PORT,      /* the sockets that have it share out the peers; or WF_UNSUPPORTED */
    WF_IO_MULTICAST_INTERFACE,
    WF_IO_MULTICAST_HOPS,
    WF_IO_MULTICAST_LOOP,
    WF_IO_ONLY_OWN_GROUPS, /* rather than those that any socket of this host has joined */
} wf_io_option;

/* The calls that never wait. A failure has the bare cause as its wf_message(). */
typedef struct wf_io_system {
    wf_time (*now)(void);
    int64_t (*unix_time)(void);
    wf_status (*entropy)(void *bytes, size_t size);

    /* The socket is not inherited by child processes and raises no SIGPIPE. */
    wf_status (*open)(wf_family family, wf_io_socket_type type, wf_descriptor *descriptor);
    wf_status (*set_option)(wf_descriptor descriptor, wf_io_option option, int value);
    wf_status (*bind)(wf_descriptor descriptor, const wf_address *address);

    /* Sockets accepted from it have WF_IO_NO_DELAY if it has. */
    wf_status (*listen)(wf_descriptor descriptor, int backlog);
    wf_status (*local_address)(wf_descriptor descriptor, wf_address *address);
    wf_status (*peer_address)(wf_descriptor descriptor, wf_address *address);

    /* For datagram sockets. */
    wf_status (*set_peer)(wf_descriptor descriptor, const wf_address *peer);
    wf_status (*set_membership)(wf_descriptor descriptor, const wf_address *group,
                                int interface_index, bool member);

    /* Makes a stream socket from elsewhere like one from `open`. WF_INVALID if it is anything else,
     * or if `listening` is wrong about it. */
    wf_status (*adopt)(wf_descriptor descriptor, bool listening);

    /* Both may be NULL. The first removes the file of a Unix socket, and says whether it did. The
     * second gives the socket that the service manager passed as `name`, or with "" its first. */
    bool (*remove_socket_file)(const wf_address *address, bool only_if_abandoned);
    wf_status (*inherit)(const char *name, wf_descriptor *descriptor);

    /* Both are optional, and for a socket whose outbound lane is free. The first sends what there
     * is room for, which may be nothing. The second is wf_os_send_cached(). */
    wf_status (*send)(wf_descriptor socket, wf_bytes data, size_t *count);
    wf_status (*send_file)(wf_descriptor socket, wf_descriptor file, uint64_t offset, size_t size,
                           size_t *count);

    /* Optional, and for a socket whose inbound lane is free. It gives no bytes if none have come,
     * and also at the end, which it leaves for a WF_IO_RECEIVE to find. */
    wf_status (*receive)(wf_descriptor socket, char *space, size_t size, size_t *count);

    /* Optional. True if the kernel is known to have sent all that it was given. */
    bool (*has_sent_all)(wf_descriptor socket);

    /* For a descriptor that no command has named. */
    void (*close)(wf_descriptor descriptor);

    /* The cause of a failed event, in words. Valid until this thread's next call. */
    const char *(*describe)(int error);
} wf_io_system;

/* That of the real drivers. */
extern const wf_io_system wf_native_system;

typedef struct wf_driver wf_driver;

struct wf_driver {
    const char *name;
    const wf_io_system *system;
    size_t socket_size;

    /* Takes a copy of the command, which begins no later than the next `wait`. It cannot fail:
     * trouble comes back as the command's event. */
    void (*submit)(wf_driver *driver, const wf_io_command *command);

    /* Gives up to `capacity` events, waiting for the first until `timeout` has passed (0 only
     * looks; WF_FOREVER has no limit) or `wake` is called. It may return early with none. */
    size_t (*wait)(wf_driver *driver, wf_duration timeout, wf_io_event *events, size_t capacity);

    /* Ends the current `wait`, or else the next. Safe in a signal handler. */
    void (*wake)(wf_driver *driver);

    /* Frees the driver, once every socket has had its last event. */
    void (*close)(wf_driver *driver);
};

/* Opens the back end `name`, or with NULL the best one that works, for the calling thread; with
 * `threaded`, behind an IO thread of its own. An unknown name is WF_BAD_SETTING. */
wf_status wf_driver_open(const char *name, bool threaded, wf_driver **driver);

#endif
