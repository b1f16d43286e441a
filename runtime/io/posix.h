/* What the back ends of POSIX systems share. */
#ifndef WF_IO_POSIX_H
#define WF_IO_POSIX_H

#include <sys/uio.h>

#include "io/attempts.h"
#include "io/native.h"

extern const wf_attempts wf_posix_attempts;

/* A failure has the bare cause as its wf_message(). Linux has this only with libkqueue. */
wf_status wf_kqueue_open(wf_driver **driver);

/* Records that the system call `call` failed with the errno value `error`. */
static inline wf_status wf_fail_call(const char *call, int error) {
    return wf_fail(wf_status_from_errno(error), "%s: %s", call, wf_native_system.describe(error));
}

/* socket() and accept(), for a socket as wf_io_system's `open` describes it, which never waits. The
 * third makes a socket from elsewhere like that. The last makes any descriptor one that never waits
 * and is not inherited. All give -1 and set errno when they fail. */
int wf_posix_socket(int domain, int type);
int wf_posix_accept(int listener);
int wf_posix_prepare_socket(int descriptor);
int wf_posix_set_modes(int descriptor);

/* Describes the first WF_MOST_GATHERED buffers of a chain that are not empty. Gives their count. */
size_t wf_gather(const wf_buffer *buffers, struct iovec *parts);

/* The members of wf_io_system that have these names. */
bool wf_posix_remove_socket_file(const wf_address *address, bool only_if_abandoned);
wf_status wf_posix_inherit(const char *name, wf_descriptor *descriptor);

/* Whether a failed accept concerns only the connection that it would have given. */
bool wf_accept_error_is_transient(int error);

/* The result of a connect that has ended. Where other systems refuse a connection to a Unix socket
 * whose backlog is full, Linux says to try again. */
intptr_t wf_connect_result(intptr_t result);

#endif
