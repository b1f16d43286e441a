/* Stands in for the C library's allocator, and for its system calls that can fail.
 *
 * All of these take integers and pointers only, so one prototype passes any of them on. Left out is
 * what takes effect whatever it reports, as close() does. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include "fault.h"

typedef long any_function(long, long, long, long, long, long, long);

/* If `applies` and its turn has come, the call sets errno and gives `failure`. */
#define FALLIBLE(kind, name, applies, error, failure)                                              \
    STAND_IN any_function fallible_##name __asm__(#name);                                          \
    long fallible_##name(long first, long second, long third, long fourth, long fifth, long sixth, \
                         long seventh) {                                                           \
        static void *_Atomic found;                                                                \
        if ((applies) && fault_is_due(kind, #name)) {                                              \
            errno = (error);                                                                       \
            return (failure);                                                                      \
        }                                                                                          \
        any_function *original = (any_function *)fault_original(&found, #name);                    \
        return original(first, second, third, fourth, fifth, sixth, seventh);                      \
    }

#define ALLOCATOR(name) FALLIBLE(FAULT_MALLOC, name, true, ENOMEM, 0)
#define SYSTEM_CALL(name, error) FALLIBLE(FAULT_SYSTEM_CALL, name, true, error, -1)

ALLOCATOR(malloc)
ALLOCATOR(calloc)
FALLIBLE(FAULT_MALLOC, realloc, second != 0, ENOMEM, 0)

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
FALLIBLE(FAULT_SYSTEM_CALL, fopen, true, EMFILE, 0)

SYSTEM_CALL(mmap, ENOMEM)
SYSTEM_CALL(madvise, ENOMEM)
SYSTEM_CALL(getentropy, ENOSYS)
FALLIBLE(FAULT_SYSTEM_CALL, pthread_create, true, EAGAIN, EAGAIN)

SYSTEM_CALL(poll, ENOMEM)
SYSTEM_CALL(epoll_wait, EINTR)
FALLIBLE(FAULT_SYSTEM_CALL, syscall, first == SYS_epoll_pwait2 || first == SYS_openat2,
         first == SYS_openat2 ? EMFILE : EINTR, -1)
FALLIBLE(FAULT_SYSTEM_CALL, epoll_ctl, (int)second != EPOLL_CTL_DEL, ENOMEM, -1)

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
