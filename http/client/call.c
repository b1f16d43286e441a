/* A call from start to end: its transfers, retries and redirects, under one deadline. */
#include <weft/primitive.h>

#include "client/download.h"
#include "client/redirect.h"
#include "client/request.h"
#include "client/upload.h"

enum {
    MAX_INTERIM_RESPONSES = 32,
    MAX_RETRIES = 3,
    SHOWN_URL_BYTES = 300
};

/* ---- One transfer ---- */

/* WF_WOULD_BLOCK if a connection has yet to be found. */
static wf_status prepare_transfer(wf_response *response, bool fresh) {
    response->transfer = (wf_transfer){.request = wf_client_request_head(response),
                                       .options = &response->branch->options,
                                       .arena = &response->arena};
    wf_status status = wf_origin_acquire(response->branch, &response->url, &response->origin);
    if (status != WF_OK) return status;

    return fresh ? WF_WOULD_BLOCK : wf_origin_begin_on_idle(response->origin, &response->transfer);
}

static wf_status receive_final_head(wf_response *response, unsigned *interim_count) {
    wf_transfer *transfer = &response->transfer;
    if (response->failure != WF_OK) return wf_response_failure(response);

    do {
        wf_status status = transfer->kind->receive_head(transfer);
        if (status != WF_OK || transfer->head.status >= 200) return status;

        if (transfer->head.status == 101) {
            if (response->upgrade) return WF_OK;
            return wf_fail(WF_PROTOCOL, "the server switched protocols unasked");
        }
    } while (++*interim_count <= MAX_INTERIM_RESPONSES);

    return wf_fail(WF_TOO_LARGE, "there are more than %d interim responses", MAX_INTERIM_RESPONSES);
}

/* WF_WOULD_BLOCK until the final head has arrived. `news` is the outcome of the wait for it. */
static wf_status take_news(wf_response *response, wf_status news, unsigned *interim_count) {
    if (news != WF_OK && response->failure == WF_OK) return news;

    wf_status status = receive_final_head(response, interim_count);

    /* The server has decided against the request, and may have stopped reading it. */
    if (status == WF_OK && response->transfer.head.status / 100 != 2) wf_upload_stop(response);
    return status;
}

/* ---- The call ---- */

static bool should_retry(const wf_response *response, wf_status outcome) {
    const wf_transfer *transfer = &response->transfer;
    if (response->upload.is_spent || response->failure != WF_OK) return false;
    if (transfer->was_refused) return outcome != WF_OK;

    bool connection_was_over = outcome == WF_OK
                                   ? transfer->head.status == 408
                                   : outcome != WF_NO_MEMORY && outcome != WF_TIMED_OUT;
    return transfer->may_be_stale && connection_was_over &&
           wf_client_request_is_idempotent(response);
}

WF_TASK(obtain_response, {
    wf_response *response;
    wf_transfer *transfer;
    bool fresh;
    unsigned retries, interim_count;
    wf_status status;
}) {
    for (;;) {
        self->status = prepare_transfer(self->response, self->fresh);
        if (self->status == WF_WOULD_BLOCK) {
            WF_AWAIT(self->status,
                     wf_origin_begin(self->response->origin, self->transfer, self->fresh));
        }
        if (self->status == WF_OK) self->status = wf_upload_start(self->response);
        if (self->status == WF_OK) self->status = WF_WOULD_BLOCK;

        for (self->interim_count = 0; self->status == WF_WOULD_BLOCK;) {
            WF_AWAIT(self->status, self->transfer->kind->receivable(self->transfer));
            self->status = take_news(self->response, self->status, &self->interim_count);
        }

        if (should_retry(self->response, self->status) && self->retries++ < MAX_RETRIES) {
            /* The other idle connections are as old as the one that failed. */
            self->fresh = !self->transfer->was_refused;
            wf_response_leave_transfer(self->response);
            continue;
        }

        WF_TRY(self->status);
        if (!wf_redirect_is_due(self->response)) break;

        WF_TRY(wf_redirect_follow(self->response));
        self->fresh = false;
        self->retries = 0;
    }

    self->status = wf_download_start(self->response);
    if (self->status != WF_WOULD_BLOCK) WF_RETURN(self->status);
    WF_TRY(wf_download_rest(self->response));
}
WF_END;

/* Once the timeout has passed, only an upload's progress can have earned more time. */
static wf_duration time_left(const wf_response *response) {
    if (response->upload.progress_at == 0) return 0;
    return response->timeout - (wf_now() - response->upload.progress_at);
}

static wf_status time_out(const wf_response *response) {
    const char *awaited = "a connection";
    if (response->transfer.kind)
        awaited = response->transfer.head.status < 200 ? "the response" : "the body";

    return wf_fail(WF_TIMED_OUT, "timed out after %g s, waiting for %s",
                   (double)response->timeout / (double)WF_SECONDS(1), awaited);
}

/* A query often holds a secret, and messages end up in logs. */
static wf_status blame(const wf_response *response, wf_status status) {
    wf_bytes url = wf_url_without_query(&response->url);
    return wf_fail(status, "%s %.*s: %s", response->method.data,
                   url.size < SHOWN_URL_BYTES ? (int)url.size : SHOWN_URL_BYTES, url.data,
                   wf_message(status));
}

WF_TASK(http_call, {
    wf_response *response, **result;
    wf_duration left;
    wf_op work;
    int winner;
    wf_status status;
}) {
    self->work =
        wf_call(obtain_response, .response = self->response, .transfer = &self->response->transfer);
    do {
        self->winner = 0;
        WF_AWAIT(self->status, wf_first(&self->winner, self->work, wf_sleep(self->left)));
    } while (self->winner == 1 && self->status == WF_OK &&
             (self->left = time_left(self->response)) > 0);

    if (self->winner == 1 && self->status == WF_OK) self->status = time_out(self->response);
    if (self->status != WF_OK) WF_RETURN(blame(self->response, self->status));

    wf_give_back(self->response->resource);
    *self->result = self->response;
}
WF_END;

/* A URL that cannot be read may have a password anywhere before an @, so then it is not shown. */
static wf_op refuse(const wf_client_request *request, wf_response *response, wf_status status) {
    const char *url = request->url && !strchr(request->url, '@') ? request->url : "a URL";
    size_t size = strcspn(url, "?\r\n");

    status = wf_fail(status, "request %.*s: %s",
                     size < SHOWN_URL_BYTES ? (int)size : SHOWN_URL_BYTES, url, wf_message(status));
    wf_response_close(response);
    return wf_always(status);
}

wf_op wf_http_send(wf_client client, const wf_client_request *request, wf_response **result) {
    wf_check_output(result);

    wf_response *response = NULL;
    wf_status status = wf_response_make(client, &response);
    if (status == WF_OK) status = wf_client_request_copy(response, request);
    if (status != WF_OK) return refuse(request, response, status);

    wf_op call =
        wf_call(http_call, .response = response, .result = result, .left = response->timeout);
    wf_give(call, response->resource);
    return call;
}

wf_op wf_http_get(wf_client client, const char *url, wf_response **response) {
    return wf_http_send(client, &(wf_client_request){.url = url}, response);
}

wf_op wf_http_post(wf_client client, const char *url, const char *content_type, wf_bytes body,
                   wf_response **response) {
    const wf_client_header headers[] = {{"Content-Type", content_type}, {0}};
    const wf_client_request request = {
        .method = "POST", .url = url, .headers = content_type ? headers : NULL, .body = body};
    return wf_http_send(client, &request, response);
}
