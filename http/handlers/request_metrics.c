/* Counts and times requests. No label takes its value from what a client wrote. */
#include <stdio.h>

#include <weft/http_observe.h>

#include "server/exchange.h"

enum {
    CACHE_SIZE = 127,
    MOST_SERIES = 10000
};

static const wf_metric requests = {"weft_http_requests_total", "Requests that have ended.",
                                   .labels = {"method", "route", "status"},
                                   .max_series = MOST_SERIES};

static const wf_metric durations = {
    "weft_http_request_duration_seconds", "From a request's head until its handlers ended.",
    WF_HISTOGRAM, .labels = {"method", "route", "status"}, .max_series = MOST_SERIES};

/* Spares most requests the writing and hashing of their labels. */
typedef struct wf_request_series {
    const wf_endpoint *endpoint;
    const char *method;
    int status;
    wf_series *count, *duration;
} wf_request_series;

static const char *method_label(const char *method) {
    static const char *const known[] = {"GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"};

    for (size_t i = 0; i < WF_COUNT_OF(known); i++) {
        if (strcmp(method, known[i]) == 0) return known[i];
    }
    return "other";
}

static __attribute__((cold)) void find_series(wf_request_series *entry) {
    const char *route = entry->endpoint->pattern ? entry->endpoint->pattern : "unmatched";
    char status[16] = "aborted";
    if (entry->status != 0) (void)snprintf(status, sizeof status, "%d", entry->status);

    entry->count = wf_series_of(&requests, entry->method, route, status);
    entry->duration = wf_series_of(&durations, entry->method, route, status);
    if (!entry->count || !entry->duration) entry->endpoint = NULL;
}

static void record(wf_request *request, void *start) {
    const wf_endpoint *endpoint = request->match.endpoint;
    const char *method = method_label(wf_method(request));
    int status = wf_reply_is_complete(request) ? wf_reply_status(request) : 0;

    uintptr_t key = (uintptr_t)endpoint + (uintptr_t)method + (uintptr_t)status;
    wf_request_series *entry = &request->service->request_series[key % CACHE_SIZE];
    if (entry->endpoint != endpoint || entry->method != method || entry->status != status) {
        *entry = (wf_request_series){.endpoint = endpoint, .method = method, .status = status};
        find_series(entry);
    }

    wf_series_add(entry->count, 1);
    wf_series_observe(entry->duration, (double)(wf_now() - *(const wf_time *)start) / 1e9);
}

/* The cache has the router's pointers in it, so it lasts only as long as the server. */
static bool make_cache(wf_http_service *service) {
    wf_resource ownership;
    void *cache = wf_task_alloc(CACHE_SIZE * sizeof(wf_request_series), &ownership);
    if (cache && wf_give(service->task, ownership) == WF_OK) service->request_series = cache;
    return service->request_series != NULL;
}

/* The start is that of the batch, which costs no reading of the clock and counts the time that the
 * request spent behind others. */
wf_status wf_measure_requests(wf_request *request) {
    wf_time *start = wf_arena_alloc(&request->arena, sizeof *start);
    if (!start || (!request->service->request_series && !make_cache(request->service))) {
        return wf_request_out_of_memory(request);
    }

    *start = wf_recent();
    wf_status status = wf_on_end(request, record, start);
    return status == WF_OK ? wf_pass(request) : status;
}
