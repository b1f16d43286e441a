/* Statuses and their messages. */
#include "task/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include <weft/memory.h>

struct wf_failure {
    wf_status status;
    char text[];
};

/* For code that runs outside any task: set-up in main(), or a blocking job. */
static _Thread_local struct {
    wf_status status;
    char text[WF_MESSAGE_SIZE];
} thread_failure;

const char *wf_status_text(wf_status status) {
#define TEXT_OF(name, code, text) [-(code)] = (text),
    static const char *const texts[] = {"success", WF_ERRORS(TEXT_OF)};

    if (status <= 0 && (size_t)-status < WF_COUNT_OF(texts)) return texts[-status];
    return status == WF_PENDING ? "pending" : texts[-WF_FAILED];
}

wf_status wf_status_from_errno(int error) {
    static const struct {
        int error;
        wf_status status;
    } statuses[] = {
        {0, WF_OK},
        {ECANCELED, WF_CANCELLED},
        {ETIMEDOUT, WF_TIMED_OUT},
        {EBADF, WF_CLOSED},
        {EBUSY, WF_BUSY},
        {EAGAIN, WF_WOULD_BLOCK},
        {ENOMEM, WF_NO_MEMORY},
        {ENOBUFS, WF_NO_MEMORY},
        {EMFILE, WF_NO_DESCRIPTORS},
        {ENFILE, WF_NO_DESCRIPTORS},
        {EINVAL, WF_INVALID},
        {EISDIR, WF_INVALID},
        {EMSGSIZE, WF_TOO_LARGE},
        {ENAMETOOLONG, WF_TOO_LARGE},
        {EFBIG, WF_TOO_LARGE},
        {E2BIG, WF_TOO_LARGE},
        {ENOENT, WF_NOT_FOUND},
        {ENOTDIR, WF_NOT_FOUND},
        {EADDRNOTAVAIL, WF_NOT_FOUND},
        {EEXIST, WF_EXISTS},
        {ENOTEMPTY, WF_EXISTS},
        {EACCES, WF_DENIED},
        {EPERM, WF_DENIED},
        {EROFS, WF_DENIED},
        {ENOSYS, WF_UNSUPPORTED},
        {EOPNOTSUPP, WF_UNSUPPORTED},
        {EAFNOSUPPORT, WF_UNSUPPORTED},
        {EPROTONOSUPPORT, WF_UNSUPPORTED},
        {ENOPROTOOPT, WF_UNSUPPORTED},
        {EADDRINUSE, WF_ADDRESS_IN_USE},
        {ECONNREFUSED, WF_REFUSED},
        {ECONNRESET, WF_RESET},
        {ECONNABORTED, WF_RESET},
        {ENOTCONN, WF_RESET},
        {EPIPE, WF_RESET},
        {EHOSTUNREACH, WF_UNREACHABLE},
        {ENETUNREACH, WF_UNREACHABLE},
        {ENETDOWN, WF_UNREACHABLE},
        {EPROTO, WF_PROTOCOL},
    };

    for (size_t index = 0; index < WF_COUNT_OF(statuses); index++) {
        if (statuses[index].error == error) return statuses[index].status;
    }
    return WF_FAILED;
}

void wf_failure_free(wf_failure *failure) {
    if (failure) wf_free(failure, sizeof *failure + strlen(failure->text) + 1);
}

wf_failure *wf_failure_take(wf_task_node *task) {
    if (!task->extra) return NULL;

    wf_failure *failure = task->extra->failure;
    task->extra->failure = NULL;
    return failure;
}

void wf_failure_put(wf_task_node *task, wf_failure *failure) {
    /* Trouble during a failed task's cleanup must not hide why it failed. */
    bool has_failed = task->status != WF_OK && task->node.owner;

    if (has_failed || (!task->extra && (!failure || !wf_task_extend(task)))) {
        wf_failure_free(failure);
        return;
    }

    wf_failure_free(task->extra->failure);
    task->extra->failure = failure;
}

const char *wf_failure_text(const wf_failure *failure, wf_status status) {
    return failure && failure->status == status ? failure->text : wf_status_text(status);
}

static wf_task_node *running_task(void) {
    const wf_worker *worker = wf_this_worker;
    return worker ? worker->task : NULL;
}

wf_status wf_fail(wf_status status, const char *format, ...) {
    char text[WF_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    size_t size = strlen(text) + 1;
    wf_task_node *task = running_task();
    if (!task) {
        thread_failure.status = status;
        memcpy(thread_failure.text, text, size);
        return status;
    }

    wf_failure *failure = wf_alloc(sizeof *failure + size);
    if (failure) {
        failure->status = status;
        memcpy(failure->text, text, size);
    }
    wf_failure_put(task, failure);
    return status;
}

const char *wf_message(wf_status status) {
    const wf_task_node *task = running_task();
    if (task) return wf_failure_text(task->extra ? task->extra->failure : NULL, status);

    return status != WF_OK && thread_failure.status == status ? thread_failure.text
                                                              : wf_status_text(status);
}
