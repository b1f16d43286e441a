/* Raises the limit on descriptors, and keeps connections out of the reserve at its top. */
#include "io/descriptor_limit.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* A container's hard limit can be a billion, and some child processes loop up to theirs. */
    MOST_DESCRIPTORS = 1 << 20,

    MOST_RESERVED = 1024,

    /* A ring accepts a whole backlog before it can be stopped. This is Linux's usual longest. */
    LARGEST_BURST = 4096
};

static _Atomic int first_scarce = INT_MAX;
static atomic_bool are_scarce;

/* The usual soft limit of 1,024 is there for select(), and would cap a server at as many
 * clients. */
static void raise_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= MOST_DESCRIPTORS) return;

    /* macOS calls the hard limit infinite, and yet refuses more than its kernel allows. */
    rlim_t present = limit.rlim_cur;
    limit.rlim_cur = limit.rlim_max < MOST_DESCRIPTORS ? limit.rlim_max : MOST_DESCRIPTORS;
    while (limit.rlim_cur > present && setrlimit(RLIMIT_NOFILE, &limit) != 0)
        limit.rlim_cur /= 2;
}

/* It asks each time, since an operator may raise the limit of a server that has run into it. */
static int first_reserved(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur > INT_MAX) return INT_MAX;

    int count = (int)limit.rlim_cur;
    return count - (count / 8 < MOST_RESERVED ? count / 8 : MOST_RESERVED);
}

void wf_descriptors_expect_connections(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, raise_limit);

    first_scarce = first_reserved() - LARGEST_BURST;
    if (first_scarce <= 0) are_scarce = true;
}

void wf_descriptors_note_accepted(int connection) {
    if (connection >= first_scarce) are_scarce = true;
}

bool wf_descriptors_are_scarce(void) {
    return are_scarce;
}

bool wf_descriptors_only_reserve_is_left(int listener) {
    if (!are_scarce) return false;

    /* If there is none at all, the accept will say so. */
    int lowest_free = fcntl(listener, F_DUPFD_CLOEXEC, 0);
    if (lowest_free < 0) return false;

    close(lowest_free);
    return lowest_free >= first_reserved();
}
