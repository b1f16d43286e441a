/* Counts what is alive, by asking the workers and the allocator. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "census.h"

enum {
    CENSUS_SIZE = 256
};

static size_t bytes_at_start;

/* ASan brings its own allocator, whose figure leaves out the quarantine. */
static size_t allocated_bytes(void) {
    size_t (*ask_sanitizer)(void) = dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes");
    if (ask_sanitizer) return ask_sanitizer();

    struct mallinfo2 figures = mallinfo2();
    return figures.uordblks + figures.hblkhd;
}

static const char *describe(const wf_counts *counts, char text[CENSUS_SIZE]) {
    (void)snprintf(text, CENSUS_SIZE,
                   "{\"tasks\": %zu, \"operations\": %zu, \"resources\": %zu, \"leases\": %zu, "
                   "\"sockets\": %zu, \"heap blocks\": %zu, \"allocated bytes\": %zu}\n",
                   counts->tasks, counts->operations, counts->resources, counts->leases,
                   counts->sockets, counts->heap_blocks, allocated_bytes() - bytes_at_start);
    return text;
}

WF_TASK(add_counts, { wf_counts *total; }) {
    wf_counts live = wf_statistics().live;
    self->total->tasks += live.tasks;
    self->total->operations += live.operations;
    self->total->resources += live.resources;
    self->total->leases += live.leases;
    self->total->sockets += live.sockets;
    self->total->heap_blocks += live.heap_blocks;
}
WF_END;

WF_TASK(take_census, {
    wf_request *request;
    wf_counts total;
    int worker;
    char text[CENSUS_SIZE];
}) {
    /* By the next turn the connection has begun its own waits, on whichever worker it is. */
    WF_TRY(wf_pause());

    for (; self->worker < wf_worker_count(); self->worker++)
        WF_TRY(wf_on_worker(self->worker, wf_call(add_counts, .total = &self->total)));

    WF_RETURN(wf_reply(self->request, 200, wf_string(describe(&self->total, self->text))));
}
WF_END;

wf_status soak_serve_census(wf_request *request) {
    return wf_continue(request, take_census, .request = request);
}

static const wf_counts *last_counts;

static void print_census(void) {
    char text[CENSUS_SIZE];
    (void)fputs(describe(last_counts, text), stderr);
}

void soak_print_census_at_exit(const wf_counts *leaks) {
    bytes_at_start = allocated_bytes();
    last_counts = leaks;
    (void)atexit(print_census);
}
