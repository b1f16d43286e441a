/* A table of series: each worker has one, and a scrape adds them all into another. */
#ifndef WF_OBSERVE_SERIES_H
#define WF_OBSERVE_SERIES_H

#include <weft/metrics.h>

struct wf_series {
    wf_series *next; /* in its bucket */
    const wf_metric *metric;
    uint64_t hash;
    const char *labels; /* as they stand between the braces */

    /* A counter's or a gauge's value; the sum of a histogram. */
    double value;

    /* A histogram has one more count than bounds, each of its own bucket alone. */
    const double *bounds;
    size_t bound_count;
    uint64_t counts[];
};

/* The zero value is empty. Any thread may use one, but only one at a time. */
typedef struct wf_series_table {
    wf_series **buckets;
    size_t bucket_count, count;
} wf_series_table;

/* Adds this worker's figures to `total`. */
wf_status wf_series_gather(wf_series_table *total);

/* Frees what a wf_series_table holds. */
void wf_series_table_free(void *table);

#endif
