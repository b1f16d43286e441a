/* Operations that the runtime itself runs on the blocking pool, such as those of files. */
#ifndef WF_SYNC_JOB_H
#define WF_SYNC_JOB_H

#include <weft/adapter.h>

#include "sync/thread_pool.h"

/* Put one first in the record of an adapter whose `start` and `cancel` are the two below. */
typedef struct wf_job {
    wf_work work;
    wf_thread_pool *pool;
    wf_job_function *function; /* is given the record */
} wf_job;

void wf_job_start(void *record);
void wf_job_cancel(void *record);

/* wf_adapt(), for an operation that runs function(record) on the blocking pool. */
void *wf_job_make(const wf_adapter *adapter, wf_job_function *function, size_t size, wf_op *op);

/* This run's blocking pool. When the run ends, it finishes its work before its threads are joined.
 */
wf_thread_pool *wf_blocking_pool(void);

#endif
