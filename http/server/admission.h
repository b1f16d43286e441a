/* The cap on a server's connections, and their metrics. */
#ifndef WF_SERVER_ADMISSION_H
#define WF_SERVER_ADMISSION_H

#include <stdatomic.h>

#include <weft/metrics.h>
#include <weft/stream.h>

/* One worker's part. */
typedef struct wf_admission {
    _Atomic size_t *total; /* of every worker's connections */
    size_t limit;
    bool is_secure;

    size_t count;
    wf_series *open, *accepted, *shed;
} wf_admission;

/* For one whose first three members are set. It lasts until the running task ends. */
wf_status wf_admission_open(wf_admission *admission);

/* Counts a new connection; or, at the limit, turns it away and gives false. */
bool wf_admit(wf_admission *admission, wf_stream peer);

/* For a connection that was admitted, as it ends. A cancelled server need not call it. */
void wf_admission_leave(wf_admission *admission);

#endif
