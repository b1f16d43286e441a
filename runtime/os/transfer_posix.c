/* Transfers on POSIX systems, where only a disk can make one wait. */
#include "os/transfer.h"

wf_op wf_os_transfer(const wf_open_file *file, wf_job_function *job, void *context) {
    return file->is_own_pipe ? wf_always(job(context)) : wf_offload(job, context);
}
