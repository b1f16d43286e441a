/* A scrape: adds up the workers' series, and writes them in Prometheus's text format. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/resource.h>

#include "observe/report.h"
#include "observe/series.h"
#include "task/worker.h"

#define LEAST_WITH_EXPONENT 1e15

enum {
    NUMBER_SIZE = 40
};

/* ---- The runtime's own figures ---- */

static wf_status note_runtime(void) {
    static const wf_metric metrics[] = {
        {"weft_tasks", "Tasks alive.", WF_GAUGE, .labels = {"worker"}},
        {"weft_runnable_tasks", "Tasks that wait only for a turn.", WF_GAUGE, .labels = {"worker"}},
        {"weft_operations", "Primitives and combinators alive.", WF_GAUGE, .labels = {"worker"}},
        {"weft_sockets", "Sockets open.", WF_GAUGE, .labels = {"worker"}},
        {"weft_turns_total", "Turns that tasks have taken.", .labels = {"worker"}},
        {"weft_long_turns_total", "Turns that held the worker too long.", .labels = {"worker"}},
        {"weft_steals_total", "Portable tasks taken from other workers.", .labels = {"worker"}},
    };

    const wf_worker_statistics own = wf_statistics();
    const uint64_t values[WF_COUNT_OF(metrics)] = {
        own.live.tasks, own.queue_length,           own.live.operations, own.live.sockets,
        own.turns,      wf_this_worker->long_turns, own.steals,
    };

    char worker[NUMBER_SIZE];
    snprintf(worker, sizeof worker, "%d", wf_worker_index());

    for (size_t index = 0; index < WF_COUNT_OF(metrics); index++) {
        wf_series *series = wf_series_of(&metrics[index], worker);
        if (!series) return WF_NO_MEMORY;

        wf_series_set(series, (double)values[index]);
    }
    return WF_OK;
}

/* ---- The text ---- */

static wf_bytes format_count(uint64_t count, char text[NUMBER_SIZE]) {
    char *digit = text + NUMBER_SIZE;
    do {
        *--digit = (char)('0' + count % 10);
        count /= 10;
    } while (count > 0);
    return (wf_bytes){digit, (size_t)(text + NUMBER_SIZE - digit)};
}

/* With a full stop, whatever the locale; and with 17 digits only where 15 lose something. */
static wf_bytes format_number(double value, char text[NUMBER_SIZE]) {
    if (isnan(value)) return wf_string("NaN");
    if (isinf(value)) return wf_string(value > 0 ? "+Inf" : "-Inf");

    /* Most are counts, which are written many times faster as integers. */
    if (value >= 0 && value < LEAST_WITH_EXPONENT && value == (double)(uint64_t)value) {
        return format_count((uint64_t)value, text);
    }

    snprintf(text, NUMBER_SIZE, "%.15g", value);
    if (strtod(text, NULL) != value) snprintf(text, NUMBER_SIZE, "%.17g", value);

    char *point = text + strspn(text, "-+0123456789e");
    if (*point) {
        const char *fraction = point + strcspn(point, "0123456789");
        memmove(point + 1, fraction, strlen(fraction) + 1);
        *point = '.';
    }
    return wf_string(text);
}

static void write_heading(wf_report *report, const wf_metric *metric) {
    static const char *const kinds[] = {
        [WF_COUNTER] = "counter", [WF_GAUGE] = "gauge", [WF_HISTOGRAM] = "histogram"};

    wf_report_add(report, "# HELP %s ", metric->name);
    for (const char *rest = metric->help ? metric->help : ""; *rest;) {
        size_t size = strcspn(rest, "\\\n");
        wf_report_add(report, "%.*s", (int)size, rest);
        rest += size;
        if (*rest) wf_report_add(report, "\\%c", *rest++ == '\n' ? 'n' : '\\');
    }
    wf_report_add(report, "\n# TYPE %s %s\n", metric->name, kinds[metric->kind]);
}

static void write_sample(wf_report *report, const wf_series *series, const char *suffix,
                         double value) {
    char number[NUMBER_SIZE];
    wf_bytes labels = series->entry.key;
    const wf_bytes line[] = {
        wf_string(series->family->metric->name),
        wf_string(suffix),
        labels.size > 0 ? wf_string("{") : wf_string(""),
        labels,
        labels.size > 0 ? wf_string("} ") : wf_string(" "),
        format_number(value, number),
        wf_string("\n"),
    };
    wf_report_join(report, line, WF_COUNT_OF(line));
}

