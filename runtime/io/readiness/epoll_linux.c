/* The readiness driver's poller on Linux. */
#include <fcntl.h>
#include <limits.h>
#include <linux/time_types.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <weft/memory.h>

#include "io/linux.h"
#include "io/readiness/poller.h"

typedef struct epoll_poller {
    wf_poller base;
    int epoll;
    int bell;
    bool counts_milliseconds; /* epoll_pwait2 needs Linux 5.11, and a sandbox may refuse it */
    struct epoll_event events[WF_MOST_NOTICES];
} epoll_poller;

static epoll_poller *epoll_of(wf_poller *poller) {
    return WF_CONTAINER_OF(poller, epoll_poller, base);
}

/* A watch can be removed only through an open descriptor, so a foreign one is watched by a copy. */
static intptr_t watch(wf_poller *base, wf_descriptor descriptor, bool foreign, void *subject) {
    int watched = foreign ? fcntl((int)descriptor, F_DUPFD_CLOEXEC, 0) : (int)descriptor;
    if (foreign && watched < 0) return -errno;

    struct epoll_event interest = {EPOLLIN | EPOLLOUT | EPOLLPRI | EPOLLRDHUP | EPOLLET, {subject}};
    if (epoll_ctl(epoll_of(base)->epoll, EPOLL_CTL_ADD, watched, &interest) == 0) return watched;

    int error = errno;
    if (foreign) close(watched);
    return -error;
}

static void unwatch(wf_poller *base, int watched, bool foreign) {
    (void)epoll_ctl(epoll_of(base)->epoll, EPOLL_CTL_DEL, watched, NULL);
    if (foreign) close(watched);
}

static int rounded_up_to_milliseconds(wf_duration timeout) {
    if (timeout == WF_FOREVER) return -1;
    if (timeout >= WF_MILLIS(INT_MAX)) return INT_MAX;
    return timeout > 0 ? (int)((timeout + WF_MILLIS(1) - 1) / WF_MILLIS(1)) : 0;
}

static int wait_in_kernel(epoll_poller *poller, wf_duration timeout) {
    if (timeout > 0 && timeout != WF_FOREVER && !poller->counts_milliseconds) {
        struct __kernel_timespec limit = {timeout / WF_SECONDS(1), timeout % WF_SECONDS(1)};
        long count = syscall(SYS_epoll_pwait2, poller->epoll, poller->events, WF_MOST_NOTICES,
                             &limit, NULL, (size_t)0);
        if (count >= 0 || errno == EINTR) return (int)count;

        poller->counts_milliseconds = true;
    }
    return epoll_wait(poller->epoll, poller->events, WF_MOST_NOTICES,
                      rounded_up_to_milliseconds(timeout));
}

/* A read also stops short at urgent data, which EPOLLPRI announces. */
static unsigned flags_of(uint32_t events) {
    unsigned flags = 0;
    if (events & EPOLLIN) flags |= WF_NOTICE_INBOUND;
    if (events & (EPOLLOUT | EPOLLERR | EPOLLHUP)) flags |= WF_NOTICE_OUTBOUND;
    if (events & (EPOLLRDHUP | EPOLLPRI | EPOLLERR | EPOLLHUP))
        flags |= WF_NOTICE_INBOUND | WF_NOTICE_READ_ON;
    return flags;
}

static size_t wait_for_notices(wf_poller *base, wf_duration timeout, wf_notice *notices) {
    epoll_poller *poller = epoll_of(base);

    int ready = wait_in_kernel(poller, timeout);
    if (ready < 0 && errno != EINTR) wf_panic("epoll_wait: %s", base->system->describe(errno));

    size_t count = 0;
    for (int index = 0; index < ready; index++) {
        void *subject = poller->events[index].data.ptr;
        if (subject)
            notices[count++] =
                (wf_notice){.subject = subject, .flags = flags_of(poller->events[index].events)};
    }
    return count;
}

static void wake(wf_poller *base) {
    wf_eventfd_ring(epoll_of(base)->bell);
}

static void close_poller(wf_poller *base) {
    epoll_poller *poller = epoll_of(base);

    if (poller->bell >= 0) close(poller->bell);
    if (poller->epoll >= 0) close(poller->epoll);
    free(poller);
}

static wf_status open_descriptors(epoll_poller *poller) {
    poller->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (poller->epoll < 0) return wf_fail_call("epoll_create1", errno);

    poller->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (poller->bell < 0) return wf_fail_call("eventfd", errno);

    struct epoll_event interest = {EPOLLIN | EPOLLET, {NULL}};
    if (epoll_ctl(poller->epoll, EPOLL_CTL_ADD, poller->bell, &interest) != 0)
        return wf_fail_call("epoll_ctl", errno);
    return WF_OK;
}

wf_status wf_epoll_open(wf_driver **driver) {
    epoll_poller *poller = wf_alloc_shared(sizeof *poller);
    if (!poller) return wf_fail(WF_NO_MEMORY, "out of memory");

    *poller = (epoll_poller){
        .base = {.name = "epoll",
                 .system = &wf_native_system,
                 .attempts = &wf_posix_attempts,
                 .watch = watch,
                 .unwatch = unwatch,
                 .wait = wait_for_notices,
                 .wake = wake,
                 .close = close_poller},
        .bell = -1,
    };

    wf_status status = open_descriptors(poller);
    if (status == WF_OK) return wf_readiness_open(&poller->base, driver);

    close_poller(&poller->base);
    return status;
}
