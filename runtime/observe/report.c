/* Text that grows as it is written. */
#include "observe/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/memory.h>
#include <weft/resource.h>

enum {
    FIRST_CAPACITY = 4096
};

static bool make_room(wf_report *report, size_t size) {
    if (size < report->capacity - report->size) return true;

    size_t capacity = 2 * (report->size + size) + FIRST_CAPACITY;
    char *data = wf_alloc_shared(capacity);
    if (!data) return false;

    if (report->data) memcpy(data, report->data, report->size);
    free(report->data);
    report->data = data;
    report->capacity = capacity;
    return true;
}

/* Nearly every piece fits in the room that is left. One that does not is formatted again. */
void wf_report_add(wf_report *report, const char *format, ...) {
    for (int size = 0; !report->has_failed;) {
        report->has_failed = size < 0 || !make_room(report, (size_t)size);
        if (report->has_failed) return;

        size_t room = report->capacity - report->size;
        va_list arguments;
        va_start(arguments, format);
        size = vsnprintf(report->data + report->size, room, format, arguments);
        va_end(arguments);

        if (size >= 0 && (size_t)size < room) {
            report->size += (size_t)size;
            return;
        }
    }
}

void wf_report_join(wf_report *report, const wf_bytes *pieces, size_t count) {
    size_t size = 0;
    for (size_t index = 0; index < count; index++)
        size += pieces[index].size;

    report->has_failed = report->has_failed || !make_room(report, size);
    if (report->has_failed) return;

    char *end = report->data + report->size;
    for (size_t index = 0; index < count; index++)
        end = (char *)memcpy(end, pieces[index].data, pieces[index].size) + pieces[index].size;
    *end = '\0';
    report->size += size;
}

wf_status wf_block_give_back(void *block) {
    wf_resource ownership;
    wf_status status = wf_own(block, free, &ownership);
    if (status == WF_OK) wf_give_back(ownership);
    return status;
}

wf_status wf_report_give_back(wf_report *report, wf_bytes *text) {
    wf_status status = wf_block_give_back(report->data);
    if (status != WF_OK || report->has_failed) return WF_NO_MEMORY;

    *text = (wf_bytes){report->data, report->size};
    return WF_OK;
}
