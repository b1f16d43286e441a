/* SIGINT and SIGTERM. */
#include "os/interrupt.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

typedef enum stage {
    RELEASED,
    CATCHING,
    NOTIFYING,
    NOTIFIED
} stage;

static _Atomic stage current_stage;
static void (*notify_function)(void *);
static void *notify_context;
static struct sigaction earlier_interrupt, earlier_terminate;

static void on_signal(int number) {
    stage expected = CATCHING;
    if (!atomic_compare_exchange_strong(&current_stage, &expected, NOTIFYING)) _exit(128 + number);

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

    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, &earlier_interrupt);
    sigaction(SIGTERM, &action, &earlier_terminate);
    return true;
}

void wf_interrupt_release(void) {
    sigaction(SIGINT, &earlier_interrupt, NULL);
    sigaction(SIGTERM, &earlier_terminate, NULL);

    for (;;) {
        stage seen = current_stage;
        if (seen != NOTIFYING && atomic_compare_exchange_strong(&current_stage, &seen, RELEASED)) {
            return;
        }
        sched_yield();
    }
}
