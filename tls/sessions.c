/* Keeps a client's sessions by server, each server's in one row. */
#include "sessions.h"

#include <stdlib.h>

#include <openssl/lhash.h>

typedef struct wf_saved_session {
    SSL_SESSION *session;
    char server[];
} wf_saved_session;

static wf_saved_session **row_of(wf_session_cache *cache, const char *server) {
    return cache->rows[OPENSSL_LH_strhash(server) % WF_SESSION_ROWS];
}

static void discard(wf_saved_session *saved) {
    if (saved) SSL_SESSION_free(saved->session);
    free(saved);
}

void wf_session_cache_put(wf_session_cache *cache, const char *server, const SSL_SESSION *session) {
    size_t size = strlen(server) + 1;
    wf_saved_session *saved = malloc(sizeof *saved + size);
    if (!saved) return;

    memcpy(saved->server, server, size);
    saved->session = SSL_SESSION_dup(session);

    /* Each moves one place on, up to the first gap. Without a gap, the oldest falls out. */
    wf_saved_session **row = row_of(cache, server);
    for (int i = 0; saved && saved->session && i < WF_SESSIONS_PER_ROW; i++) {
        wf_saved_session *older = row[i];
        row[i] = saved;
        saved = older;
    }
    discard(saved);
}

SSL_SESSION *wf_session_cache_take(wf_session_cache *cache, const char *server) {
    wf_saved_session **row = row_of(cache, server);

    for (int i = 0; i < WF_SESSIONS_PER_ROW; i++) {
        if (!row[i] || strcmp(row[i]->server, server) != 0) continue;

        SSL_SESSION *session = row[i]->session;
        if (SSL_SESSION_get_protocol_version(session) < TLS1_3_VERSION) {
            return SSL_SESSION_dup(session);
        }

        /* Using a TLS 1.3 ticket twice would let an observer link the connections. */
        free(row[i]);
        row[i] = NULL;
        return session;
    }
    return NULL;
}

void wf_session_cache_free(wf_session_cache *cache) {
    for (int row = 0; row < WF_SESSION_ROWS; row++) {
        for (int i = 0; i < WF_SESSIONS_PER_ROW; i++)
            discard(cache->rows[row][i]);
    }
}
