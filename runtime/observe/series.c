/* Keeping a worker's metrics. */
#include "observe/series.h"

#include <stdlib.h>

#include <weft/log.h>
#include <weft/memory.h>
#include <weft/worker.h>

#include "observe/labels.h"

enum {
    FIRST_BUCKET_COUNT = 64,
    DEFAULT_MAX_SERIES = 1000
};

/* How many series a metric has on this worker. */
typedef struct family {
    struct family *next;
    const wf_metric *metric;
    size_t size;
} family;

typedef struct worker_metrics {
    wf_series_table table;
    family *families;
} worker_metrics;

/* ---- Tables ---- */

/* FNV-1a. */
static uint64_t hash_of(const wf_metric *metric, const char *labels) {
    uint64_t hash = (uintptr_t)metric;
    for (; *labels; labels++)
        hash = (hash ^ (uint8_t)*labels) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 29;
}

static wf_series *look_up(const wf_series_table *table, const wf_metric *metric,
                          const char *labels) {
    if (table->count == 0) return NULL;

    wf_series *series = table->buckets[hash_of(metric, labels) % table->bucket_count];
    while (series && (series->metric != metric || strcmp(series->labels, labels) != 0))
        series = series->next;
    return series;
}

static void put(wf_series_table *table, wf_series *series) {
    wf_series **bucket = &table->buckets[series->hash % table->bucket_count];
    series->next = *bucket;
    *bucket = series;
    table->count++;
}

static bool make_room(wf_series_table *table) {
    if (table->count < table->bucket_count) return true;

    wf_series_table larger = {.bucket_count = 2 * table->bucket_count + FIRST_BUCKET_COUNT - 1};
    larger.buckets = wf_alloc_shared(larger.bucket_count * sizeof(wf_series *));
    if (!larger.buckets) return false;

    memset(larger.buckets, 0, larger.bucket_count * sizeof(wf_series *));
    for (size_t index = 0; index < table->bucket_count; index++) {
        for (wf_series *series = table->buckets[index], *next; series; series = next) {
            next = series->next;
            put(&larger, series);
        }
    }

    free(table->buckets);
    *table = larger;
    return true;
}

static wf_series *add_series(wf_series_table *table, const wf_metric *metric, const char *labels) {
    static const double seconds[] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                     0.05,   0.1,     0.25,   0.5,   1,      2.5,   5,    10};
    size_t bound_count = metric->bounds ? metric->bound_count : WF_COUNT_OF(seconds);
    if (metric->kind != WF_HISTOGRAM) bound_count = 0;

    size_t size = sizeof(wf_series) + (bound_count + 1) * sizeof(uint64_t);
    wf_series *series = make_room(table) ? wf_alloc_shared(size + strlen(labels) + 1) : NULL;
    if (!series) return NULL;

    memset(series, 0, size);
    series->metric = metric;
    series->hash = hash_of(metric, labels);
    series->labels = memcpy((char *)series + size, labels, strlen(labels) + 1);
    series->bounds = metric->bounds ? metric->bounds : seconds;
    series->bound_count = bound_count;
    put(table, series);
    return series;
}

void wf_series_table_free(void *pointer) {
    wf_series_table *table = pointer;

    for (size_t index = 0; index < table->bucket_count; index++) {
        for (wf_series *series = table->buckets[index], *next; series; series = next) {
            next = series->next;
            free(series);
        }
    }
    free(table->buckets);
}

/* ---- This worker's ---- */

static void free_worker_metrics(void *value) {
    worker_metrics *own = value;
    wf_series_table_free(&own->table);

    for (family *each = own->families, *next; each; each = next) {
        next = each->next;
        free(each);
    }
}

static wf_worker_slot slot = {.size = sizeof(worker_metrics), .destroy = free_worker_metrics};

static family *family_of(worker_metrics *own, const wf_metric *metric) {
    for (family *each = own->families; each; each = each->next) {
        if (each->metric == metric) return each;
    }

    wf_metric_check(metric);
    family *made = wf_alloc_shared(sizeof *made);
    if (!made) return NULL;

    *made = (family){own->families, metric, 0};
    own->families = made;
    return made;
}

static wf_series *overflow_of(worker_metrics *own, const wf_metric *metric, size_t count) {
    const char *values[WF_MOST_LABELS];
    for (size_t index = 0; index < WF_MOST_LABELS; index++)
        values[index] = "overflow";

    char labels[WF_LABELS_SIZE];
    wf_labels_format(metric, values, count, labels);
    wf_series *series = look_up(&own->table, metric, labels);
    if (series) return series;

    wf_log_limited(WF_LOG_WARNING, "metric %s: too many label values; the rest are \"overflow\"",
                   metric->name);
    return add_series(&own->table, metric, labels);
}

wf_series *wf_series_find(const wf_metric *metric, const char *const *values, size_t count) {
    worker_metrics *own = wf_worker_local(&slot);
    family *kin = own ? family_of(own, metric) : NULL;
    if (!kin) return NULL;

    char labels[WF_LABELS_SIZE];
    wf_labels_format(metric, values, count, labels);
    wf_series *series = look_up(&own->table, metric, labels);
    if (series) return series;

    size_t limit = metric->max_series ? metric->max_series : DEFAULT_MAX_SERIES;
    if (kin->size == limit) return overflow_of(own, metric, count);

    series = add_series(&own->table, metric, labels);
    kin->size += series != NULL;
    return series;
}

wf_status wf_series_gather(wf_series_table *total) {
    const worker_metrics *own = wf_worker_local(&slot);
    if (!own) return WF_NO_MEMORY;

    for (size_t index = 0; index < own->table.bucket_count; index++) {
        for (const wf_series *each = own->table.buckets[index]; each; each = each->next) {
            wf_series *sum = look_up(total, each->metric, each->labels);
            if (!sum) sum = add_series(total, each->metric, each->labels);
            if (!sum) return WF_NO_MEMORY;

            sum->value += each->value;
            for (size_t bucket = 0; bucket <= each->bound_count; bucket++)
                sum->counts[bucket] += each->counts[bucket];
        }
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

    size_t bucket = 0;
    while (bucket < series->bound_count && !(value <= series->bounds[bucket]))
        bucket++;

    series->counts[bucket]++;
    series->value += value;
}
