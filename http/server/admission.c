/* Counts connections, and sheds those past the limit: a quick refusal lets a balancer or a client
 * go elsewhere, where a full backlog would only leave it waiting. */
#include "server/admission.h"

#include <weft/log.h>

#define FAREWELL_LIMIT WF_SECONDS(1)

#define OVERLOADED_REPLY                   \
    "HTTP/1.1 503 Service Unavailable\r\n" \
    "Content-Type: text/plain\r\n"         \
    "Content-Length: 37\r\n"               \
    "Retry-After: 1\r\n"                   \
    "Connection: close\r\n"                \
    "\r\n"                                 \
    "The server has too many connections.\n"

static void forget(wf_admission *self, size_t count) {
    self->count -= count;
    atomic_fetch_sub_explicit(self->total, count, memory_order_relaxed);
    wf_series_add(self->open, -(double)count);
}

static void close_admission(void *pointer) {
    wf_admission *self = pointer;
    forget(self, self->count);
}

wf_status wf_admission_open(wf_admission *self) {
    static const wf_metric open = {"weft_http_connections", "Connections open.", .kind = WF_GAUGE};
    static const wf_metric accepted = {"weft_http_connections_accepted_total",
                                       "Connections admitted.", .kind = WF_COUNTER};
    static const wf_metric shed = {"weft_http_connections_shed_total",
                                   "Connections turned away at the limit.", .kind = WF_COUNTER};

    self->open = wf_series_of(&open);
    self->accepted = wf_series_of(&accepted);
    self->shed = wf_series_of(&shed);
    return wf_own(self, close_admission, NULL);
}

WF_TASK(shed_connection, {
    wf_stream peer;
    wf_status status;
}) {
    self->status = wf_stream_put(self->peer, wf_string(OVERLOADED_REPLY));
    if (self->status == WF_OK) {
        WF_AWAIT(self->status, wf_within(FAREWELL_LIMIT, wf_flush(self->peer)));
    }
    if (self->status != WF_OK) wf_abort(self->peer);
}
WF_END;

/* Over TLS a reply would cost a handshake, which is the very load to be shed. */
static __attribute__((cold)) void turn_away(wf_admission *self, wf_stream peer) {
    wf_series_add(self->shed, 1);
    wf_log_limited(WF_LOG_WARNING, "serve HTTP: shed a connection, as max_connections is %zu",
                   self->limit);

    if (self->is_secure) {
        wf_abort(peer);
    } else {
        wf_give(wf_spawn(shed_connection, .peer = peer), peer);
    }
}

bool wf_admit(wf_admission *self, wf_stream peer) {
    size_t total = atomic_load_explicit(self->total, memory_order_relaxed);
    do {
        if (total >= self->limit) {
            turn_away(self, peer);
            return false;
        }
    } while (!atomic_compare_exchange_weak(self->total, &total, total + 1));

    self->count++;
    wf_series_add(self->open, 1);
    wf_series_add(self->accepted, 1);
    return true;
}

void wf_admission_leave(wf_admission *self) {
    forget(self, 1);
}
