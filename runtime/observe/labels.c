/* Checks a metric's names, and writes its label values. One bad byte would fail a whole scrape. */
#include "observe/labels.h"

#include <math.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

static size_t label_count(const wf_metric *metric) {
    size_t count = 0;
    while (count < WF_MOST_LABELS && metric->labels[count])
        count++;
    return count;
}

static bool is_name(const char *text) {
    size_t size = strspn(text, NAME_CHARACTERS);
    return size > 0 && size <= WF_LONGEST_METRIC_NAME && text[size] == '\0' && text[0] > '9';
}

static bool may_be_label(const wf_metric *metric, size_t index) {
    const char *label = metric->labels[index];
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (strcmp(metric->labels[earlier], label) == 0) return false;
    }

    bool is_bound = metric->kind == WF_HISTOGRAM && strcmp(label, "le") == 0;
    return is_name(label) && strncmp(label, "__", 2) != 0 && !is_bound;
}

void wf_metric_check(const wf_metric *metric) {
    const char *name = metric->name ? metric->name : "";
    if (!is_name(name)) {
        wf_panic("metric \"%s\": a name has letters, digits and _, and at most %d of them", name,
                 WF_LONGEST_METRIC_NAME);
    }

    for (size_t index = 0; index < label_count(metric); index++) {
        if (!may_be_label(metric, index)) {
            wf_panic("metric %s: \"%s\" cannot be a label of it", name, metric->labels[index]);
        }
    }

    for (size_t index = 0; metric->bounds && index < metric->bound_count; index++) {
        const double *bound = &metric->bounds[index];
        if (!isfinite(*bound) || (index > 0 && *bound <= bound[-1])) {
            wf_panic("metric %s: its bounds must be finite, and rise", name);
        }
    }
}

/* The length of the UTF-8 character at `text`, or 0 if it is malformed (RFC 3629 section 4). */
static size_t character_size(const uint8_t *text) {
    if (text[0] < 0x80) return 1;
    if (text[0] < 0xc2 || text[0] > 0xf4) return 0;

    int least = text[0] == 0xe0 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
    int most = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;
    if (text[1] < least || text[1] > most) return 0;

    size_t size = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    for (size_t index = 2; index < size; index++) {
        if ((text[index] & 0xc0) != 0x80) return 0;
    }
    return size;
}

static char *put(char *end, const char *text, size_t size) {
    return (char *)memcpy(end, text, size) + size;
}

static bool is_plain(char byte) {
    return (uint8_t)byte > '"' && (uint8_t)byte < 0x80 && byte != '\\';
}

static char *put_value(char *end, const char *value) {
    size_t at = 0;
    while (at < WF_LONGEST_LABEL_VALUE && is_plain(value[at]))
        *end++ = value[at++];

    while (value[at]) {
        size_t size = character_size((const uint8_t *)value + at);
        size_t taken = size > 0 ? size : 1;
        if (at + taken > WF_LONGEST_LABEL_VALUE) break;

        if (value[at] == '\\' || value[at] == '"' || value[at] == '\n') *end++ = '\\';
        end = put(end, size == 0 ? "?" : value[at] == '\n' ? "n" : value + at, taken);
        at += taken;
    }
    return end;
}

wf_bytes wf_labels_format(const wf_metric *metric, const char *const *values, size_t count,
                          char text[WF_LABELS_SIZE]) {
    if (count != label_count(metric)) {
        wf_panic("metric %s takes %zu label values, not %zu", metric->name, label_count(metric),
                 count);
    }

    char *end = text;
    for (size_t index = 0; index < count; index++) {
        if (index > 0) *end++ = ',';
        end = put(end, metric->labels[index], strlen(metric->labels[index]));
        end = put_value(put(end, "=\"", 2), values[index] ? values[index] : "");
        *end++ = '"';
    }

    *end = '\0';
    return (wf_bytes){text, (size_t)(end - text)};
}
