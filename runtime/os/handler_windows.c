/* Signals on Windows: the events of a console, and what the program itself gives to raise().
 *
 * Ctrl-C is SIGINT. Closing the console and shutting down are SIGTERM, and so is Ctrl-Break, which
 * is how one program asks another to stop, unless SIGBREAK is caught. */
#include "os/handler.h"

#include <signal.h>
#include <stdatomic.h>

#include <windows.h>

typedef void signal_handler(int number);

static signal_handler *_Atomic handlers[NSIG];
static signal_handler *earlier_handlers[NSIG];

static bool deliver(int number) {
    signal_handler *handler = handlers[number];
    if (handler) handler(number);
    return handler != NULL;
}

static BOOL WINAPI on_console_event(DWORD event) {
    if (event == CTRL_C_EVENT) return deliver(SIGINT);
    if (event == CTRL_BREAK_EVENT) return deliver(SIGBREAK) || deliver(SIGTERM);
    if (event == CTRL_LOGOFF_EVENT || !deliver(SIGTERM)) return false;

    /* The process is ended when this returns, or else after some seconds. */
    Sleep(INFINITE);
    return true;
}

/* The C library forgets a handler each time that it calls it. */
static void on_raise(int number) {
    signal(number, on_raise);
    deliver(number);
}

wf_status wf_handler_install(int number, void (*handler)(int)) {
    if (number == SIGSEGV || number == SIGFPE || number == SIGILL || number == SIGABRT)
        return wf_fail(WF_INVALID, "it reports a fault, which waiting cannot mend");
    if (number != SIGINT && number != SIGTERM && number != SIGBREAK)
        return wf_fail(WF_INVALID, "there is no such signal");

    handlers[number] = handler;
    earlier_handlers[number] = signal(number, on_raise);

    /* The latest to be added is asked first, and the C library may just have added its own. */
    SetConsoleCtrlHandler(on_console_event, true);
    return WF_OK;
}

void wf_handler_remove(int number) {
    signal(number, earlier_handlers[number]);
    handlers[number] = NULL;
    SetConsoleCtrlHandler(on_console_event, false);
}
