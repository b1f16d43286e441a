/* Times as a calendar has them, in UTC. */
#ifndef WF_MESSAGE_DATE_H
#define WF_MESSAGE_DATE_H

#include <weft/http_message.h>

typedef struct wf_calendar_time {
    int year, month, day; /* the last two count from 1 */
    int hour, minute, second;
    const char *weekday, *month_name; /* three letters of English */
} wf_calendar_time;

/* `seconds` since 1970 are kept within the years 1970 to 9999. */
wf_calendar_time wf_calendar_time_of(int64_t seconds);

#endif
