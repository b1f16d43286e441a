/* The sessions that a client can resume: a fixed table, in which new ones push out old ones. */
#ifndef WF_TLS_SESSIONS_H
#define WF_TLS_SESSIONS_H

#include <openssl/ssl.h>

#include <weft/base.h>

enum {
    WF_SESSION_ROWS = 64,
    WF_SESSIONS_PER_ROW = 8
};

/* The zero value is empty. Its user does the locking. `server` names a host and a port. */
typedef struct wf_session_cache {
    struct wf_saved_session *rows[WF_SESSION_ROWS][WF_SESSIONS_PER_ROW]; /* newest first */
} wf_session_cache;

/* Saves a copy, if there is memory. OpenSSL spoils the original if its connection is cut. */
void wf_session_cache_put(wf_session_cache *cache, const char *server, const SSL_SESSION *session);

/* The newest session for `server`, which the caller frees; or NULL. */
SSL_SESSION *wf_session_cache_take(wf_session_cache *cache, const char *server);

void wf_session_cache_free(wf_session_cache *cache);

#endif
