/* Undoes the gzip content coding, a bounded piece at a time. It does no IO. */
#ifndef WF_CLIENT_GUNZIP_H
#define WF_CLIENT_GUNZIP_H

#include <weft/status.h>

#include "message/arena.h"

typedef struct wf_gunzip wf_gunzip;

/* It holds nothing outside `arena`. NULL if there is no memory. */
wf_gunzip *wf_gunzip_make(wf_arena *arena);

/* Gives it the next bytes, once wf_gunzip_next() has used up the last. They must last as long. */
void wf_gunzip_feed(wf_gunzip *gunzip, wf_bytes input);

/* Lends the next piece of output until the next call. It is empty if more input is needed. */
wf_status wf_gunzip_next(wf_gunzip *gunzip, wf_bytes *piece);

/* Says that there is no more input. WF_TRUNCATED if that is too early. */
wf_status wf_gunzip_end(const wf_gunzip *gunzip);

#endif
