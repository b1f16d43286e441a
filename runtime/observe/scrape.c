/* A scrape: adds up the workers' series, and writes them in Prometheus's text format. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/resource.h>

#include "observe/report.h"
#include "observe/series.h"
#include "task/worker.h"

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

/* With a full stop, whatever the locale; and with 17 digits only where 15 lose something. */
static const char *format_number(double value, char text[NUMBER_SIZE]) {
    if (isnan(value)) return "NaN";
    if (isinf(value)) return value > 0 ? "+Inf" : "-Inf";

    snprintf(text, NUMBER_SIZE, "%.15g", value);
    if (strtod(text, NULL) != value) snprintf(text, NUMBER_SIZE, "%.17g", value);

    char *point = text + strspn(text, "-+0123456789e");
    if (*point) {
        const char *fraction = point + strcspn(point, "0123456789");
        memmove(point + 1, fraction, strlen(fraction) + 1);
        *point = '.';
    }
    return text;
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
    wf_report_add(report, *series->labels ? "%s%s{%s} %s\n" : "%s%s%s %s\n", series->metric->name,
                  suffix, series->labels, format_number(value, number));
}

static void write_histogram(wf_report *report, const wf_series *series) {
    unsigned long long count = 0;

    for (size_t bucket = 0; bucket <= series->bound_count; bucket++) {
        char number[NUMBER_SIZE];
        double bound = bucket < series->bound_count ? series->bounds[bucket] : INFINITY;

        count += series->counts[bucket];
        wf_report_add(report, "%s_bucket{%s%sle=\"%s\"} %llu\n", series->metric->name,
                      series->labels, *series->labels ? "," : "", format_number(bound, number),
                      count);
    }
    write_sample(report, series, "_sum", series->value);
    write_sample(report, series, "_count", (double)count);
}

static int compare_series(const void *one, const void *other) {
    const wf_series *left = *(const wf_series *const *)one;
    const wf_series *right = *(const wf_series *const *)other;

    int order = strcmp(left->metric->name, right->metric->name);
    return order != 0 ? order : strcmp(left->labels, right->labels);
}

/* A list that ends in NULL, in memory of the running task; or NULL. */
static const wf_series **sort_series(const wf_series_table *table) {
    const wf_series **sorted = wf_task_alloc((table->count + 1) * sizeof(wf_series *), NULL);
    if (!sorted) return NULL;

    size_t count = 0;
    for (size_t index = 0; index < table->bucket_count; index++) {
        for (const wf_series *series = table->buckets[index]; series; series = series->next)
            sorted[count++] = series;
    }
    qsort(sorted, count, sizeof(wf_series *), compare_series);
    return sorted;
}

static wf_status write_table(const wf_series_table *table, wf_bytes *text) {
    const wf_series **sorted = sort_series(table);
    if (!sorted) return WF_NO_MEMORY;

    wf_report report = {0};
    for (size_t index = 0; sorted[index]; index++) {
        const wf_metric *metric = sorted[index]->metric;
        bool is_first = index == 0 || sorted[index - 1]->metric != metric;
        if (is_first && index > 0 && strcmp(sorted[index - 1]->metric->name, metric->name) == 0) {
            free(report.data);
            return wf_fail(WF_INVALID, "scrape the metrics: two are called %s", metric->name);
        }

        if (is_first) write_heading(&report, metric);
        if (metric->kind == WF_HISTOGRAM) {
            write_histogram(&report, sorted[index]);
        } else {
            write_sample(&report, sorted[index], "", sorted[index]->value);
        }
    }
    return wf_report_give_back(&report, text);
}

/* ---- The scrape ---- */

WF_TASK(scrape_worker, { wf_series_table *total; }) {
    WF_TRY(note_runtime());
    WF_TRY(wf_series_gather(self->total));
}
WF_END;

WF_TASK(scrape_metrics, {
    wf_bytes *text;
    wf_series_table total;
    int worker;
}) {
    WF_TRY(wf_own(&self->total, wf_series_table_free, NULL));
    for (; self->worker < wf_worker_count(); self->worker++)
        WF_TRY(wf_on_worker(self->worker, wf_call(scrape_worker, .total = &self->total)));

    WF_TRY(write_table(&self->total, self->text));
}
WF_END;

wf_op wf_scrape_metrics(wf_bytes *text) {
    wf_check_output(text);
    return wf_call(scrape_metrics, .text = text);
}
