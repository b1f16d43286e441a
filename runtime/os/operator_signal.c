/* A task that answers an operator's signal. */
#include "os/operator_signal.h"

#include <weft/log.h>
#include <weft/signal.h>

WF_TASK(answer_operator, {
    wf_signal watch;
    const char *purpose;
    wf_op (*answer)(const void *context);
    const void *context;
    wf_status status;
}) {
    for (;;) {
        WF_TRY(wf_signal_arrived(self->watch));
        WF_AWAIT(self->status, self->answer(self->context));
        if (self->status != WF_OK) {
            wf_log(WF_LOG_ERROR, "%s: %s", self->purpose, wf_message(self->status));
        }
    }
}
WF_END;

#ifdef SIGUSR1
static const int numbers[] = {SIGUSR1, SIGUSR2};
#else
static const int numbers[] = {0, 0};
#endif

wf_status wf_on_operator_signal(int which, const char *purpose,
                                wf_op (*answer)(const void *context), const void *context) {
    if (numbers[which - 1] == 0) {
        return wf_fail(WF_UNSUPPORTED, "%s on a signal: there is no SIGUSR%d here", purpose, which);
    }

    wf_signal watch;
    wf_status status = wf_signal_watch(numbers[which - 1], &watch);
    if (status != WF_OK) return status;

    wf_op call = wf_call(answer_operator, .watch = watch, .purpose = purpose, .answer = answer,
                         .context = context);
    if (wf_give(wf_spawn_in(wf_service(), call), watch) == WF_OK) return WF_OK;

    return wf_fail(WF_NO_MEMORY, "%s on a signal: out of memory", purpose);
}
