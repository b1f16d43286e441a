/* Waiting on descriptors that something else owns.
 *
 * A driver can know a descriptor only once, so a wait to read and a wait to write share a watch.
 * It lasts only while one of them is armed, since the owner may close the descriptor right after.
 */
#include <weft/memory.h>
#include <weft/table.h>

#include "io/socket.h"

typedef struct watch_lane {
    struct waiting *waiter;
    bool running;
} watch_lane;

typedef struct foreign_watch {
    wf_table_entry place;
    wf_table *table;
    watch_lane reading, writing;
    wf_io_socket io; /* last: the driver's bytes follow */
} foreign_watch;

typedef struct waiting {
    wf_descriptor descriptor;
    foreign_watch *watch; /* while it is armed */
    wf_io_action action;
    wf_status status;
    int error; /* the system's code, if the driver failed */
} waiting;

static void clear_table(void *table) {
    wf_table_clear(table);
}

/* Each worker's watches, by descriptor. */
static wf_worker_slot table_slot = {.size = sizeof(wf_table), .destroy = clear_table};

static wf_bytes key_of(const wf_descriptor *descriptor) {
    return (wf_bytes){(const char *)descriptor, sizeof *descriptor};
}

static size_t watch_size(void) {
    return sizeof(foreign_watch) + wf_this_worker->driver->socket_size;
}

static watch_lane *lane_of(foreign_watch *watch, wf_io_action action) {
    return action == WF_IO_READABLE ? &watch->reading : &watch->writing;
}

static void handle(const wf_io_event *event) {
    foreign_watch *watch = WF_CONTAINER_OF(event->socket, foreign_watch, io);
    if (event->action == WF_IO_FORGET) {
        wf_free(watch, watch_size());
        wf_this_worker->statistics.live.sockets--;
        return;
    }

    watch_lane *lane = lane_of(watch, event->action);
    lane->running = false;
    if (!lane->waiter) return;

    lane->waiter->status = event->status;
    lane->waiter->error = event->error;
    wf_op_wake(lane->waiter);
}

/* The descriptor's watch, made if need be; NULL if there is no memory. */
static foreign_watch *watch_of(wf_descriptor descriptor) {
    wf_table *table = wf_worker_local(&table_slot);
    if (!table) return NULL;

    wf_table_entry *known = wf_table_find(table, key_of(&descriptor));
    if (known) return WF_CONTAINER_OF(known, foreign_watch, place);

    foreign_watch *made = wf_alloc(watch_size());
    if (!made) return NULL;

    memset(made, 0, watch_size());
    *made = (foreign_watch){.table = table, .io = {handle, descriptor}};
    wf_table_insert(table, &made->place, key_of(&made->io.descriptor));
    wf_this_worker->statistics.live.sockets++;
    return made;
}

static void forget(foreign_watch *watch) {
    wf_table_remove(watch->table, &watch->place);
    wf_io_submit((wf_io_command){.socket = &watch->io, .action = WF_IO_FORGET});
}

static void arm(void *state) {
    waiting *wait = state;

    foreign_watch *watch = watch_of(wait->descriptor);
    if (!watch || lane_of(watch, wait->action)->waiter) {
        wait->status = watch ? WF_BUSY : WF_NO_MEMORY;
        wf_op_wake(wait);
        return;
    }

    watch_lane *lane = lane_of(watch, wait->action);
    if (!lane->running) wf_io_submit((wf_io_command){.socket = &watch->io, .action = wait->action});
    *lane = (watch_lane){.waiter = wait, .running = true};
    wait->watch = watch;
}

static void withdraw(void *state) {
    waiting *wait = state;
    foreign_watch *watch = wait->watch;
    if (!watch) return;

    wait->watch = NULL;
    lane_of(watch, wait->action)->waiter = NULL;
    if (!watch->reading.waiter && !watch->writing.waiter) forget(watch);
}

static wf_status commit(void *state) {
    const waiting *wait = state;
    if (wait->status == WF_OK || wait->status == WF_PENDING) return wait->status;

    wf_io_event failure = {.status = (int16_t)wait->status, .error = wait->error};
    return wf_fail(wait->status, "wait on descriptor %lld: %s", (long long)wait->descriptor,
                   wf_io_cause(&failure));
}

static wf_op make_wait(wf_descriptor descriptor, wf_io_action action) {
    static const wf_op_kind kind = {
        .name = "descriptor",
        .external = true,
        .commit = commit,
        .arm = arm,
        .withdraw = withdraw,
    };

    wf_op op;
    waiting *wait = wf_op_make(&kind, sizeof *wait, &op);
    if (!wait) return op;

    *wait = (waiting){
        .descriptor = descriptor,
        .action = action,
        .status = descriptor < 0 ? WF_INVALID : WF_PENDING,
    };
    return op;
}

wf_op wf_descriptor_readable(wf_descriptor descriptor) {
    return make_wait(descriptor, WF_IO_READABLE);
}

wf_op wf_descriptor_writable(wf_descriptor descriptor) {
    return make_wait(descriptor, WF_IO_WRITABLE);
}
