/* SIGINT and SIGTERM. */
#include "os/interrupt.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "os/handler.h"

typedef enum stage {
    RELEASED,
    CATCHING,
    NOTIFYING,
    NOTIFIED
} stage;

static _Atomic stage current_stage;
static void (*notify_function)(void *);
static void *notify_context;

static void on_signal(int number) {
    stage expected = CATCHING;
    if (!atomic_compare_exchange_strong(&current_stage, &expected, NOTIFYING)) _Exit(128 + number);

    int saved = errno;
    notify_function(notify_context);
    errno = saved;
    current_stage = NOTIFIED;
}

bool wf_interrupt_catch(void (*notify)(void *context), void *context) {
    stage expected = RELEASED;
    if (!atomic_compare_exchange_strong(&current_stage, &expected, NOTIFYING)) return false;

    notify_function = notify;
    notify_context = context;
    current_stage = CATCHING;

    (void)wf_handler_install(SIGINT, on_signal);
    (void)wf_handler_install(SIGTERM, on_signal);
    return true;
}

void wf_interrupt_release(void) {
    wf_handler_remove(SIGINT);
    wf_handler_remove(SIGTERM);

    for (;;) {
        stage seen = current_stage;
        if (seen != NOTIFYING && atomic_compare_exchange_strong(&current_stage, &seen, RELEASED)) {
            return;
        }
        sched_yield();
    }
}
