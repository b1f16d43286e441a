/* Text that grows as it is written, for reports of any length. */
#ifndef WF_OBSERVE_REPORT_H
#define WF_OBSERVE_REPORT_H

#include <weft/status.h>

/* The zero value is empty. A lack of memory is remembered, so only the end needs a check. */
typedef struct wf_report {
    char *data;
    size_t size, capacity;
    bool has_failed;
} wf_report;

void wf_report_add(wf_report *report, const char *format, ...) WF_PRINTF(2);

/* Adds each of `pieces` as it is, which is several times faster than a format. */
void wf_report_join(wf_report *report, const wf_bytes *pieces, size_t count);

/* Ends a report that is not empty: its text becomes a result of the running task. */
wf_status wf_report_give_back(wf_report *report, wf_bytes *text);

/* Makes a block from malloc() a result of the running task, or frees it and fails. */
wf_status wf_block_give_back(void *block);

#endif
