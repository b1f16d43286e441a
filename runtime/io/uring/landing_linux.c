/* Keeps the buffer ring of datagrams, and reads what the kernel has put in a slot. */
#include "io/uring/landing.h"

#include "io/datagram_posix.h"

enum {
    SLOTS = 64,

    /* A slot holds a header, the name, the control messages, and then the bytes. */
    NAME_ROOM = 32,
    CONTROL_ROOM = sizeof((wf_message_extras *)NULL)->control,

    /* Not a power of two, so that the slots begin in different sets of the processor's cache. */
    SLOT_SIZE = WF_DATAGRAM_ROOM + 320,

    RING_SIZE = SLOTS * sizeof(struct io_uring_buf),
    MAPPING_SIZE = RING_SIZE + SLOTS * SLOT_SIZE
};

_Static_assert(sizeof(struct sockaddr_in6) <= NAME_ROOM, "any name fits");

/* The kernel only reads it, for the sizes. */
static struct msghdr layout = {.msg_namelen = NAME_ROOM, .msg_controllen = CONTROL_ROOM};

static char *slot_at(const wf_landing *landing, unsigned slot) {
    return (char *)landing->shared + RING_SIZE + (size_t)slot * SLOT_SIZE;
}

static void offer(wf_landing *landing, unsigned slot) {
    io_uring_buf_ring_add(landing->shared, slot_at(landing, slot), SLOT_SIZE, (uint16_t)slot,
                          SLOTS - 1, 0);
    io_uring_buf_ring_advance(landing->shared, 1);
}

static bool open_landing(wf_landing *landing, wf_ring *ring) {
    if (wf_ring_add_group(ring, WF_GROUP_DATAGRAMS, SLOTS, MAPPING_SIZE, &landing->shared) != WF_OK)
        return false;

    for (unsigned slot = 0; slot < SLOTS; slot++)
        offer(landing, slot);
    return true;
}

bool wf_landing_is_usable(wf_landing *landing, wf_ring *ring) {
    if (!landing->shared && !landing->refused) {
        landing->refused = !ring->modern || !open_landing(landing, ring);
    }
    return !landing->refused;
}

void wf_landing_close(wf_landing *landing, wf_ring *ring) {
    if (landing->shared)
        wf_ring_remove_group(ring, WF_GROUP_DATAGRAMS, landing->shared, MAPPING_SIZE);
}

void wf_landing_prepare_receive(struct io_uring_sqe *request, int descriptor) {
    io_uring_prep_recvmsg_multishot(request, descriptor, &layout, 0);
    request->flags |= IOSQE_BUFFER_SELECT;
    request->buf_group = WF_GROUP_DATAGRAMS;
}

static wf_buffer *copy_from(char *slot, int size) {
    struct io_uring_recvmsg_out *header = io_uring_recvmsg_validate(slot, size, &layout);
    if (!header) return NULL;

    char *name = io_uring_recvmsg_name(header);
    struct msghdr message = {
        .msg_name = name,
        .msg_namelen = header->namelen,
        .msg_control = name + NAME_ROOM,
        .msg_controllen = header->controllen,
    };
    wf_bytes data = {io_uring_recvmsg_payload(header, &layout),
                     io_uring_recvmsg_payload_length(header, size, &layout)};
    return wf_datagram_from_message(&message, data);
}

wf_buffer *wf_landing_take(wf_landing *landing, const struct io_uring_cqe *completion) {
    unsigned slot = completion->flags >> IORING_CQE_BUFFER_SHIFT;
    wf_buffer *datagram =
        completion->res > 0 ? copy_from(slot_at(landing, slot), completion->res) : NULL;

    offer(landing, slot);
    return datagram;
}
