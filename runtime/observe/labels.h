/* What Prometheus allows in names, and how label values are written for it. */
#ifndef WF_OBSERVE_LABELS_H
#define WF_OBSERVE_LABELS_H

#include <weft/metrics.h>

enum {
    WF_LONGEST_METRIC_NAME = 100,
    WF_LONGEST_LABEL_VALUE = 200,

    /* Every byte of a value may need an escape. */
    WF_LABELS_SIZE = WF_MOST_LABELS * (WF_LONGEST_METRIC_NAME + 2 * WF_LONGEST_LABEL_VALUE + 8)
};

/* Panics if `metric` is malformed. */
void wf_metric_check(const wf_metric *metric);

/* Writes `a="x",b="y"` and a zero, for a metric that has been checked. */
wf_bytes wf_labels_format(const wf_metric *metric, const char *const *values, size_t count,
                          char text[WF_LABELS_SIZE]);

#endif
