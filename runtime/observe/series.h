/* Sets of series: each worker has one, and a scrape adds them all into another. */
#ifndef WF_OBSERVE_SERIES_H
#define WF_OBSERVE_SERIES_H

#include <weft/metrics.h>
#include <weft/table.h>

/* The series of one metric. */
typedef struct wf_metric_family {
    wf_table_entry entry; /* under the bytes of `metric` */
    struct wf_metric_family *next;
    const wf_metric *metric;

    /* None unless it is a histogram. */
    const double *bounds;
    size_t bound_count;

    wf_table table;
    wf_series *first;
} wf_metric_family;

struct wf_series {
    wf_table_entry entry; /* under its labels, as they stand between the braces; a zero follows */
    wf_series *next;
    const wf_metric_family *family;

    /* A counter's or a gauge's value; the sum of a histogram. */
    double value;

    /* One more than the bounds, each of its own bucket alone. */
    uint64_t counts[];
};

/* The zero value is empty. Any thread may use one, but only one at a time. */
typedef struct wf_metric_set {
    wf_table table;
    wf_metric_family *first;
} wf_metric_set;

/* Adds this worker's figures to `total`. */
wf_status wf_metric_set_gather(wf_metric_set *total);

/* Frees what a wf_metric_set holds. */
void wf_metric_set_free(void *pointer);

#endif
