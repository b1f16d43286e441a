/* Transfers on Windows, which cannot tell whether a pipe or a console is ready. The call itself
 * waits, on a thread of the system's pool, and cancelling interrupts it there. */
#include "os/transfer.h"

#include <weft/adapter.h>

#include "os/call_windows.h"

typedef struct blocking_call {
    wf_job_function *job;
    void *context;

    SRWLOCK lock;
    bool is_cancelled;
    HANDLE thread; /* while it is in the job */
} blocking_call;

/* Says whether the call is still wanted. */
static bool set_thread(blocking_call *self, HANDLE thread) {
    AcquireSRWLockExclusive(&self->lock);
    bool is_wanted = !self->is_cancelled;
    self->thread = is_wanted ? thread : NULL;
    ReleaseSRWLockExclusive(&self->lock);
    return is_wanted;
}

static DWORD WINAPI make_call(void *record) {
    blocking_call *self = record;

    HANDLE thread = OpenThread(THREAD_TERMINATE, false, GetCurrentThreadId());
    wf_status status = wf_os_checked(thread != NULL);
    if (status == WF_OK) {
        status = set_thread(self, thread) ? self->job(self->context) : WF_CANCELLED;
        set_thread(self, NULL);
        CloseHandle(thread);
    }

    wf_complete(record, status);
    return 0;
}

static void start(void *record) {
    if (!QueueUserWorkItem(make_call, record, WT_EXECUTELONGFUNCTION))
        wf_complete(record, wf_os_checked(false));
}

/* An interruption misses a thread that is about to enter the system's call, or has just left it. */
static void cancel(void *record) {
    blocking_call *self = record;

    for (bool missed = true; missed; SwitchToThread()) {
        AcquireSRWLockExclusive(&self->lock);
        self->is_cancelled = true;
        missed = self->thread && !CancelSynchronousIo(self->thread);
        ReleaseSRWLockExclusive(&self->lock);
    }
}

wf_op wf_os_transfer(const wf_open_file *file, wf_job_function *job, void *context) {
    static const wf_adapter adapter = {"pipe or console", .start = start, .cancel = cancel};

    if (!file->is_own_pipe && GetFileType(wf_windows_handle(file->descriptor)) == FILE_TYPE_DISK)
        return wf_offload(job, context);

    wf_op op;
    blocking_call *self = wf_adapt(&adapter, sizeof *self, &op);
    if (self) *self = (blocking_call){.job = job, .context = context, .lock = SRWLOCK_INIT};
    return op;
}
