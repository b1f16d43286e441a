/* Single-flight: a table of the work in flight, by key, on one worker.
 *
 * A flight is counted: once for its work, and once for each operation that has joined it. So the
 * result is still there for a waiter that was not watching when it landed. A task on another worker
 * sends a call to wait here in its place. */
#include <weft/single_flight.h>

#include <stdlib.h>

#include <weft/memory.h>
#include <weft/primitive.h>
#include <weft/table.h>
#include <weft/worker.h>

typedef struct table {
    wf_single_flight_options options;
    wf_table by_key;
    wf_link in_flight;
} table;

typedef struct flight {
    table *table; /* which has it until it lands */
    wf_table_entry entry;
    wf_link link;
    wf_link waiters;
    size_t references;
    size_t size;
    wf_single_flight_options options;
    wf_task task;
    wf_status status;
    char *message;
    char *key; /* it follows the result */
    _Alignas(max_align_t) char result[];
} flight;

typedef struct passenger {
    wf_waiter waiter;
    wf_single_flight flights;
    flight *flight;
    wf_status refusal; /* why it has no flight */
    void *output;
    char key[];
} passenger;

static char *copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = wf_alloc_shared(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

/* ---- Flights ---- */

static bool has_landed(const flight *work) {
    return !wf_link_is_listed(&work->link);
}

static void land(flight *work) {
    if (has_landed(work)) return;

    wf_table_remove(&work->table->by_key, &work->entry);
    wf_list_remove(&work->link);
    wf_waiters_wake(&work->waiters);
}

static void release_flight(flight *work) {
    if (--work->references > 0) return;

    if (work->options.destroy) work->options.destroy(work->result);
    free(work->message);
    wf_free(work, work->size);
}

/* The destructor of the working task's hold, so it runs even if that task never does. */
static void end_work(void *work) {
    land(work);
    release_flight(work);
}

/* It never fails: a failure is for the waiters, not for the parent's log or scope. */
WF_TASK(fly, {
    flight *work;
    wf_status status;
}) {
    WF_RESULT(self->status, self->work->options.work(self->work->options.context, self->work->key,
                                                     self->work->result));
    if (has_landed(self->work)) WF_RETURN(WF_OK);

    self->work->status = self->status;
    if (self->status != WF_OK) self->work->message = copy_text(wf_message(self->status));
}
WF_END;

/* The flight's status says what to report if it lands at each step. */
static void take_off(flight *work) {
    wf_resource hold;
    work->status = WF_NO_MEMORY;
    work->references++;
    if (wf_own(work, end_work, &hold) != WF_OK) return;

    wf_op call = wf_call(fly, .work = work);
    if (wf_give(call, hold) != WF_OK) {
        wf_discard(call);
        return;
    }

    work->status = WF_CANCELLED;
    work->task = wf_spawn_in(work->options.parent, call);
}

static flight *make_flight(table *flights, const char *key) {
    const wf_single_flight_options *options = &flights->options;
    size_t key_size = strlen(key) + 1;
    size_t size = sizeof(flight) + options->result_size + key_size;
    flight *work = wf_alloc(size);
    if (!work) return NULL;

    *work = (flight){.table = flights, .size = size, .options = *options};
    wf_list_init(&work->waiters);
    memset(work->result, 0, options->result_size);
    work->key = memcpy(work->result + options->result_size, key, key_size);

    wf_table_insert(&flights->by_key, &work->entry, wf_string(work->key));
    wf_list_append(&flights->in_flight, &work->link);
    return work;
}

/* ---- The table ---- */

static void revoke_table(void *state) {
    table *flights = state;

    while (!wf_list_is_empty(&flights->in_flight)) {
        flight *work = WF_CONTAINER_OF(flights->in_flight.next, flight, link);
        work->status = WF_CLOSED;
        land(work);
        wf_cancel(work->task);
    }
    wf_table_clear(&flights->by_key);
}

static const wf_resource_kind table_kind = {.name = "single-flight", .revoke = revoke_table};

wf_status wf_single_flight_open(const wf_single_flight_options *options,
                                wf_single_flight *flights) {
    *flights = (wf_single_flight){0};

    wf_task parent = options->parent.handle.node ? options->parent : wf_self();
    if (!options->work || options->result_size > PTRDIFF_MAX ||
        parent.handle.worker != wf_worker_index())
        return wf_fail(WF_INVALID, "open a single-flight: it needs work, a result of a possible "
                                   "size, and a parent on this worker");

    table *state = wf_resource_make(&table_kind, sizeof *state, &flights->handle);
    if (!state) return wf_fail(WF_NO_MEMORY, "open a single-flight: out of memory");

    state->options = *options;
    state->options.parent = parent;
    wf_list_init(&state->in_flight);
    return WF_OK;
}

/* ---- Joining ---- */

static void start_join(void *state) {
    passenger *join = state;
    table *flights = wf_resource_state(join->flights.handle, &table_kind);
    join->refusal = WF_CLOSED;
    if (!flights || !wf_task_is_alive(flights->options.parent)) return;

    wf_table_entry *running = wf_table_find(&flights->by_key, wf_string(join->key));
    join->flight =
        running ? WF_CONTAINER_OF(running, flight, entry) : make_flight(flights, join->key);
    join->refusal = WF_NO_MEMORY;
    if (!join->flight) return;

    join->flight->references++;
    if (!running) take_off(join->flight);
}

static wf_status commit_join(void *state) {
    passenger *join = state;
    const flight *work = join->flight;
    if (work && !has_landed(work)) return WF_PENDING;

    wf_status status = work ? work->status : join->refusal;
    if (work && work->message) return wf_fail(status, "%s", work->message);
    if (!work || status != WF_OK)
        return wf_fail(status, "single-flight for \"%s\": %s", join->key, wf_status_text(status));

    if (work->options.copy) return work->options.copy(join->output, work->result);
    if (work->options.result_size > 0)
        memcpy(join->output, work->result, work->options.result_size);
    return WF_OK;
}

static void arm_join(void *state) {
    passenger *join = state;
    wf_list_append(&join->flight->waiters, &join->waiter.link);
}

static void release_join(void *state) {
    passenger *join = state;
    if (join->flight) release_flight(join->flight);
}

static const wf_op_kind join_kind = {.name = "single-flight",
                                     .start = start_join,
                                     .commit = commit_join,
                                     .arm = arm_join,
                                     .withdraw = wf_waiter_withdraw,
                                     .release = release_join};

static wf_op join_here(wf_single_flight flights, const char *key, void *output) {
    size_t key_size = strlen(key) + 1;

    wf_op op;
    passenger *join = wf_op_make(&join_kind, sizeof *join + key_size, &op);
    if (join) {
        *join = (passenger){.flights = flights, .output = output};
        memcpy(join->key, key, key_size);
    }
    return op;
}

WF_TASK(stand_in, {
    wf_single_flight flights;
    const char *key;
    void *output;
}) {
    WF_TRY(join_here(self->flights, self->key, self->output));
}
WF_END;

WF_TASK(join_from_afar, { stand_in_frame request; }) {
    WF_TRY(wf_on_worker(self->request.flights.handle.worker,
                        wf_call_type(&stand_in_task, &self->request)));
}
WF_END;

wf_op wf_single_flight_join(wf_single_flight flights, const char *key, void *output) {
    wf_check_output(output);
    if (!flights.handle.node || flights.handle.worker == wf_worker_index())
        return join_here(flights, key, output);

    wf_resource hold;
    char *copy = copy_text(key);
    if (!copy || wf_own(copy, free, &hold) != WF_OK)
        return wf_always(wf_fail(WF_NO_MEMORY, "single-flight for \"%s\": out of memory", key));

    wf_op call = wf_call(join_from_afar, .request = {flights, copy, output});
    wf_give(call, hold);
    return call;
}
