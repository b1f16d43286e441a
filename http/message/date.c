/* HTTP dates. The C library's are of no use: their names follow the locale, and ISO C has no
 * gmtime() that is safe in threads. */
#include <stdio.h>

#include <weft/http_message.h>

#define LAST_SECOND_OF_9999 INT64_C(253402300799)

enum {
    SECONDS_PER_DAY = 86400
};

static const char weekdays[7][4] = {"Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"};
static const char months[12][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                   "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

static bool is_leap(unsigned year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static unsigned days_in_year(unsigned year) {
    return is_leap(year) ? 366 : 365;
}

static unsigned days_in_month(unsigned year, unsigned month) {
    static const uint8_t days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return month == 1 && is_leap(year) ? 29 : days[month];
}

void wf_http_format_date(int64_t seconds, char text[WF_HTTP_DATE_SIZE]) {
    if (seconds < 0) seconds = 0;
    if (seconds > LAST_SECOND_OF_9999) seconds = LAST_SECOND_OF_9999;

    unsigned time = (unsigned)(seconds % SECONDS_PER_DAY);
    unsigned day = (unsigned)(seconds / SECONDS_PER_DAY);
    const char *weekday = weekdays[day % 7];

    unsigned year = 1970, month = 0;
    while (day >= days_in_year(year))
        day -= days_in_year(year++);
    while (day >= days_in_month(year, month))
        day -= days_in_month(year, month++);

    /* The remainders show the compiler that the text fits. */
    (void)snprintf(text, WF_HTTP_DATE_SIZE, "%.3s, %02u %.3s %04u %02u:%02u:%02u GMT", weekday,
                   day % 31 + 1, months[month], year % 10000, time / 3600 % 24, time / 60 % 60,
                   time % 60);
}
