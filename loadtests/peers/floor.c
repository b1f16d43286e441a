/* The floor: the least that any server can do on io_uring. It answers each blank line with a fixed
 * response, and has no parser, router, timers or limits. With `echo`, it sends back what it gets.
 *
 *     floor PORT [echo] */
#include <err.h>
#include <errno.h>
#include <liburing.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "listener.h"

enum {
    RING_ENTRIES = 4096,
    MAX_CONNECTIONS = 16384,
    BUFFER_COUNT = 512,
    BUFFER_SIZE = 2048,
    RESPONSES_PER_SEND = 64,
};

enum request_kind {
    ACCEPT,
    RECEIVE,
    UNWATCHED,
};

static const char response[] = "HTTP/1.1 200 OK\r\n"
                               "Server: none\r\n"
                               "Date: Thu, 01 Jan 1970 00:00:00 GMT\r\n"
                               "Content-Type: text/plain\r\n"
                               "Content-Length: 13\r\n"
                               "\r\n"
                               "Hello, World!";

static bool echoes;
static struct io_uring ring;
static struct io_uring_buf_ring *buffer_ring;
static _Alignas(4096) char buffers[BUFFER_COUNT][BUFFER_SIZE];
static char responses[RESPONSES_PER_SEND][sizeof response - 1];

/* How much of its current line each connection has sent. */
static size_t line_lengths[MAX_CONNECTIONS];

static void check(int result, const char *call) {
    if (result < 0) errx(1, "%s: %s", call, strerror(-result));
}

static struct io_uring_sqe *new_request(void) {
    if (io_uring_sq_space_left(&ring) == 0) check(io_uring_submit(&ring), "submit");
    return io_uring_get_sqe(&ring);
}

static void label(struct io_uring_sqe *request, enum request_kind kind, int slot, unsigned flags) {
    io_uring_sqe_set_data64(request, (uint64_t)kind << 32 | (uint32_t)slot);
    io_uring_sqe_set_flags(request, flags);
}

static void provide_buffer(unsigned short id) {
    io_uring_buf_ring_add(buffer_ring, buffers[id], BUFFER_SIZE, id, BUFFER_COUNT - 1, 0);
    io_uring_buf_ring_advance(buffer_ring, 1);
}

static void start_accepting(int listener) {
    struct io_uring_sqe *request = new_request();
    io_uring_prep_multishot_accept_direct(request, listener, NULL, NULL, 0);
    label(request, ACCEPT, listener, 0);
}

static void start_receiving(int slot) {
    struct io_uring_sqe *request = new_request();
    io_uring_prep_recv_multishot(request, slot, NULL, 0, 0);
    request->buf_group = 0;
    label(request, RECEIVE, slot, IOSQE_FIXED_FILE | IOSQE_BUFFER_SELECT);
}

static void send_bytes(int slot, const void *data, size_t size) {
    struct io_uring_sqe *request = new_request();
    io_uring_prep_send(request, slot, data, size, MSG_WAITALL | MSG_NOSIGNAL);
    label(request, UNWATCHED, slot, IOSQE_FIXED_FILE | IOSQE_CQE_SKIP_SUCCESS);
}

static void respond(int slot, size_t count) {
    while (count > 0) {
        size_t batch = count < RESPONSES_PER_SEND ? count : RESPONSES_PER_SEND;
        send_bytes(slot, responses, batch * sizeof responses[0]);
        count -= batch;
    }
}

static size_t count_blank_lines(const char *data, const char *end, size_t *line_length) {
    size_t count = 0;
    for (const char *newline; (newline = memchr(data, '\n', (size_t)(end - data)));) {
        count += *line_length + (size_t)(newline - data) <= 1;
        *line_length = 0;
        data = newline + 1;
    }
    *line_length += (size_t)(end - data);
    return count;
}

static void on_receive(int slot, int size, unsigned flags) {
    if (size > 0) {
        unsigned short id = (unsigned short)(flags >> IORING_CQE_BUFFER_SHIFT);

        /* An echo's buffer goes back before its send is submitted, but last in a ring that is far
         * longer than a batch, and the loopback takes a small send at once. */
        if (echoes)
            send_bytes(slot, buffers[id], (size_t)size);
        else
            respond(slot, count_blank_lines(buffers[id], buffers[id] + size, &line_lengths[slot]));
        provide_buffer(id);
    }
    if (flags & IORING_CQE_F_MORE) return;

    if (size > 0 || size == -ENOBUFS) {
        start_receiving(slot);
    } else {
        struct io_uring_sqe *request = new_request();
        io_uring_prep_close_direct(request, (unsigned)slot);
        label(request, UNWATCHED, slot, IOSQE_CQE_SKIP_SUCCESS);
    }
}

static void on_accept(int listener, int slot, unsigned flags) {
    check(slot, "accept");
    line_lengths[slot] = 0;
    start_receiving(slot);
    if (!(flags & IORING_CQE_F_MORE)) start_accepting(listener);
}

static void open_ring(void) {
    struct io_uring_params parameters = {
        .flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL |
                 IORING_SETUP_CQSIZE,
        .cq_entries = MAX_CONNECTIONS,
    };
    check(io_uring_queue_init_params(RING_ENTRIES, &ring, &parameters), "set up io_uring");

    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) err(1, "getrlimit");
    unsigned slots = limit.rlim_cur < MAX_CONNECTIONS ? (unsigned)limit.rlim_cur : MAX_CONNECTIONS;
    check(io_uring_register_files_sparse(&ring, slots), "register files");
    check(io_uring_register_ring_fd(&ring), "register the ring");

    static _Alignas(4096) struct io_uring_buf entries[BUFFER_COUNT];
    buffer_ring = (struct io_uring_buf_ring *)entries;
    struct io_uring_buf_reg registration = {.ring_addr = (uintptr_t)entries,
                                            .ring_entries = BUFFER_COUNT};
    check(io_uring_register_buf_ring(&ring, &registration, 0), "register buffers");
    for (int id = 0; id < BUFFER_COUNT; id++)
        provide_buffer((unsigned short)id);
}

int main(int argc, char **argv) {
    echoes = argc == 3 && strcmp(argv[2], "echo") == 0;
    if (argc != 2 && !echoes) errx(2, "usage: floor PORT [echo]");

    for (int i = 0; i < RESPONSES_PER_SEND; i++)
        memcpy(responses[i], response, sizeof responses[i]);
    open_ring();
    start_accepting(listen_on((uint16_t)strtoul(argv[1], NULL, 10), MAX_CONNECTIONS));

    for (;;) {
        int submitted = io_uring_submit_and_wait(&ring, 1);
        if (submitted != -EINTR && submitted != -EBUSY) check(submitted, "wait");

        struct io_uring_cqe *completion;
        unsigned head, seen = 0;
        io_uring_for_each_cqe (&ring, head, completion) {
            int subject = (int)(uint32_t)completion->user_data;
            enum request_kind kind = completion->user_data >> 32;
            if (kind == RECEIVE) on_receive(subject, completion->res, completion->flags);
            if (kind == ACCEPT) on_accept(subject, completion->res, completion->flags);
            seen++;
        }
        io_uring_cq_advance(&ring, seen);
    }
}
