/* Datagrams as the messages of a POSIX system. */
#ifndef WF_IO_DATAGRAM_POSIX_H
#define WF_IO_DATAGRAM_POSIX_H

#include "io/posix.h"

/* What goes with a message's bytes. The control part holds a local address of each family, and a
 * segment size. */
typedef struct wf_message_extras {
    wf_sockaddr name;
    _Alignas(struct cmsghdr) char control[96];
} wf_message_extras;

static inline struct msghdr wf_message_to_receive(struct iovec *part, wf_message_extras *extras) {
    return (struct msghdr){
        .msg_name = &extras->name,
        .msg_namelen = sizeof extras->name,
        .msg_iov = part,
        .msg_iovlen = 1,
        .msg_control = extras->control,
        .msg_controllen = sizeof extras->control,
    };
}

/* Copies a message that was received, whose bytes are `data`. NULL if there is no memory. */
wf_buffer *wf_datagram_from_message(struct msghdr *message, wf_bytes data);

/* Gives `message` the addresses of `envelope`, which it keeps in `extras`. */
void wf_message_address(struct msghdr *message, wf_message_extras *extras,
                        const wf_envelope *envelope);
void wf_message_add_control(struct msghdr *message, wf_message_extras *extras, int level, int type,
                            const void *value, size_t size);

/* For wf_io_system: the options that only datagram sockets have, and `set_membership`. Like the
 * system's own calls, they give -1 and set errno when they fail. */
int wf_posix_set_datagram_option(int descriptor, wf_io_option option, int value);
int wf_posix_set_membership(int descriptor, const wf_address *group, int interface_index,
                            bool member);

/* ---- What each system has its own way to do ---- */

/* The members of wf_attempts that have these names. */
intptr_t wf_posix_receive_datagrams(wf_descriptor descriptor, wf_buffer **datagrams);
intptr_t wf_posix_send_datagrams(wf_descriptor descriptor, const wf_buffer *datagrams);

/* The segment size in a control message; 0 if it is of another kind. */
size_t wf_posix_segment_size(const struct cmsghdr *control);

/* WF_IO_SHARE_PORT and WF_IO_JOIN_RUNS, with ENOPROTOOPT where the system lacks one. */
int wf_posix_share_port(int descriptor, int on);
int wf_posix_join_runs(int descriptor, int on);

#endif
