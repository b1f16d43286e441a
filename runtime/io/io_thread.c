/* The IO thread: a driver that runs another driver on a thread of its own.
 *
 * Commands travel out and events back through two rings of fixed size, each with one writer and one
 * reader. A side fills or empties many slots and then publishes its count once, so the cost of
 * sharing is paid per batch; and it wakes the other side only if that sleeps.
 *
 * A full ring cannot deadlock. The IO thread never waits for room without also taking commands, and
 * taking a command needs no room.
 *
 * Received buffers are made on the IO thread and freed on the owner's. So that neither has to call
 * malloc() or free() for them, the owner sends one back from its cache for each that it got. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/memory.h>

#include "io/backends.h"
#include "os/parker.h"
#include "os/thread.h"
#include "stream/buffer_cache.h"

enum {
    SLOTS = 1024,
    MOST_PER_WAIT = 256,
    MOST_SPARES_OWED = 256,
    CACHE_LINE = 64
};

static const size_t spare_capacities[] = {WF_BUFFER_RECEIVE_CAPACITY, WF_BUFFER_BULK_CAPACITY};

typedef struct io_thread {
    wf_driver base;
    wf_driver *inner;
    pthread_t thread;

    /* The owner's alone. */
    size_t commands_written;
    size_t commands_limit; /* how far it may write, as last seen */
    size_t spares_owed[WF_COUNT_OF(spare_capacities)];

    /* What the owner publishes. The counts only grow; a slot is a count modulo SLOTS. */
    char gap_before_owner[CACHE_LINE];
    _Atomic size_t commands_published;
    _Atomic size_t events_taken;
    _Atomic bool needs_room;
    _Atomic bool stopping;
    _Atomic bool released; /* the owner has made its last call of the inner driver */

    /* What the IO thread publishes. */
    char gap_before_thread[CACHE_LINE];
    _Atomic size_t events_published;
    _Atomic size_t commands_taken;
    _Atomic bool sleeps; /* or is about to */

    char gap_before_parkers[CACHE_LINE];
    wf_parker for_events;          /* the owner sleeps here in `wait` */
    wf_parker for_room;            /* and here while the commands are full */
    wf_parker while_full;          /* the IO thread sleeps here while the events are */
    wf_io_command commands[SLOTS]; /* one without a socket carries spare buffers */
    wf_io_event events[SLOTS];

    /* For the start only. */
    const wf_backend *backend;
    _Atomic bool started;
    wf_status status;
    char message[256];
} io_thread;

static io_thread *io_thread_of(wf_driver *driver) {
    return WF_CONTAINER_OF(driver, io_thread, base);
}

static size_t least(size_t first, size_t second) {
    return first < second ? first : second;
}

/* ---- On the IO thread ---- */

static void keep_spares(wf_buffer *spares) {
    while (spares) {
        wf_buffer *next = spares->next;
        wf_buffer_free(spares);
        spares = next;
    }
}

static void take_commands(io_thread *io) {
    size_t taken = atomic_load_explicit(&io->commands_taken, memory_order_relaxed);
    size_t published = atomic_load(&io->commands_published);
    if (taken == published) return;

    for (; taken != published; taken++) {
        const wf_io_command *command = &io->commands[taken % SLOTS];
        if (command->socket)
            io->inner->submit(io->inner, command);
        else
            keep_spares(command->buffers);
    }

    atomic_store(&io->commands_taken, taken);
    if (atomic_load(&io->needs_room)) wf_parker_wake(&io->for_room);
}

/* `sleeps` is set before the last look at what the owner has published, and the owner publishes
 * before it looks at `sleeps`. All four are sequentially consistent, so one sees the other. */
static size_t wait_in_driver(io_thread *io, wf_io_event *events, size_t capacity) {
    wf_duration timeout = wf_buffer_cache_tend(io->inner->system->now(), WF_FOREVER);

    atomic_store(&io->sleeps, true);
    bool has_work = atomic_load(&io->commands_published) != atomic_load(&io->commands_taken) ||
                    atomic_load(&io->stopping);

    size_t count = io->inner->wait(io->inner, has_work ? 0 : timeout, events, capacity);
    atomic_store_explicit(&io->sleeps, false, memory_order_relaxed);
    return count;
}

static void give_events(io_thread *io) {
    size_t published = atomic_load_explicit(&io->events_published, memory_order_relaxed);
    size_t room = SLOTS - (published - atomic_load(&io->events_taken));
    if (room == 0) {
        wf_parker_sleep(&io->while_full, WF_FOREVER);
        return;
    }

    size_t slot = published % SLOTS;
    size_t capacity = least(least(room, SLOTS - slot), MOST_PER_WAIT);
    size_t count = wait_in_driver(io, &io->events[slot], capacity);
    if (count == 0) return;

    atomic_store(&io->events_published, published + count);
    wf_parker_wake(&io->for_events);
}

static void *run_io_thread(void *argument) {
    io_thread *io = argument;

    wf_status status = io->backend->open(&io->inner);
    if (status != WF_OK) (void)snprintf(io->message, sizeof io->message, "%s", wf_message(status));
    io->status = status;
    atomic_store(&io->started, true);
    wf_parker_wake(&io->for_room);

    if (status == WF_OK) {
        while (!atomic_load(&io->stopping)) {
            take_commands(io);
            give_events(io);
        }

        /* The owner may still be inside the inner driver's `wake`. */
        while (!atomic_load(&io->released))
            wf_parker_sleep(&io->while_full, WF_FOREVER);
        take_commands(io);
        io->inner->close(io->inner);
    }
    wf_buffer_cache_clear();
    return NULL;
}

