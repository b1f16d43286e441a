/* Child processes.
 *
 * Each has a thread, which starts it, sleeps until it ends, and reaps it. That costs little beside
 * a process, takes no thread from the blocking pool, and leaves SIGCHLD to the program. The lock
 * keeps reaping apart from signalling, so a signal never reaches a process that took over the id.
 */
#include <weft/process.h>

#include <pthread.h>
#include <stdlib.h>

#include <weft/memory.h>
#include <weft/primitive.h>

#include "os/command.h"
#include "os/open_file.h"
#include "os/thread.h"
#include "sync/job.h"

#define DEFAULT_GRACE WF_SECONDS(5)

typedef struct child_record {
    wf_os_command *command;
    wf_os_child system;
    wf_duration grace;
    size_t holders; /* the resource and the operations, all on one worker */
    pthread_t thread;
    bool has_thread;
    wf_work disposal;

    pthread_mutex_t lock;
    bool is_running, is_exit_known;
    wf_exit exit;
    wf_link waiters;
} child_record;

static const char *name_of(const child_record *child) {
    return child->command->arguments[0];
}

static bool is_running(child_record *child) {
    pthread_mutex_lock(&child->lock);
    bool running = child->is_running;
    pthread_mutex_unlock(&child->lock);
    return running;
}

static wf_status stop(child_record *child, bool by_force) {
    pthread_mutex_lock(&child->lock);
    wf_status status = child->is_running ? wf_os_terminate(&child->system, by_force) : WF_OK;
    pthread_mutex_unlock(&child->lock);

    if (status == WF_OK) return WF_OK;
    return wf_fail(status, "terminate %s: %s", name_of(child), wf_message(status));
}

static void destroy(wf_work *disposal, wf_status status) {
    (void)status;
    child_record *self = WF_CONTAINER_OF(disposal, child_record, disposal);

    if (self->has_thread) pthread_join(self->thread, NULL);
    pthread_mutex_destroy(&self->lock);
    free(self->command);
    free(self);
}

static void let_go(child_record *child) {
    if (--child->holders > 0) return;

    child->disposal.done = destroy;
    if (is_running(child)) {
        stop(child, true);
        wf_thread_pool_submit(wf_blocking_pool(), &child->disposal);
    } else {
        destroy(&child->disposal, WF_OK);
    }
}

/* ---- Waiting ---- */

static const wf_resource_kind process_kind;

static child_record *child_of(wf_handle handle) {
    child_record **state = wf_resource_state(handle, &process_kind);
    return state ? *state : NULL;
}

typedef struct waiting {
    wf_waiter waiter;
    child_record *child;
    wf_handle handle;
    wf_exit *exit;
} waiting;

static wf_status judge_exit(const child_record *child) {
    if (child->exit.signal != 0)
        return wf_fail(WF_FAILED, "%s was ended by signal %d", name_of(child), child->exit.signal);
    if (child->exit.code != 0)
        return wf_fail(WF_FAILED, "%s exited with code %d", name_of(child), child->exit.code);
    return WF_OK;
}

static wf_status commit_wait(void *state) {
    waiting *self = state;
    const char *name = name_of(self->child);

    if (!child_of(self->handle)) return wf_fail(WF_CLOSED, "wait for %s: it is closed", name);
    if (is_running(self->child)) return WF_PENDING;
    if (!self->child->is_exit_known)
        return wf_fail(WF_FAILED, "wait for %s: SIGCHLD is ignored, or other code reaped it", name);
    if (!self->exit) return judge_exit(self->child);

    *self->exit = self->child->exit;
    return WF_OK;
}

static void arm_wait(void *state) {
    waiting *self = state;

    pthread_mutex_lock(&self->child->lock);
    wf_list_append(&self->child->waiters, &self->waiter.link);
    if (!self->child->is_running) wf_op_wake(self);
    pthread_mutex_unlock(&self->child->lock);
}

static void withdraw_wait(void *state) {
    waiting *self = state;

    pthread_mutex_lock(&self->child->lock);
    wf_waiter_withdraw(self);
    pthread_mutex_unlock(&self->child->lock);
}

static void release_wait(void *state) {
    let_go(((waiting *)state)->child);
}

static const wf_op_kind wait_kind = {
    .name = "process wait",
    .external = true,
    .commit = commit_wait,
    .arm = arm_wait,
    .withdraw = withdraw_wait,
    .release = release_wait,
};

wf_op wf_process_wait(wf_process process, wf_exit *exit) {
    wf_check_output(exit);
    child_record *child = child_of(process.handle);
    if (!child) return wf_always(wf_fail(WF_CLOSED, "wait for a process: it is closed"));

    wf_op op;
    waiting *self = wf_op_make(&wait_kind, sizeof *self, &op);
    if (!self) return op;

    *self = (waiting){.child = child, .handle = process.handle, .exit = exit};
    child->holders++;
    return op;
}

/* ---- Ending ---- */

static wf_status stop_process(wf_process process, bool by_force) {
    child_record *child = child_of(process.handle);
    return child ? stop(child, by_force) : wf_fail(WF_CLOSED, "terminate a process: it is closed");
}

wf_status wf_process_terminate(wf_process process) {
    return stop_process(process, false);
}

wf_status wf_process_kill(wf_process process) {
    return stop_process(process, true);
}

WF_TASK(end_process, {
    wf_process process;
    wf_duration grace;
    wf_exit exit;
    wf_status status;
}) {
    WF_TRY(wf_process_terminate(self->process));
    WF_AWAIT(self->status, wf_within(self->grace, wf_process_wait(self->process, &self->exit)));
    if (self->status != WF_TIMED_OUT) WF_RETURN(self->status);

    WF_TRY(wf_process_kill(self->process));
    WF_TRY(wf_process_wait(self->process, &self->exit));
}
WF_END;

