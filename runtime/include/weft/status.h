/* Errors: a status code, and a message that travels with it from callee to caller. */
#ifndef WF_STATUS_H
#define WF_STATUS_H

#include <weft/base.h>

WF_PUBLIC_BEGIN

/* Room for the longest message, with its zero. */
#define WF_MESSAGE_SIZE 1024

/* Each failure's name, its code, and the words that wf_status_text() gives for it. */
#define WF_ERRORS(X)                                    \
    X(WF_FAILED, -1, "failed")                          \
    X(WF_CANCELLED, -2, "cancelled")                    \
    X(WF_TIMED_OUT, -3, "timed out")                    \
    X(WF_CLOSED, -4, "closed")                          \
    X(WF_BUSY, -5, "busy")                              \
    X(WF_WOULD_BLOCK, -6, "not ready")                  \
    X(WF_NO_MEMORY, -7, "out of memory")                \
    X(WF_NO_DESCRIPTORS, -8, "out of file descriptors") \
    X(WF_INVALID, -9, "invalid argument")               \
    X(WF_BAD_SETTING, -10, "bad setting")               \
    X(WF_TOO_LARGE, -11, "too large")                   \
    X(WF_NOT_FOUND, -12, "not found")                   \
    X(WF_EXISTS, -13, "already exists")                 \
    X(WF_DENIED, -14, "permission denied")              \
    X(WF_UNSUPPORTED, -15, "not supported")             \
    X(WF_ADDRESS_IN_USE, -16, "address in use")         \
    X(WF_REFUSED, -17, "connection refused")            \
    X(WF_RESET, -18, "connection reset")                \
    X(WF_UNREACHABLE, -19, "unreachable")               \
    X(WF_TRUNCATED, -20, "ended too early")             \
    X(WF_PROTOCOL, -21, "protocol error")               \
    X(WF_UNTRUSTED, -22, "peer not trusted")            \
    X(WF_LAGGED, -23, "fell behind")

/* Makes an entry of WF_ERRORS into a constant. */
#define WF_ERROR_CONSTANT(name, code, text) name = (code),

/* WF_OK, or a failure, which is negative. */
typedef enum wf_status {
    WF_OK = 0,

    /* Not an outcome: what a primitive answers while it has to wait (see primitive.h). */
    WF_PENDING = 32767,

    /* A program's own codes run from here down to -32768. */
    WF_FIRST_USER_ERROR = -1000,

    WF_ERRORS(WF_ERROR_CONSTANT)
} wf_status;

/* Records a message for `status` in the running task (outside a run: in the thread), and returns
 * `status`. Name the operation, its subject and the cause: "listen on %s: address in use". The
 * arguments may include the current wf_message(). Messages are cut at 1,023 bytes. */
wf_status wf_fail(wf_status status, const char *format, ...) WF_PRINTF(2);

/* The message of the latest failure that this task made or awaited, if that failure was `status`;
 * otherwise wf_status_text(). Valid until the task's next failure or wait. */
const char *wf_message(wf_status status);

/* A few fixed words for a code, such as "timed out". */
const char *wf_status_text(wf_status status);

/* The nearest status to an errno value. */
wf_status wf_status_from_errno(int error);

/* Reports a bug: prints the message and this worker's task tree, and exits with 101. */
_Noreturn void wf_panic(const char *format, ...) WF_PRINTF(1);

WF_PUBLIC_END

#endif