/* ---- On the owner's thread ---- */

static void rouse(io_thread *io) {
    wf_parker_wake(&io->while_full);
    if (atomic_load(&io->sleeps) && atomic_exchange(&io->sleeps, false)) io->inner->wake(io->inner);
}

static void publish_commands(io_thread *io) {
    if (atomic_load_explicit(&io->commands_published, memory_order_relaxed) == io->commands_written)
        return;

    atomic_store(&io->commands_published, io->commands_written);
    rouse(io);
}

static bool find_room(io_thread *io) {
    io->commands_limit = atomic_load(&io->commands_taken) + SLOTS;
    return io->commands_written != io->commands_limit;
}

static void wait_for_room(io_thread *io) {
    atomic_store(&io->needs_room, true);
    publish_commands(io);
    while (!find_room(io))
        wf_parker_sleep(&io->for_room, WF_FOREVER);
    atomic_store(&io->needs_room, false);
}

static void submit(wf_driver *driver, const wf_io_command *command) {
    io_thread *io = io_thread_of(driver);

    if (io->commands_written == io->commands_limit && !find_room(io)) wait_for_room(io);
    io->commands[io->commands_written++ % SLOTS] = *command;
}

static void return_spares(io_thread *io) {
    wf_buffer *spares = NULL;

    for (size_t kind = 0; kind < WF_COUNT_OF(spare_capacities); kind++) {
        for (; io->spares_owed[kind] > 0; io->spares_owed[kind]--) {
            wf_buffer *spare = wf_buffer_cache_take(spare_capacities[kind]);
            if (!spare) break;

            spare->next = spares;
            spares = spare;
        }
    }
    if (spares) submit(&io->base, &(wf_io_command){.buffers = spares});
}

static void owe_spare_for(io_thread *io, const wf_buffer *received) {
    bool is_large = received->end - received->data > WF_BUFFER_RECEIVE_CAPACITY;
    if (io->spares_owed[is_large] < MOST_SPARES_OWED) io->spares_owed[is_large]++;
}

static size_t take_events(io_thread *io, wf_io_event *events, size_t capacity) {
    size_t taken = atomic_load_explicit(&io->events_taken, memory_order_relaxed);
    size_t count = least(atomic_load(&io->events_published) - taken, capacity);
    if (count == 0) return 0;

    for (size_t index = 0; index < count; index++) {
        events[index] = io->events[(taken + index) % SLOTS];
        if (events[index].action == WF_IO_RECEIVE && events[index].more)
            owe_spare_for(io, events[index].buffer);
    }

    atomic_store(&io->events_taken, taken + count);
    wf_parker_wake(&io->while_full);
    return count;
}

static size_t wait_for_events(wf_driver *driver, wf_duration timeout, wf_io_event *events,
                              size_t capacity) {
    io_thread *io = io_thread_of(driver);

    /* A few spares are no reason to wake the IO thread: they go with the next command. */
    bool has_commands = io->commands_written != atomic_load(&io->commands_published);
    if (has_commands || io->spares_owed[0] + io->spares_owed[1] >= MOST_SPARES_OWED / 4) {
        return_spares(io);
        publish_commands(io);
    }

    size_t count = take_events(io, events, capacity);
    if (count > 0 || timeout == 0) return count;

    wf_parker_sleep(&io->for_events, timeout);
    return take_events(io, events, capacity);
}

static void wake(wf_driver *driver) {
    wf_parker_wake(&io_thread_of(driver)->for_events);
}

static void close_driver(wf_driver *driver) {
    io_thread *io = io_thread_of(driver);

    atomic_store(&io->commands_published, io->commands_written);
    atomic_store(&io->stopping, true);
    rouse(io);
    atomic_store(&io->released, true);
    wf_parker_wake(&io->while_full);

    pthread_join(io->thread, NULL);
    free(io);
}

static wf_status start(io_thread *io) {
    int error = wf_thread_start(&io->thread, "weft-io", run_io_thread, io);
    if (error != 0) return wf_fail(WF_NO_MEMORY, "no IO thread: %s", strerror(error));

    while (!atomic_load(&io->started))
        wf_parker_sleep(&io->for_room, WF_FOREVER);
    if (io->status == WF_OK) return WF_OK;

    pthread_join(io->thread, NULL);
    return wf_fail(io->status, "%s", io->message);
}

wf_status wf_io_thread_open(const wf_backend *backend, wf_driver **driver) {
    io_thread *io = wf_alloc_shared(sizeof *io);
    if (!io) return wf_fail(WF_NO_MEMORY, "out of memory");

    memset(io, 0, sizeof *io);
    io->backend = backend;
    wf_status status = start(io);
    if (status != WF_OK) {
        free(io);
        return status;
    }

    io->base = (wf_driver){.name = io->inner->name,
                           .system = io->inner->system,
                           .socket_size = io->inner->socket_size,
                           .submit = submit,
                           .wait = wait_for_events,
                           .wake = wake,
                           .close = close_driver};
    *driver = &io->base;
    return WF_OK;
}
