/* Keeping a worker's metrics. */
#include "observe/series.h"

#include <stdlib.h>

#include <weft/log.h>
#include <weft/memory.h>
#include <weft/worker.h>

#include "observe/labels.h"

enum {
    DEFAULT_MAX_SERIES = 1000
};

/* ---- Families ---- */

static wf_bytes key_of(const wf_metric *const *metric) {
    return (wf_bytes){(const char *)metric, sizeof(const wf_metric *)};
}

static wf_metric_family *add_family(wf_metric_set *families, const wf_metric *metric) {
    static const double seconds[] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                     0.05,   0.1,     0.25,   0.5,   1,      2.5,   5,    10};
    wf_metric_check(metric);

    wf_metric_family *family = wf_alloc_shared(sizeof *family);
    if (!family) return NULL;

    *family = (wf_metric_family){.next = families->first, .metric = metric};
    if (metric->kind == WF_HISTOGRAM) {
        family->bounds = metric->bounds ? metric->bounds : seconds;
        family->bound_count = metric->bounds ? metric->bound_count : WF_COUNT_OF(seconds);
    }

    families->first = family;
    wf_table_insert(&families->table, &family->entry, key_of(&family->metric));
    return family;
}

/* Finds it or adds it. NULL if there is no memory. */
static wf_metric_family *family_of(wf_metric_set *families, const wf_metric *metric) {
    wf_table_entry *entry = wf_table_find(&families->table, key_of(&metric));
    return entry ? WF_CONTAINER_OF(entry, wf_metric_family, entry) : add_family(families, metric);
}

static void free_family(wf_metric_family *family) {
    for (wf_series *series = family->first, *next; series; series = next) {
        next = series->next;
        free(series);
    }
    wf_table_clear(&family->table);
    free(family);
}

void wf_metric_set_free(void *pointer) {
    wf_metric_set *families = pointer;

    for (wf_metric_family *family = families->first, *next; family; family = next) {
        next = family->next;
        free_family(family);
    }
    wf_table_clear(&families->table);
}

/* ---- Series ---- */

static wf_series *find_series(const wf_metric_family *family, wf_bytes labels) {
    wf_table_entry *entry = wf_table_find(&family->table, labels);
    return entry ? WF_CONTAINER_OF(entry, wf_series, entry) : NULL;
}

static wf_series *add_series(wf_metric_family *family, wf_bytes labels) {
    size_t size = sizeof(wf_series) + (family->bound_count + 1) * sizeof(uint64_t);
    wf_series *series = wf_alloc_shared(size + labels.size + 1);
    if (!series) return NULL;

    memset(series, 0, size);
    series->family = family;
    series->next = family->first;
    family->first = series;

    labels.data = memcpy((char *)series + size, labels.data, labels.size + 1);
    wf_table_insert(&family->table, &series->entry, labels);
    return series;
}

static wf_series *overflow_of(wf_metric_family *family, size_t count) {
    const char *values[WF_MOST_LABELS];
    for (size_t index = 0; index < WF_MOST_LABELS; index++)
        values[index] = "overflow";

    char text[WF_LABELS_SIZE];
    wf_bytes labels = wf_labels_format(family->metric, values, count, text);
    wf_series *series = find_series(family, labels);
    if (series) return series;

    wf_log_limited(WF_LOG_WARNING, "metric %s: too many label values; the rest are \"overflow\"",
                   family->metric->name);
    return add_series(family, labels);
}

/* ---- This worker's ---- */

static wf_worker_slot slot = {.size = sizeof(wf_metric_set), .destroy = wf_metric_set_free};

wf_series *wf_series_find(const wf_metric *metric, const char *const *values, size_t count) {
    wf_metric_set *own = wf_worker_local(&slot);
    wf_metric_family *family = own ? family_of(own, metric) : NULL;
    if (!family) return NULL;

    char text[WF_LABELS_SIZE];
    wf_bytes labels = wf_labels_format(metric, values, count, text);
    wf_series *series = find_series(family, labels);
    if (series) return series;

    size_t limit = metric->max_series ? metric->max_series : DEFAULT_MAX_SERIES;
    return family->table.count < limit ? add_series(family, labels) : overflow_of(family, count);
}

static wf_status gather_family(wf_metric_set *total, const wf_metric_family *own) {
    wf_metric_family *family = family_of(total, own->metric);
    if (!family) return WF_NO_MEMORY;

    for (const wf_series *series = own->first; series; series = series->next) {
        wf_series *sum = find_series(family, series->entry.key);
        if (!sum) sum = add_series(family, series->entry.key);
        if (!sum) return WF_NO_MEMORY;

        sum->value += series->value;
        for (size_t bucket = 0; bucket <= family->bound_count; bucket++)
            sum->counts[bucket] += series->counts[bucket];
    }
    return WF_OK;
}

wf_status wf_metric_set_gather(wf_metric_set *total) {
    const wf_metric_set *own = wf_worker_local(&slot);
    if (!own) return WF_NO_MEMORY;

    for (const wf_metric_family *family = own->first; family; family = family->next) {
        if (family->first && gather_family(total, family) != WF_OK) return WF_NO_MEMORY;
    }
    return WF_OK;
}

/* ---- Figures ---- */

void wf_series_add(wf_series *series, double amount) {
    if (series) series->value += amount;
}

void wf_series_set(wf_series *series, double value) {
    if (series) series->value = value;
}

void wf_series_observe(wf_series *series, double value) {
    if (!series) return;

    const wf_metric_family *family = series->family;
    size_t bucket = 0;
    while (bucket < family->bound_count && !(value <= family->bounds[bucket]))
        bucket++;

    series->counts[bucket]++;
    series->value += value;
}
