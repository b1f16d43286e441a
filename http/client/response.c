/* A response's life, and what it tells of its head. */
#include "client/response.h"

#include <weft/memory.h>
#include <weft/transport.h>

#include "client/download.h"
#include "client/upload.h"

void wf_response_leave_transfer(wf_response *response) {
    wf_transfer *transfer = &response->transfer;
    if (transfer->kind) {
        wf_upload_stop(response);
        wf_download_stop_watching(response);
        transfer->kind->release(transfer);
        transfer->kind = NULL;
    }

    if (response->origin) wf_origin_release(response->origin);
    response->origin = NULL;
}

wf_status wf_response_fail(wf_response *response, wf_status failure) {
    if (response->failure == WF_OK) {
        const char *cause = wf_arena_copy(&response->arena, wf_string(wf_message(failure)));
        response->cause = cause ? cause : wf_status_text(failure);
        response->failure = failure;

        wf_response_leave_transfer(response);
        if (response->download.transport) wf_transport_wake(response->download.transport);
    }
    return wf_response_failure(response);
}

wf_status wf_response_failure(const wf_response *response) {
    return response->failure == WF_OK ? WF_OK : wf_fail(response->failure, "%s", response->cause);
}

void wf_response_let_go(void *pointer) {
    wf_response *response = pointer;
    if (--response->holders > 0) return;

    wf_arena_release(&response->arena);
    wf_free(response, sizeof *response);
}

static void destroy(void *pointer) {
    wf_response *response = pointer;
    wf_response_leave_transfer(response);

    if (response->download.transport) wf_abort(response->download.stream);
    wf_buffer_free(response->download.gathered);
    wf_client_branch_release(response->branch);
    wf_response_let_go(response);
}

wf_status wf_response_make(wf_client client, wf_response **result) {
    wf_client_branch *branch;
    wf_status status = wf_client_branch_acquire(client, &branch);
    if (status != WF_OK) return status;

    wf_response *response = wf_alloc(sizeof *response);
    if (!response) {
        wf_client_branch_release(branch);
        return wf_fail(WF_NO_MEMORY, "out of memory");
    }

    memset(response, 0, offsetof(wf_response, arena));
    wf_arena_init(&response->arena, response->storage, sizeof response->storage);
    response->branch = branch;
    response->holders = 1;

    status = wf_own(response, destroy, &response->resource);
    if (status == WF_OK) *result = response;
    return status;
}

void wf_response_close(wf_response *response) {
    if (response) wf_close(response->resource);
}

wf_resource wf_response_resource(const wf_response *response) {
    return response->resource;
}

/* ---- The head ---- */

int wf_response_status(const wf_response *response) {
    return response->transfer.head.status;
}

const char *wf_response_version(const wf_response *response) {
    return wf_version_name(response->transfer.head.version);
}

const char *wf_response_url(const wf_response *response) {
    return response->url.text;
}

const char *wf_response_header(const wf_response *response, const char *name) {
    return wf_fields_get(response->transfer.head.fields, name);
}

wf_fields wf_response_headers(const wf_response *response) {
    return response->transfer.head.fields;
}

int64_t wf_response_length(const wf_response *response) {
    return response->transfer.head.length;
}

wf_status wf_response_upgrade(wf_response *response, wf_stream *connection) {
    wf_transfer *transfer = &response->transfer;
    if (transfer->head.status != 101) {
        return wf_fail(WF_UNSUPPORTED, "upgrade the connection: the server answered %d",
                       transfer->head.status);
    }
    if (!transfer->kind) return wf_fail(WF_CLOSED, "upgrade the connection: it has been taken");

    wf_status status = transfer->kind->upgrade(transfer, connection);
    wf_response_leave_transfer(response);
    return status;
}