typedef struct bound_text {
    wf_bytes text;
    char storage[NUMBER_SIZE];
} bound_text;

static void write_histogram(wf_report *report, const wf_series *series, const bound_text *bounds) {
    const wf_metric_family *family = series->family;
    wf_bytes name = wf_string(family->metric->name), labels = series->entry.key;
    uint64_t count = 0;

    for (size_t bucket = 0; bucket <= family->bound_count; bucket++) {
        count += series->counts[bucket];

        char number[NUMBER_SIZE];
        const wf_bytes line[] = {
            name,
            wf_string("_bucket{"),
            labels,
            labels.size > 0 ? wf_string(",le=\"") : wf_string("le=\""),
            bucket < family->bound_count ? bounds[bucket].text : wf_string("+Inf"),
            wf_string("\"} "),
            format_count(count, number),
            wf_string("\n"),
        };
        wf_report_join(report, line, WF_COUNT_OF(line));
    }
    write_sample(report, series, "_sum", series->value);
    write_sample(report, series, "_count", (double)count);
}

static int compare_labels(const void *one, const void *other) {
    return strcmp((*(const wf_series *const *)one)->entry.key.data,
                  (*(const wf_series *const *)other)->entry.key.data);
}

/* Its scratch memory is the running task's. */
static wf_status write_family(wf_report *report, const wf_metric_family *family) {
    const wf_series **sorted = wf_task_alloc(family->table.count * sizeof(wf_series *), NULL);
    bound_text *bounds = wf_task_alloc(family->bound_count * sizeof *bounds, NULL);
    if (!sorted || !bounds) return WF_NO_MEMORY;

    size_t count = 0;
    for (const wf_series *series = family->first; series; series = series->next)
        sorted[count++] = series;
    qsort(sorted, count, sizeof(wf_series *), compare_labels);

    for (size_t index = 0; index < family->bound_count; index++)
        bounds[index].text = format_number(family->bounds[index], bounds[index].storage);

    write_heading(report, family->metric);
    for (size_t index = 0; index < count; index++) {
        if (family->metric->kind == WF_HISTOGRAM) {
            write_histogram(report, sorted[index], bounds);
        } else {
            write_sample(report, sorted[index], "", sorted[index]->value);
        }
    }
    return WF_OK;
}

static int compare_names(const void *one, const void *other) {
    return strcmp((*(const wf_metric_family *const *)one)->metric->name,
                  (*(const wf_metric_family *const *)other)->metric->name);
}

static wf_status write_families(const wf_metric_set *families, wf_bytes *text) {
    const wf_metric_family **sorted =
        wf_task_alloc(families->table.count * sizeof(wf_metric_family *), NULL);
    if (!sorted) return WF_NO_MEMORY;

    size_t count = 0;
    for (const wf_metric_family *family = families->first; family; family = family->next)
        sorted[count++] = family;
    qsort(sorted, count, sizeof(wf_metric_family *), compare_names);

    for (size_t index = 1; index < count; index++) {
        if (compare_names(&sorted[index - 1], &sorted[index]) != 0) continue;

        return wf_fail(WF_INVALID, "scrape the metrics: two are called %s",
                       sorted[index]->metric->name);
    }

    wf_report report = {0};
    for (size_t index = 0; index < count; index++) {
        if (write_family(&report, sorted[index]) != WF_OK) report.has_failed = true;
    }
    return wf_report_give_back(&report, text);
}

/* ---- The scrape ---- */

WF_TASK(scrape_worker, { wf_metric_set *total; }) {
    WF_TRY(note_runtime());
    WF_TRY(wf_metric_set_gather(self->total));
}
WF_END;

WF_TASK(scrape_metrics, {
    wf_bytes *text;
    wf_metric_set total;
    int worker;
}) {
    WF_TRY(wf_own(&self->total, wf_metric_set_free, NULL));
    for (; self->worker < wf_worker_count(); self->worker++)
        WF_TRY(wf_on_worker(self->worker, wf_call(scrape_worker, .total = &self->total)));

    WF_TRY(write_families(&self->total, self->text));
}
WF_END;

wf_op wf_scrape_metrics(wf_bytes *text) {
    wf_check_output(text);
    return wf_call(scrape_metrics, .text = text);
}
