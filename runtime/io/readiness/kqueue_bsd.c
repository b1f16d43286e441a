/* The readiness driver's poller on macOS and FreeBSD, and on Linux over libkqueue.
 *
 * A descriptor's read filter is edge-triggered and stays. A write filter like it would fire at each
 * acknowledgement from the peer, so one is added only while a command waits for room. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#include <sys/event.h>

#include <weft/memory.h>

#include "io/posix.h"
#include "io/readiness/poller.h"

/* macOS refuses a timeout of more than some years, and a wait may return early. */
#define LONGEST_WAIT WF_SECONDS(24 * 60 * 60)

typedef struct kqueue_poller {
    wf_poller base;
    int queue;

    /* A pipe, since a signal handler may ring it, and libkqueue locks to trigger a user event. */
    int bell[2];
    struct kevent events[WF_MOST_NOTICES];
} kqueue_poller;

static kqueue_poller *kqueue_of(wf_poller *poller) {
    return WF_CONTAINER_OF(poller, kqueue_poller, base);
}

static intptr_t change(kqueue_poller *poller, int descriptor, short filter, unsigned short flags,
                       void *subject) {
    struct kevent event;
    EV_SET(&event, descriptor, filter, flags, 0, 0, subject);
    return kevent(poller->queue, &event, 1, NULL, 0, NULL) < 0 ? -errno : 0;
}

/* Filters go by number, which the owner of a foreign descriptor may reuse, so it gets a copy. */
static intptr_t watch(wf_poller *base, wf_descriptor descriptor, bool foreign, void *subject) {
    int watched = foreign ? fcntl((int)descriptor, F_DUPFD_CLOEXEC, 0) : (int)descriptor;
    if (foreign && watched < 0) return -errno;

    intptr_t result = change(kqueue_of(base), watched, EVFILT_READ, EV_ADD | EV_CLEAR, subject);
    if (result < 0 && foreign) close(watched);
    return result < 0 ? result : watched;
}

static intptr_t await_room(wf_poller *base, int watched, void *subject) {
    return change(kqueue_of(base), watched, EVFILT_WRITE, EV_ADD | EV_CLEAR | EV_ONESHOT, subject);
}

/* The write filter is mostly absent. It comes last, since a failure ends the list. */
static void unwatch(wf_poller *base, int watched, bool foreign) {
    struct kevent events[2];
    EV_SET(&events[0], watched, EVFILT_READ, EV_DELETE, 0, 0, NULL);
    EV_SET(&events[1], watched, EVFILT_WRITE, EV_DELETE, 0, 0, NULL);

    (void)kevent(kqueue_of(base)->queue, events, 2, NULL, 0, NULL);
    if (foreign) close(watched);
}

/* Nothing announces urgent data, at which a read stops short, so a short read proves nothing. */
static wf_notice notice_of(const struct kevent *event) {
    return (wf_notice){
        .subject = event->udata,
        .flags = event->filter == EVFILT_READ ? WF_NOTICE_INBOUND | WF_NOTICE_READ_ON
                                              : WF_NOTICE_OUTBOUND,
        .error = event->flags & EV_EOF ? (int)event->fflags : 0,
    };
}

static void silence_bell(kqueue_poller *poller) {
    char rings[256];
    while (read(poller->bell[0], rings, sizeof rings) == sizeof rings)
        continue;
}

static size_t wait_for_notices(wf_poller *base, wf_duration timeout, wf_notice *notices) {
    kqueue_poller *poller = kqueue_of(base);

    wf_duration span = timeout < 0 ? 0 : timeout < LONGEST_WAIT ? timeout : LONGEST_WAIT;
    struct timespec limit = {span / WF_SECONDS(1), span % WF_SECONDS(1)};
    int ready = kevent(poller->queue, NULL, 0, poller->events, WF_MOST_NOTICES,
                       timeout == WF_FOREVER ? NULL : &limit);
    if (ready < 0 && errno != EINTR) wf_panic("kevent: %s", base->system->describe(errno));

    size_t count = 0;
    for (int index = 0; index < ready; index++) {
        if (poller->events[index].udata)
            notices[count++] = notice_of(&poller->events[index]);
        else
            silence_bell(poller);
    }
    return count;
}

/* If the pipe is full, the bell is ringing already. */
static void wake(wf_poller *base) {
    int interrupted_error = errno;
    (void)!write(kqueue_of(base)->bell[1], "", 1);
    errno = interrupted_error;
}

static void close_poller(wf_poller *base) {
    kqueue_poller *poller = kqueue_of(base);

    if (poller->bell[0] >= 0) unwatch(base, poller->bell[0], true);
    if (poller->bell[1] >= 0) close(poller->bell[1]);
    if (poller->queue >= 0) close(poller->queue);
    free(poller);
}

static wf_status open_descriptors(kqueue_poller *poller) {
    poller->queue = kqueue();
    if (poller->queue < 0) return wf_fail_call("kqueue", errno);
    if (pipe(poller->bell) != 0) return wf_fail_call("pipe", errno);

    if (fcntl(poller->queue, F_SETFD, FD_CLOEXEC) != 0 ||
        wf_posix_set_modes(poller->bell[0]) != 0 || wf_posix_set_modes(poller->bell[1]) != 0)
        return wf_fail_call("fcntl", errno);

    intptr_t result = change(poller, poller->bell[0], EVFILT_READ, EV_ADD, NULL);
    return result < 0 ? wf_fail_call("kevent", (int)-result) : WF_OK;
}

wf_status wf_kqueue_open(wf_driver **driver) {
    kqueue_poller *poller = wf_alloc_shared(sizeof *poller);
    if (!poller) return wf_fail(WF_NO_MEMORY, "out of memory");

    *poller = (kqueue_poller){
        .base = {.name = "kqueue",
                 .system = &wf_native_system,
                 .attempts = &wf_posix_attempts,
                 .watch = watch,
                 .await_room = await_room,
                 .unwatch = unwatch,
                 .wait = wait_for_notices,
                 .wake = wake,
                 .close = close_poller},
        .bell = {-1, -1},
    };

    wf_status status = open_descriptors(poller);
    if (status == WF_OK) return wf_readiness_open(&poller->base, driver);

    close_poller(&poller->base);
    return status;
}
