/* Clients, and their branches.
 *
 * A worker makes its branch when it first uses a client, and from then on never looks at the shared
 * part. A task in its service scope keeps the branch open until the client closes or the run ends;
 * responses that are under way keep its memory for longer. */
#include "client/client.h"

#include <weft/group.h>
#include <weft/memory.h>
#include <weft/worker.h>

#include "client/pool.h"

typedef struct client_state {
    wf_client_options options;
    wf_client handle;
    wf_token closed;
} client_state;

static wf_client_options with_defaults(wf_client_options options) {
    if (!options.timeout) options.timeout = WF_SECONDS(60);
    if (!options.connect_timeout) options.connect_timeout = WF_SECONDS(10);
    if (!options.stall_timeout) options.stall_timeout = WF_SECONDS(30);
    if (!options.idle_timeout) options.idle_timeout = WF_SECONDS(30);
    if (!options.max_connections) options.max_connections = 256;
    if (!options.max_origins) options.max_origins = 100;
    if (!options.max_body_size) options.max_body_size = (size_t)16 * 1024 * 1024;
    if (!options.max_head_size) options.max_head_size = (size_t)64 * 1024;
    if (!options.max_fields) options.max_fields = 256;
    if (!options.max_redirects) options.max_redirects = 10;
    return options;
}

/* ---- Branches ---- */

static void init_branches(void *list) {
    wf_list_init(list);
}

static wf_worker_slot branches = {.size = sizeof(wf_link), .init = init_branches};

static wf_client_branch *find_branch(wf_link *list, wf_client client) {
    WF_LIST_EACH (link, list) {
        wf_client_branch *branch = WF_CONTAINER_OF(link, wf_client_branch, link);
        if (branch->client.handle.node == client.handle.node &&
            branch->client.handle.generation == client.handle.generation) {
            return branch;
        }
    }
    return NULL;
}

void wf_client_branch_release(wf_client_branch *branch) {
    if (--branch->references > 0) return;

    wf_close(branch->system_tls);
    wf_close(branch->system_tls_lock);
    wf_free(branch, sizeof *branch);
}

static void close_branch(void *pointer) {
    wf_client_branch *branch = pointer;
    wf_list_remove(&branch->link);
    wf_origins_close(branch);
    wf_client_branch_release(branch);
}

static wf_client_branch *open_branch(wf_link *list, const client_state *client) {
    wf_client_branch *branch = wf_alloc(sizeof *branch);
    if (!branch) return NULL;

    *branch =
        (wf_client_branch){.client = client->handle, .options = client->options, .references = 1};
    wf_list_init(&branch->used_origins);
    wf_list_init(&branch->unused_origins);
    wf_list_append(list, &branch->link);

    wf_resource ownership;
    if (wf_own(branch, close_branch, &ownership) != WF_OK) return NULL;

    wf_op closing = client->closed.handle.node ? wf_token_cancelled(client->closed) : wf_never();
    wf_task keeper = wf_spawn_in(wf_service(), closing);
    return wf_give(keeper, ownership) == WF_OK ? branch : NULL;
}

/* ---- Clients ---- */

/* The other workers hear of it through the token. This one must refuse the very next call. */
static void release_client(void *state, bool clean) {
    (void)clean;
    const client_state *client = state;
    wf_close(client->closed);

    wf_link *list = wf_worker_local(&branches);
    wf_client_branch *branch = list ? find_branch(list, client->handle) : NULL;
    if (branch) wf_list_remove(&branch->link);
}

static const wf_resource_kind client_kind = {
    .name = "HTTP client", .shared = true, .release = release_client};

static const char *find_bad_option(const wf_client_options *options) {
    if (options->timeout < 0) return "timeout";
    if (options->connect_timeout < 0) return "connect_timeout";
    if (options->stall_timeout < 0) return "stall_timeout";
    if (options->idle_timeout < 0) return "idle_timeout";
    if (options->max_head_size > INT32_MAX) return "max_head_size";
    if ((unsigned)options->versions > WF_CLIENT_HTTP2_ONLY) return "versions";
    return NULL;
}

wf_status wf_client_open(const wf_client_options *options, wf_client *client) {
    client_state made = {.options = with_defaults(options ? *options : (wf_client_options){0})};

    const char *bad = find_bad_option(&made.options);
    if (bad) return wf_fail(WF_INVALID, "open an HTTP client: `%s` is out of range", bad);

    wf_status status = wf_token_open(&made.closed);
    if (status != WF_OK) return status;
    made.closed.handle = wf_resource_detach(made.closed.handle);

    client_state *state = wf_resource_make(&client_kind, sizeof *state, &made.handle.handle);
    if (!state) {
        wf_close(made.closed);
        return wf_fail(WF_NO_MEMORY, "open an HTTP client: out of memory");
    }

    *state = made;
    *client = made.handle;
    return WF_OK;
}

/* False if it is closed. */
static bool read_client(wf_client client, client_state *copy) {
    if (!client.handle.node) {
        *copy = (client_state){.options = with_defaults((wf_client_options){0})};
        return true;
    }

    client_state *state = wf_resource_lock(client.handle, &client_kind);
    if (!state) return false;

    *copy = *state;
    wf_resource_unlock(state);
    return true;
}

wf_status wf_client_branch_acquire(wf_client client, wf_client_branch **branch) {
    wf_link *list = wf_worker_local(&branches);
    *branch = list ? find_branch(list, client) : NULL;

    if (list && !*branch) {
        client_state state;
        if (!read_client(client, &state)) return wf_fail(WF_CLOSED, "the client is closed");
        *branch = open_branch(list, &state);
    }
    if (!*branch) return wf_fail(WF_NO_MEMORY, "out of memory");

    (*branch)->references++;
    return WF_OK;
}
