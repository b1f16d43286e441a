/* Stands in for the C library's allocator, and for its system calls that can fail.
 *
 * All of these take integers and pointers only, so one prototype passes any of them on. Left out is
 * what takes effect whatever it reports, as close() does. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include "fault.h"

typedef long any_function(long, long, long, long, long, long, long);

/* When its turn has come, a call sets errno and gives `failure`. It is counted under `label`, or if
 * that is NULL, not at all. */
#define FALLIBLE(kind, name, label, error, failure)                                                \
    STAND_IN any_function fallible_##name __asm__(#name);                                          \
    long fallible_##name(long first, long second, long third, long fourth, long fifth, long sixth, \
                         long seventh) {                                                           \
        static void *_Atomic found;                                                                \
        const char *counted_as = (label);                                                          \
        if (counted_as && fault_is_due(kind, counted_as)) {                                        \
            errno = (error);                                                                       \
            return (failure);                                                                      \
        }                                                                                          \
        any_function *original = (any_function *)fault_original(&found, #name);                    \
        return original(first, second, third, fourth, fifth, sixth, seventh);                      \
    }

#define ALLOCATOR(name) FALLIBLE(FAULT_MALLOC, name, #name, ENOMEM, 0)
#define SYSTEM_CALL(name, error) FALLIBLE(FAULT_SYSTEM_CALL, name, #name, error, -1)

/* Of those that have no function of their own. */
static const char *name_of(long number) {
    if (number == SYS_openat2) return "openat2";
    return number == SYS_epoll_pwait2 ? "epoll_pwait2" : NULL;
}

ALLOCATOR(malloc)
ALLOCATOR(calloc)
FALLIBLE(FAULT_MALLOC, realloc, second ? "realloc" : NULL, ENOMEM, 0)

SYSTEM_CALL(socket, EMFILE)
SYSTEM_CALL(accept4, EMFILE)
SYSTEM_CALL(connect, EADDRNOTAVAIL)
SYSTEM_CALL(getsockname, ENOBUFS)
SYSTEM_CALL(getpeername, ENOBUFS)
SYSTEM_CALL(getsockopt, ENOBUFS)
SYSTEM_CALL(setsockopt, ENOBUFS)
SYSTEM_CALL(recv, ENOMEM)
SYSTEM_CALL(recvfrom, ENOMEM)
SYSTEM_CALL(send, ENOBUFS)
SYSTEM_CALL(sendto, ENOBUFS)
SYSTEM_CALL(sendmsg, ENOBUFS)
SYSTEM_CALL(sendfile, EIO)
SYSTEM_CALL(shutdown, ENOBUFS)
SYSTEM_CALL(ioctl, EIO)
SYSTEM_CALL(fcntl, EMFILE)

SYSTEM_CALL(open, EMFILE)
SYSTEM_CALL(openat, EMFILE)
SYSTEM_CALL(readlinkat, EIO)
SYSTEM_CALL(stat, EIO)
SYSTEM_CALL(fstat, EIO)
SYSTEM_CALL(fstatat, EIO)
SYSTEM_CALL(fstatfs, EIO)
SYSTEM_CALL(read, EIO)
SYSTEM_CALL(pread, EIO)
SYSTEM_CALL(preadv2, EIO)
FALLIBLE(FAULT_SYSTEM_CALL, fopen, "fopen", EMFILE, 0)

SYSTEM_CALL(mmap, ENOMEM)
SYSTEM_CALL(madvise, ENOMEM)
SYSTEM_CALL(getentropy, ENOSYS)
FALLIBLE(FAULT_SYSTEM_CALL, pthread_create, "pthread_create", EAGAIN, EAGAIN)

SYSTEM_CALL(poll, ENOMEM)
SYSTEM_CALL(epoll_wait, EINTR)
FALLIBLE(FAULT_SYSTEM_CALL, syscall, name_of(first), first == SYS_openat2 ? EMFILE : EINTR, -1)
FALLIBLE(FAULT_SYSTEM_CALL, epoll_ctl, (int)second == EPOLL_CTL_DEL ? NULL : "epoll_ctl", ENOMEM,
         -1)

/* AddressSanitizer calls this as each thread starts, and cannot bear its failure. */
STAND_IN int spared_getattr(long thread, void *attributes) __asm__("pthread_getattr_np");
int spared_getattr(long thread, void *attributes) {
    static void *_Atomic found;
    __typeof__(spared_getattr) *original = fault_original(&found, "pthread_getattr_np");

    fault_spare_thread(true);
    int result = original(thread, attributes);
    fault_spare_thread(false);
    return result;
}
