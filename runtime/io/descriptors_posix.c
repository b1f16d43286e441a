/* Makes sockets that never wait, are not inherited by child processes, and raise no SIGPIPE.
 *
 * macOS cannot ask for any of that as a socket is made. The moment in which it could be inherited
 * does not matter to Weft's own child processes, which there get only the standard streams. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/posix.h"

int wf_posix_set_modes(int descriptor) {
    int flags = fcntl(descriptor, F_GETFL);
    if (flags < 0 || fcntl(descriptor, F_SETFL, flags | O_NONBLOCK) != 0) return -1;
    return fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

int wf_posix_prepare_socket(int descriptor) {
#ifdef SO_NOSIGPIPE
    /* sendfile() has no MSG_NOSIGNAL, and on macOS a thread's mask cannot hold the signal. */
    if (wf_native_set_integer(descriptor, SOL_SOCKET, SO_NOSIGPIPE, 1) != 0) return -1;
#endif
    return wf_posix_set_modes(descriptor);
}

#ifndef __APPLE__

int wf_posix_socket(int domain, int type) {
    return socket(domain, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int wf_posix_accept(int listener) {
    return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

#else

/* Closes the socket if it cannot be prepared. */
static int prepared(int descriptor) {
    if (descriptor < 0 || wf_posix_prepare_socket(descriptor) == 0) return descriptor;

    /* macOS refuses every option of a connection that its peer has reset. That concerns only this
     * connection, and must not look like a failure of the listener. */
    int error = errno == EINVAL ? ECONNABORTED : errno;
    close(descriptor);
    errno = error;
    return -1;
}

int wf_posix_socket(int domain, int type) {
    return prepared(socket(domain, type, 0));
}

int wf_posix_accept(int listener) {
    return prepared(accept(listener, NULL, NULL));
}

#endif
