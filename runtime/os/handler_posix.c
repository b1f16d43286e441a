/* Signal handlers on POSIX systems. */
#include "os/handler.h"

#include "os/call_posix.h"

static struct sigaction earlier_actions[NSIG];

wf_status wf_handler_install(int number, void (*handler)(int)) {
    if (number <= 0 || number >= NSIG) return wf_fail(WF_INVALID, "there is no such signal");
    if (number == SIGKILL || number == SIGSTOP) return wf_fail(WF_INVALID, "it cannot be caught");
    if (number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL)
        return wf_fail(WF_INVALID, "it reports a fault, which waiting cannot mend");

    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    return wf_os_checked(sigaction(number, &action, &earlier_actions[number]));
}

void wf_handler_remove(int number) {
    sigaction(number, &earlier_actions[number], NULL);
}
