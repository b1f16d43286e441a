/* Signals, as things to wait for. For SIGINT and SIGTERM, see wf_shutdown_requested(). */
#ifndef WF_SIGNAL_H
#define WF_SIGNAL_H

#include <signal.h>

#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* What asks a server to read its files again: SIGHUP, or where there is none, Ctrl-Break. */
#ifdef SIGHUP
#define WF_SIGNAL_RELOAD SIGHUP
#else
#define WF_SIGNAL_RELOAD SIGBREAK
#endif

/* A watch of one signal. */
typedef struct wf_signal {
    wf_handle handle;
} wf_signal;

/* Catches the signal `number`, such as SIGHUP, for as long as the watch, which this task owns, is
 * open. Every watch of a signal hears of it, on any worker, and closing the last puts back how it
 * was handled before. One that cannot be caught or that reports a fault is WF_INVALID, and one that
 * the run handles itself is WF_BUSY. */
wf_status wf_signal_watch(int number, wf_signal *watch);

/* Ready if the signal has arrived since the watch was opened, or since this last succeeded. Several
 * arrivals in between count as one. */
WF_MUST_USE wf_op wf_signal_arrived(wf_signal watch);

WF_PUBLIC_END

#endif