static void dismiss_waiters(void *state) {
    child_record *self = *(child_record **)state;

    pthread_mutex_lock(&self->lock);
    wf_waiters_wake(&self->waiters);
    pthread_mutex_unlock(&self->lock);
}

static wf_op finish_process(void *state, wf_handle handle) {
    child_record *self = *(child_record **)state;
    if (!is_running(self)) return wf_always(WF_OK);
    return wf_call(end_process, .process = {.handle = handle}, .grace = self->grace);
}

static void release_process(void *state, bool clean) {
    (void)clean;
    child_record *self = *(child_record **)state;
    stop(self, true);
    let_go(self);
}

static const wf_resource_kind process_kind = {
    .name = "process",
    .dismiss = dismiss_waiters,
    .finish = finish_process,
    .release = release_process,
};

/* ---- Starting ---- */

typedef struct starting {
    child_record *child;
    wf_process *process;
    bool has_pipes; /* those of the child's that are still set are this operation's to close */
} starting;

static wf_status failure_to_start(const child_record *child, wf_status status) {
    const char *directory = child->command->directory;
    return wf_fail(status, "start %s%s%s: %s", name_of(child), directory ? " in " : "",
                   directory ? directory : "", wf_message(status));
}

static void *attend_child(void *record) {
    starting *start = record;
    child_record *child = start->child;

    wf_status status = wf_os_spawn(child->command, &child->system);
    start->has_pipes = child->is_running = status == WF_OK;
    wf_complete(start, status == WF_OK ? WF_OK : failure_to_start(child, status));
    if (status != WF_OK) return NULL;

    wf_os_await_end(&child->system);

    pthread_mutex_lock(&child->lock);
    child->is_exit_known = wf_os_reap(&child->system, &child->exit);
    child->is_running = false;
    wf_waiters_wake(&child->waiters);
    pthread_mutex_unlock(&child->lock);
    return NULL;
}

static void begin_start(void *record) {
    child_record *child = ((starting *)record)->child;

    child->has_thread = wf_thread_start(&child->thread, "weft-child", attend_child, record) == 0;
    if (!child->has_thread)
        wf_complete(record,
                    failure_to_start(child, wf_fail(WF_NO_MEMORY, "cannot start a thread")));
}

/* Starting is brief and cannot be undone halfway, so it is only joined. */
static void cancel_start(void *record) {
    (void)record;
}

static wf_status adopt_pipe(child_record *child, int number, wf_stream *stream) {
    wf_descriptor *descriptor = &child->system.pipes[number];
    if (*descriptor == WF_NO_DESCRIPTOR) return WF_OK;

    wf_open_file *end =
        wf_open_file_make(name_of(child), number == 0 ? WF_FILE_WRITE : WF_FILE_READ);
    if (!end) return wf_fail(WF_NO_MEMORY, "out of memory");

    end->descriptor = *descriptor;
    end->is_own_pipe = true;
    *descriptor = WF_NO_DESCRIPTOR;

    wf_status status = wf_stream_from_file(end, stream);
    wf_open_file_let_go(end);
    return status;
}

static wf_status commit_start(void *record) {
    starting *self = record;
    child_record *child = self->child;
    wf_process process = {.id = child->system.id};

    /* The streams come after it, so that they are closed before it. */
    child_record **state = wf_resource_make(&process_kind, sizeof(child_record *), &process.handle);
    if (!state) return failure_to_start(child, wf_fail(WF_NO_MEMORY, "out of memory"));
    *state = child;
    child->holders++;

    wf_stream *streams[WF_STANDARD_STREAMS] = {&process.input, &process.output, &process.errors};
    for (int number = 0; number < WF_STANDARD_STREAMS; number++) {
        wf_status status = adopt_pipe(child, number, streams[number]);
        if (status == WF_OK) continue;

        while (number-- > 0)
            wf_abort(*streams[number]);
        wf_abort(process);
        return failure_to_start(child, status);
    }

    *self->process = process;
    return WF_OK;
}

static void release_start(void *record) {
    starting *self = record;

    for (int number = 0; number < WF_STANDARD_STREAMS && self->has_pipes; number++)
        if (self->child->system.pipes[number] != WF_NO_DESCRIPTOR)
            wf_os_close(self->child->system.pipes[number]);
    let_go(self->child);
}

static const wf_adapter start_adapter = {"start a process", begin_start, cancel_start, commit_start,
                                         release_start};

wf_op wf_process_start(const char *const *arguments, const wf_process_options *options,
                       wf_process *process) {
    static const wf_process_options defaults;
    if (!options) options = &defaults;
    wf_check_output(process);

    wf_os_command *command;
    wf_status status = wf_command_make(arguments, options, &command);
    if (status != WF_OK) return wf_always(status);

    child_record *child = wf_alloc_shared(sizeof *child);
    if (!child) {
        free(command);
        return wf_always(wf_fail(WF_NO_MEMORY, "start %s: out of memory", arguments[0]));
    }

    wf_duration grace = options->grace > 0 ? options->grace : DEFAULT_GRACE;
    *child = (child_record){.command = command, .grace = grace, .holders = 1};
    pthread_mutex_init(&child->lock, NULL);
    wf_list_init(&child->waiters);

    wf_op op;
    starting *self = wf_adapt(&start_adapter, sizeof *self, &op);
    if (self)
        *self = (starting){.child = child, .process = process};
    else
        let_go(child);
    return op;
}
