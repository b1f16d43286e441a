/* The log: one line per event, from any thread. */
#ifndef WF_LOG_H
#define WF_LOG_H

#include <weft/base.h>

WF_PUBLIC_BEGIN

/* From the least to the most severe. */
typedef enum wf_log_level {
    WF_LOG_DEBUG,
    WF_LOG_INFO,
    WF_LOG_WARNING,
    WF_LOG_ERROR
} wf_log_level;

/* Receives each line, without a line ending, on the thread that logged it. */
typedef void wf_log_sink(void *context, wf_log_level level, const char *line);

/* Logs one line. Control characters are escaped, so a peer's text cannot forge another, and the
 * text is cut at 1,023 bytes. */
void wf_log(wf_log_level level, const char *format, ...) WF_PRINTF(2);

/* The same, for events that a peer can cause: each thread logs at most ten lines a second with one
 * `format`, and the next one says how many were dropped. */
void wf_log_limited(wf_log_level level, const char *format, ...) WF_PRINTF(2);

/* The same with a limit for each `source`, which is any address: that of a route, say. Past 32 busy
 * limits on one thread, the rest share one. */
void wf_log_limited_by(const void *source, wf_log_level level, const char *format, ...)
    WF_PRINTF(3);

/* Replaces the sink; NULL restores the default, standard error. Not while a run lasts. */
void wf_log_set_sink(wf_log_sink *sink, void *context);

/* Drops lines below `level`. The default is WF_LOG_INFO. */
void wf_log_set_level(wf_log_level level);

WF_PUBLIC_END

#endif
