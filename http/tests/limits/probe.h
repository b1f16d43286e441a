/* A probe takes one limit of docs/limits.md to a given amount, and tells what happened.
 *
 * It is a task that runs in a simulation, beside a server with the default options. It succeeds if
 * the amount was accepted whole. Otherwise it fails, with the status that the library gave or with
 * an outcome in words. No probe knows its limit: test_limits.py takes that from the table. */
#ifndef WF_TESTS_PROBE_H
#define WF_TESTS_PROBE_H

#include <weft/http.h>
#include <weft/runtime.h>

typedef struct probe {
    const char *row;   /* its first cell; a row may have several probes */
    uint64_t farthest; /* if not 0: beyond it the probe is too dear, or meets another limit */
    const wf_task_type *type;
    const void *frame;
    const char *variable; /* of the environment, which is set to the amount */
} probe;

#define PROBE_UP_TO(farthest, row, name, ...)                \
    {                                                        \
        row, farthest, &name##_task, &(const name##_frame) { \
            __VA_ARGS__                                      \
        }                                                    \
    }
#define PROBE(...) PROBE_UP_TO(0, __VA_ARGS__)
#define PROBE_VARIABLE(row, name) \
    { row, .variable = name }

/* Each ends with {0}. */
extern const probe runtime_probes[], net_probes[], server_probes[], h2_probes[], client_probes[],
    websocket_probes[], setting_probes[];

/* A simulation has no name servers, so these run on real sockets, with no server beside them. */
extern const probe resolver_probes[];

/* In bytes, items or nanoseconds. */
extern uint64_t amount;

/* Leaves the time so far out of what the probe is said to have taken. */
void restart_stopwatch(void);

#define OUTCOME WF_FIRST_USER_ERROR
#define outcome(...) wf_fail(OUTCOME, __VA_ARGS__)

static inline wf_status ok_or(bool holds, const char *otherwise) {
    return holds ? WF_OK : outcome("%s", otherwise);
}

/* Long enough for all to happen that waits for no deadline. */
#define MOMENT WF_MILLIS(200)

#endif
