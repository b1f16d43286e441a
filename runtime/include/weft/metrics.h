/* Counters, gauges and histograms, for Prometheus.
 *
 *     static const wf_metric orders = {"orders_total", "Orders taken.", .labels = {"country"}};
 *     wf_series_add(wf_series_of(&orders, country), 1);
 *
 * Each worker keeps its own figures, without a lock, and a scrape adds them up. So these calls work
 * only in a task, or in a callback on a worker. Figures last for one run. */
#ifndef WF_METRICS_H
#define WF_METRICS_H

#include <weft/operation.h>

WF_PUBLIC_BEGIN

/* How many labels a metric may have. */
#define WF_MOST_LABELS 6

/* A counter only rises, a gauge also falls, and a histogram counts values by their size. */
typedef enum wf_metric_kind {
    WF_COUNTER,
    WF_GAUGE,
    WF_HISTOGRAM
} wf_metric_kind;

/* Define one as a static. A name that Prometheus does not allow or that is over 100 bytes, and
 * bounds that do not rise, are a panic at its first use. */
typedef struct wf_metric {
    const char *name;
    const char *help;
    wf_metric_kind kind;
    const char *labels[WF_MOST_LABELS];

    /* The upper ends of a histogram's buckets. By default they suit seconds: 100 µs to 10 s. */
    const double *bounds;
    size_t bound_count;

    /* How many sets of label values a worker keeps: 1,000. Further ones are all counted under the
     * value "overflow", so that values from a peer cannot use up memory. */
    size_t max_series;
} wf_metric;

/* One worker's figures for one set of label values. */
typedef struct wf_series wf_series;

/* Finds this worker's series, or starts it at zero, given a string for each label; the wrong number
 * is a panic. Values are copied, and cut at 200 bytes. The series may be kept, on this worker,
 * until the run ends. It is NULL if there is no memory, which the calls below accept. */
#define wf_series_of(metric, ...)                                      \
    wf_series_find(metric, (const char *const[]){"", __VA_ARGS__} + 1, \
                   sizeof((const char *const[]){"", __VA_ARGS__}) / sizeof(const char *) - 1)

/* The same with the values in an array. */
wf_series *wf_series_find(const wf_metric *metric, const char *const *values, size_t count);

/* Adds to a counter or a gauge. Only a gauge may be given a negative amount. */
void wf_series_add(wf_series *series, double amount);

/* Sets this worker's share of a gauge. */
void wf_series_set(wf_series *series, double value);

/* Records one value in a histogram. */
void wf_series_observe(wf_series *series, double value);

/* Gives every metric that has a series, and the runtime's own, in Prometheus's text format. The
 * waiting task owns the text, and a zero follows it. WF_INVALID if two metrics share a name. */
WF_MUST_USE wf_op wf_scrape_metrics(wf_bytes *text);

WF_PUBLIC_END

#endif
