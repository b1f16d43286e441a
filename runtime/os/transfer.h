/* Where one read or write of a file stream runs. */
#ifndef WF_OS_TRANSFER_H
#define WF_OS_TRANSFER_H

#include <weft/offload.h>

#include "os/open_file.h"

/* Runs a job that calls wf_os_read() or wf_os_write() on `file`, in such a way that waiting for the
 * other end of a pipe or a terminal holds up neither the worker nor the blocking pool. */
WF_MUST_USE wf_op wf_os_transfer(const wf_open_file *file, wf_job_function *job, void *context);

#endif
