/* systemd's notification socket, and both sides of a hand-over.
 *
 * A successor finds its end of a socket pair as descriptor 3, and the listeners after it. A byte on
 * the pair says that it is ready. WEFT_HANDED_OVER is "PID:COUNT"; it counts only in a child of
 * that process, since the successor's own children inherit the variable too. */
#include "os/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <weft/offload.h>

#include "io/datagram.h"
#include "io/driver.h"
#include "os/call_posix.h"
#include "os/command.h"

#define VARIABLE "WEFT_HANDED_OVER"

enum {
    READY_DESCRIPTOR = WF_STANDARD_STREAMS,
    FIRST_LISTENER,

    /* Copies lie above the numbers that the child's get, so that none is overwritten there. */
    LOWEST_COPY = FIRST_LISTENER + WF_MOST_HANDED_LISTENERS,

    CANCELLATION_CHECK_MILLIS = 50
};

/* ---- systemd ---- */

wf_status wf_os_notify(const char *name, const char *state) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = strlen(name);
    if ((*name != '/' && *name != '@') || size >= sizeof address.sun_path) {
        return wf_fail(WF_INVALID, "it is not the name of a Unix socket");
    }

    memcpy(address.sun_path, name, size);
    if (*name == '@') address.sun_path[0] = '\0';

    wf_descriptor sender;
    wf_status status = wf_native_system.open(WF_FAMILY_UNIX, WF_IO_DATAGRAM, &sender);
    if (status != WF_OK) return status;

    socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size);
    status = wf_os_checked(
        sendto((int)sender, state, strlen(state), 0, (struct sockaddr *)&address, length));
    close((int)sender);
    return status;
}

/* ---- In the old process ---- */

wf_status wf_os_copy_listener(wf_descriptor listener, wf_descriptor *copy) {
    *copy = fcntl((int)listener, F_DUPFD_CLOEXEC, LOWEST_COPY);
    return wf_os_checked(*copy);
}

static wf_status spawn_successor(const char *const *arguments, const wf_descriptor *passed,
                                 size_t count, wf_os_child *child) {
    char variable[64];
    snprintf(variable, sizeof variable, VARIABLE "=%ld:%zu", (long)getpid(), count);

    wf_os_command *command;
    wf_process_options options = {.environment = WF_STRINGS(variable)};
    wf_status status = wf_command_make(arguments, &options, &command);
    if (status != WF_OK) return status;

    command->passed = passed;
    command->passed_count = count + 1;
    status = wf_os_spawn(command, child);
    free(command);
    return status;
}

/* WF_CLOSED if the successor let go of its end without a word. */
static wf_status await_word(int end) {
    struct pollfd watched = {.fd = end, .events = POLLIN};
    while (poll(&watched, 1, CANCELLATION_CHECK_MILLIS) <= 0) {
        if (wf_job_cancelled()) return WF_CANCELLED;
    }

    char word;
    return WF_UNINTERRUPTED(read(end, &word, 1)) == 1 ? WF_OK : WF_CLOSED;
}

static wf_status await_successor(const wf_os_child *child, int end) {
    wf_status status = await_word(end);
    if (status == WF_OK) return WF_OK;

    wf_exit exit = {.code = -1};
    wf_os_terminate(child, true);
    wf_os_reap(child, &exit);

    if (status == WF_CANCELLED) return WF_CANCELLED;
    if (exit.code < 0) return wf_fail(WF_FAILED, "it ended before it was ready");
    return wf_fail(WF_FAILED, "it exited with code %d before it was ready", exit.code);
}

wf_status wf_os_start_successor(const char *const *arguments, const wf_descriptor *listeners,
                                size_t count, int64_t *id) {
    int ends[2];
    wf_status status = wf_os_checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    if (status != WF_OK) return status;

    wf_descriptor passed[1 + WF_MOST_HANDED_LISTENERS];
    memcpy(passed + 1, listeners, count * sizeof *listeners);
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    status = wf_os_copy_listener(ends[1], &passed[0]);
    close(ends[1]);

    wf_os_child child = {0};
    if (status == WF_OK) {
        status = spawn_successor(arguments, passed, count, &child);
        close((int)passed[0]);
    }
    if (status == WF_OK) status = await_successor(&child, ends[0]);

    close(ends[0]);
    *id = child.id;
    return status;
}

/* ---- In the new one ---- */

static struct {
    pthread_mutex_t lock;
    bool is_read, predecessor_waits;
    size_t count;
    bool is_taken[WF_MOST_HANDED_LISTENERS];
} inheritance = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_inheritance(void) {
    pthread_mutex_lock(&inheritance.lock);
    if (inheritance.is_read) return;
    inheritance.is_read = true;

    char *rest;
    const char *text = getenv(VARIABLE);
    if (!text || strtol(text, &rest, 10) != getppid() || *rest != ':') return;

    unsigned long count = strtoul(rest + 1, NULL, 10);
    if (count > WF_MOST_HANDED_LISTENERS) return;

    inheritance.predecessor_waits = true;
    inheritance.count = count;
    for (int number = READY_DESCRIPTOR; number < FIRST_LISTENER + (int)count; number++)
        fcntl(number, F_SETFD, FD_CLOEXEC);
}

static bool is_bound_to(int descriptor, const wf_address *wanted) {
    wf_address bound;
    if (wf_native_system.local_address(descriptor, &bound) != WF_OK) return false;
    if (bound.family != wanted->family) return false;
    if (bound.family == WF_FAMILY_UNIX) return strcmp(bound.path, wanted->path) == 0;

    return memcmp(bound.ip, wanted->ip, wf_ip_size(bound.family)) == 0 &&
           (wanted->port == 0 || bound.port == wanted->port);
}

bool wf_os_take_handed_listener(const wf_address *address, wf_descriptor *listener) {
    lock_inheritance();

    bool found = false;
    for (size_t index = 0; index < inheritance.count && !found; index++) {
        if (inheritance.is_taken[index]) continue;

        *listener = FIRST_LISTENER + (int)index;
        found = inheritance.is_taken[index] = is_bound_to((int)*listener, address);
    }

    pthread_mutex_unlock(&inheritance.lock);
    return found;
}

void wf_os_release_predecessor(void) {
    lock_inheritance();

    for (size_t index = 0; index < inheritance.count; index++) {
        if (!inheritance.is_taken[index]) close(FIRST_LISTENER + (int)index);
    }
    if (inheritance.predecessor_waits) {
        sigset_t previous;
        wf_sigpipe_hold(&previous);
        wf_sigpipe_drop(&previous, write(READY_DESCRIPTOR, "", 1) != 1);
        close(READY_DESCRIPTOR);
    }

    inheritance.count = 0;
    inheritance.predecessor_waits = false;
    pthread_mutex_unlock(&inheritance.lock);
}
