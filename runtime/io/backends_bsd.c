/* The back end of macOS and FreeBSD. */
#include "io/backends.h"
#include "io/posix.h"

const wf_backend wf_backends[] = {{"kqueue", wf_kqueue_open}, {0}};
