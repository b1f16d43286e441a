/* The lines of the access log. */
#ifndef WF_HANDLERS_ACCESS_LINE_H
#define WF_HANDLERS_ACCESS_LINE_H

#include <weft/http.h>

#include "message/text.h"

/* Room for any line: long values are cut. */
enum {
    WF_ACCESS_LINE_BYTES = 8192
};

/* What has to be noted when a request begins. */
typedef struct wf_access_entry {
    const wf_access_log *log;
    wf_time start;
    char client[WF_ADDRESS_TEXT_SIZE];
} wf_access_entry;

void wf_compose_access_line(wf_composer *line, const wf_request *request,
                            const wf_access_entry *entry);

/* The line that stands for `count` that were dropped. */
void wf_compose_access_gap(wf_composer *line, wf_access_format format, uint64_t count);

#endif
