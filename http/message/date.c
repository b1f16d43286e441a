/* HTTP dates. The C library's are of no use: their names follow the locale, and ISO C has no
 * gmtime() that is safe in threads. */
#include "message/date.h"

#include "message/syntax.h"

#define LAST_SECOND_OF_9999 INT64_C(253402300799)

enum {
    SECONDS_PER_DAY = 86400
};

static const char weekdays[7][4] = {"Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"};
static const char months[12][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                   "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

/* ---- The calendar ---- */

static bool is_leap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_in_month(int year, int month) {
    static const uint8_t days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return month == 2 && is_leap(year) ? 29 : days[month - 1];
}

static int leap_years_before(int year) {
    return (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
}

/* Counted from the start of 1970. */
static int first_day_of(int year) {
    return (year - 1970) * 365 + leap_years_before(year) - leap_years_before(1970);
}

wf_calendar_time wf_calendar_time_of(int64_t seconds) {
    if (seconds < 0) seconds = 0;
    if (seconds > LAST_SECOND_OF_9999) seconds = LAST_SECOND_OF_9999;

    int day = (int)(seconds / SECONDS_PER_DAY), clock = (int)(seconds % SECONDS_PER_DAY);
    wf_calendar_time time = {.year = 1970 + day / 365, .month = 1, .weekday = weekdays[day % 7]};
    while (first_day_of(time.year) > day)
        time.year--;

    day -= first_day_of(time.year);
    while (day >= days_in_month(time.year, time.month))
        day -= days_in_month(time.year, time.month++);

    time.month_name = months[time.month - 1];
    time.day = day + 1;
    time.hour = clock / 3600;
    time.minute = clock / 60 % 60;
    time.second = clock % 60;
    return time;
}

static int64_t seconds_of(const wf_calendar_time *time) {
    int64_t day = first_day_of(time->year) + time->day - 1;
    for (int month = 1; month < time->month; month++)
        day += days_in_month(time->year, month);
    return ((day * 24 + time->hour) * 60 + time->minute) * 60 + time->second;
}

/* ---- Writing ---- */

static void write_two_digits(char *place, int number) {
    place[0] = (char)('0' + number / 10);
    place[1] = (char)('0' + number % 10);
}

void wf_http_date_format(int64_t seconds, char text[WF_HTTP_DATE_SIZE]) {
    wf_calendar_time time = wf_calendar_time_of(seconds);

    memcpy(text, "www, dd mmm yyyy hh:mm:ss GMT", WF_HTTP_DATE_SIZE);
    memcpy(text, time.weekday, 3);
    write_two_digits(text + 5, time.day);
    memcpy(text + 8, time.month_name, 3);
    write_two_digits(text + 12, time.year / 100);
    write_two_digits(text + 14, time.year % 100);
    write_two_digits(text + 17, time.hour);
    write_two_digits(text + 20, time.minute);
    write_two_digits(text + 23, time.second);
}

/* ---- Reading ---- */

/* Where the digits that `letter` stands for belong, or NULL. */
static int *number_for(char letter, wf_calendar_time *time) {
    static const char letters[] = "ydhms";
    int *const numbers[] = {&time->year, &time->day, &time->hour, &time->minute, &time->second};
    const char *found = strchr(letters, letter);
    return found ? numbers[found - letters] : NULL;
}

static int month_called(const char *name) {
    int month = 12;
    while (month > 0 && !wf_http_same_word((wf_bytes){name, 3}, wf_string(months[month - 1])))
        month--;
    return month;
}

/* In a layout, small letters are digits and "___" is the month. */
static bool match(wf_bytes text, const char *layout, wf_calendar_time *time) {
    if (text.size != strlen(layout)) return false;

    *time = (wf_calendar_time){.month = month_called(text.data + strcspn(layout, "_"))};
    for (size_t i = 0; i < text.size; i++) {
        int *number = number_for(layout[i], time);
        if (number && text.data[i] >= '0' && text.data[i] <= '9') {
            *number = *number * 10 + text.data[i] - '0';
        } else if (number || (layout[i] != '_' && layout[i] != text.data[i])) {
            return false;
        }
    }

    if (!strstr(layout, "yyyy")) time->year += time->year < 70 ? 2000 : 1900;
    return time->year > 0 && time->month > 0 && time->day > 0 &&
           time->day <= days_in_month(time->year, time->month) && time->hour < 24 &&
           time->minute < 60 && time->second <= 60;
}

bool wf_http_date_parse(wf_bytes text, int64_t *seconds) {
    /* Those of RFC 9110 section 5.6.7, after the day of the week, which tells nothing. */
    static const char *const layouts[] = {" dd ___ yyyy hh:mm:ss GMT", " dd-___-yy hh:mm:ss GMT",
                                          " ___ dd hh:mm:ss yyyy", " ___  d hh:mm:ss yyyy"};
    while (text.size > 0 && text.data[0] != ' ')
        text = wf_skip(text, 1);

    for (size_t i = 0; i < WF_COUNT_OF(layouts); i++) {
        wf_calendar_time time;
        if (!match(text, layouts[i], &time)) continue;

        *seconds = seconds_of(&time);
        return true;
    }
    return false;
}
