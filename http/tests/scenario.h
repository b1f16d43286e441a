/* A simulated deployment of Weft's own parts: a client, perhaps a proxy, and an origin server.
 *
 * The client runs errands at the same time, while the network misbehaves. An errand may fail where
 * something gives it cause, but what succeeds must be whole and right; and once all is calm again,
 * the same client and servers must work. A breach of that is WF_FAILED. */
#ifndef WF_TESTS_SCENARIO_H
#define WF_TESTS_SCENARIO_H

#include <weft/http.h>
#include <weft/runtime.h>

typedef enum errand_kind {
    ERRAND_ECHO,     /* a whole body each way */
    ERRAND_STREAM,   /* a streamed body each way, at the same time */
    ERRAND_DOWNLOAD, /* by way of a redirect, and compressed */
    ERRAND_CUT,      /* the handler fails within the body */
    ERRAND_ABANDON,  /* the client leaves within the body */
    ERRAND_IGNORED,  /* the handler answers without reading the body */
    ERRAND_CHAT,     /* over a WebSocket */
    ERRAND_KINDS,

    ERRAND_FILE = ERRAND_KINDS /* from /file/SIZE, which only a server with files has */
} errand_kind;

typedef struct scenario_plan {
    bool is_secure, is_proxied, prefers_http2;

    unsigned errands; /* a bit for each kind */
    size_t largest_body;

    bool has_storms;    /* partitions and resets */
    bool has_deadlines; /* that end errands at any moment */
    bool has_shutdown;  /* at any moment */
} scenario_plan;

/* Runs a plan once. If it is NULL, the seed chooses one. */
wf_status scenario_run(const wf_simulation *settings, const scenario_plan *plan);

/* Runs `count` seeds from `first`. Each seed chooses its own plan, and its network's settings. */
wf_status scenario_sweep_seeds(uint64_t first, uint64_t count);

/* Sweep one plan. A cancellation hits the errands, or with `hits_all` the servers too. */
wf_status scenario_sweep_cancellations(const wf_simulation *settings, const scenario_plan *plan,
                                       bool hits_all);
wf_status scenario_sweep_allocations(const wf_simulation *settings, const scenario_plan *plan);

/* ---- Between the scenario's own files ---- */

enum {
    SCENARIO_LARGEST_BODY = 600000
};

/* What every body holds: the first `size` bytes of one text, in which no short run repeats. */
wf_bytes scenario_text(size_t size);

extern const wf_route scenario_routes[];

typedef struct errand {
    errand_kind kind;
    wf_client client;
    bool is_secure, prefers_http2;
    size_t size;
    const char *authority; /* the server's name and port */
} errand;

/* Fails with WF_FAILED if what it gets is wrong, and with WF_REFUSED for a 5xx. */
WF_MUST_USE wf_op errand_run(errand job);

#endif
