/* A worker, and the run that it belongs to.
 *
 * A worker's thread alone touches its members, except for those at the end, and for the samples
 * that the watchdog takes. */
#ifndef WF_TASK_WORKER_H
#define WF_TASK_WORKER_H

#include <pthread.h>
#include <stdatomic.h>

#include <weft/primitive.h>
#include <weft/run.h>

#include "io/driver.h"
#include "observe/timeline.h"
#include "observe/watchdog.h"
#include "task/heap.h"
#include "task/mailbox.h"
#include "task/timer.h"

/* Waits that one turn may pass without suspending. */
enum {
    WF_TURN_BUDGET = 128
};

typedef struct wf_runtime wf_runtime;
typedef struct wf_task_node wf_task_node;

typedef struct wf_worker {
    /* The task whose turn it is; between turns, the root. */
    wf_task_node *task;
    wf_task_node *queue_front, **queue_back;
    struct wf_node *spent; /* see operation.h */
    int budget;            /* waits that may still pass in this turn without suspending */
    uint32_t generation;   /* of the newest node */
    int depth;             /* calls that are running inside their caller's turn */
    int index;             /* not next to `generation`: see wf_handle_store() */
    uintptr_t stack_top;   /* every local of a turn lies below this */

    wf_worker_statistics statistics;
    size_t external_waits; /* armed primitives that something outside can make ready */
    size_t joined_waits;   /* those of them that wait for work elsewhere, such as a job */
    wf_link chores;
    wf_link unpublished; /* calls bound for other workers, until this turn ends */
    wf_task_node *sampled_task;
    wf_time sampled_at;
    unsigned spawns;

    wf_runtime *runtime;
    wf_driver *driver; /* it is polled while statistics.live.sockets is not zero */
    wf_time recent;
    wf_task_node *root; /* the parent of the service scope, main, and guests */
    wf_task service;
    void **slots;
    size_t slot_count;
    bool was_handed_tasks; /* by another thread, since it last lingered */
    wf_link shutdown_waiters;
    wf_mail shutdown_mail, end_service_mail, stop_mail;
    pthread_t thread;

    wf_heap heap;
    wf_timers timers;
    wf_timeline timeline;

    /* What other threads touch, on cache lines of its own. */
    _Alignas(64) wf_mailbox mailbox;
    _Alignas(64) pthread_mutex_t offers_lock;
    wf_link offers;      /* portable calls that an idle worker may take */
    _Atomic size_t load; /* connections held, for listeners to balance by */
    _Atomic uint64_t long_turns;
} wf_worker;

struct wf_runtime {
    wf_config config;
    int cores; /* that the process may use */
    wf_worker **workers;
    int thread_count; /* the workers, and the hub if it is not one of them */

    /* Where what the workers share lives: listeners and signals. With one worker it is that
     * worker. With more it is an IO thread, which runs the same loop but none of the program's
     * tasks, and has the index after theirs. */
    wf_worker *hub;

    struct wf_thread_pool *blocking_pool;
    struct wf_schedule *schedule; /* NULL unless the run is simulated */

    wf_watchdog watchdog;

    _Atomic bool shutdown_begun;
    _Atomic bool is_restarting, has_successor;
    _Alignas(64) _Atomic size_t offer_count;
    _Atomic int scopes_left; /* main and the service scopes */
    wf_task main;
    wf_status main_status;
    wf_timer grace;

    /* Guards start-up and the search for a deadlock; never taken while there is work. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int threads_reported;
    int threads_stuck;
    wf_status start_status;
    char message[WF_MESSAGE_SIZE]; /* of a failure to start, or of the main task */
};

/* NULL on a thread that is not a worker. */
extern _Thread_local wf_worker *wf_this_worker;

/* wf_this_worker, for calls that make no sense elsewhere: there it is a panic. */
static inline wf_worker *wf_worker_required(void) {
    wf_worker *worker = wf_this_worker;
    if (WF_UNLIKELY(!worker)) wf_panic("this call works only inside a task");
    return worker;
}

/* Whether `pointer` is in the running turn's part of the stack. The slack allows for the locals of
 * a function that this is inlined into. */
static inline bool wf_worker_stack_holds(const wf_worker *worker, const void *pointer) {
    const uintptr_t slack = 16384;
    uintptr_t bottom = (uintptr_t)__builtin_frame_address(0) - slack;
    return (uintptr_t)pointer - bottom < worker->stack_top - bottom;
}

/* Runs turns, timers, mail and IO until the root task has ended and every socket is closed. */
void wf_worker_loop(wf_worker *worker);

#endif
