/* The back end of Windows. */
#include "io/backends.h"
#include "io/winsock_windows.h"

const wf_backend wf_backends[] = {{"iocp", wf_iocp_open}, {0}};
