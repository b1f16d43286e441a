/* The io_uring driver. A wait turns the queued commands into requests, enters the kernel once, and
 * turns completions into events.
 *
 * Kernels before 6.1 get no multishot accept or receive. There either is a single-shot poll
 * followed by the plain system call, which likewise ties no buffer to an idle socket. */
#include "io/uring/driver.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include <weft/memory.h>

/* Rings count against RLIMIT_MEMLOCK on some kernels, so smaller ones are tried too. */
enum {
    MOST_ENTRIES = 256,
    FEWEST_ENTRIES = 16
};

static wf_uring *uring_of(wf_driver *driver) {
    return WF_CONTAINER_OF(driver, wf_uring, base);
}

static size_t wait_for_events(wf_driver *base, wf_duration timeout, wf_io_event *events,
                              size_t capacity) {
    wf_uring *driver = uring_of(base);
    wf_batch batch = {events, events + capacity};

    wf_supply_refill(&driver->supplies[WF_GROUP_USUAL]);
    wf_supply_refill(&driver->supplies[WF_GROUP_BULK]);
    wf_uring_make_requests(driver, &batch);

    bool has_work = batch.next != events || driver->queue.length > 0 || !driver->bell_is_watched;
    wf_ring_enter(&driver->ring, has_work ? 0 : timeout);

    wf_uring_reap(driver, &batch);
    return (size_t)(batch.next - events);
}

static void submit(wf_driver *base, const wf_io_command *command) {
    /* The ring would give a shutdown to one of the kernel's own threads, which costs more. */
    if (command->action == WF_IO_HALF_CLOSE)
        wf_posix_attempts.half_close(command->socket->descriptor);
    else
        wf_lanes_submit(&uring_of(base)->queue, command);
}

static void wake(wf_driver *base) {
    wf_eventfd_ring(uring_of(base)->bell);
}

static void close_rings(wf_uring *driver) {
    wf_landing_close(&driver->landing, &driver->ring);
    wf_supply_close(&driver->supplies[WF_GROUP_USUAL], &driver->ring);
    wf_supply_close(&driver->supplies[WF_GROUP_BULK], &driver->ring);
    wf_ring_close(&driver->ring);
}

static void close_driver(wf_driver *base) {
    wf_uring *driver = uring_of(base);

    close_rings(driver);
    close(driver->bell);
    free(driver);
}

static wf_status open_rings(wf_uring *driver, unsigned entries, bool modern) {
    wf_status status = wf_ring_open(&driver->ring, entries, modern);
    if (status != WF_OK || !driver->ring.modern) return status;

    /* Older kernels let go of an entry late, which would delay the end of its connection. */
    driver->files.may_open = driver->ring.limits_receives;

    for (unsigned group = 0; group < WF_COUNT_OF(driver->supplies) && status == WF_OK; group++)
        status = wf_supply_open(&driver->supplies[group], &driver->ring, group);
    if (status != WF_OK) close_rings(driver);
    return status;
}

static wf_status open_largest_rings(wf_uring *driver, bool modern) {
    wf_status status = WF_NO_MEMORY;
    for (unsigned entries = MOST_ENTRIES; entries >= FEWEST_ENTRIES; entries /= 4) {
        status = open_rings(driver, entries, modern);
        if (status != WF_NO_MEMORY) return status;
    }

    struct rlimit locked;
    if (getrlimit(RLIMIT_MEMLOCK, &locked) != 0 || locked.rlim_cur == RLIM_INFINITY) return status;
    return wf_fail(status,
                   "%s (the memlock limit, ulimit -l, is %ju KiB for all of this user's rings)",
                   wf_message(status), (uintmax_t)locked.rlim_cur / 1024);
}

static wf_status open_driver(bool modern, wf_driver **opened) {
    wf_uring *driver = wf_alloc_shared(sizeof *driver);
    if (!driver) return wf_fail(WF_NO_MEMORY, "out of memory");

    /* The ring sets itself up, and leaves the pages of its arguments untouched until needed. */
    memset(driver, 0, offsetof(wf_uring, ring));
    driver->base = (wf_driver){.name = "uring",
                               .system = &wf_native_system,
                               .socket_size = sizeof(wf_uring_socket) - sizeof(wf_io_socket),
                               .submit = submit,
                               .wait = wait_for_events,
                               .wake = wake,
                               .close = close_driver};

    driver->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    wf_status status =
        driver->bell < 0 ? wf_fail_call("eventfd", errno) : open_largest_rings(driver, modern);
    if (status != WF_OK) {
        if (driver->bell >= 0) close(driver->bell);
        free(driver);
        return status;
    }

    *opened = &driver->base;
    return WF_OK;
}

wf_status wf_uring_open(wf_driver **driver) {
    return open_driver(true, driver);
}

wf_status wf_uring_open_single_shot(wf_driver **driver) {
    return open_driver(false, driver);
}
