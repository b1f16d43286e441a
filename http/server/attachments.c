/* What middleware attaches to a request: values, and hooks for its head and its end. */
#include "server/exchange.h"

/* A hook's key is the address of its moment. The latest is first in the list. */
typedef struct wf_attachment {
    struct wf_attachment *next;
    const void *key;
    void *value;
    wf_request_hook *hook;
} wf_attachment;

static char at_head, at_end;

static wf_status attach(wf_request *request, const void *key, void *value, wf_request_hook *hook) {
    wf_attachment *attachment = wf_arena_alloc(&request->arena, sizeof *attachment);
    if (!attachment) return wf_request_out_of_memory(request);

    *attachment = (wf_attachment){request->attachments, key, value, hook};
    request->attachments = attachment;
    return WF_OK;
}

static void run_hooks(wf_request *request, const void *moment) {
    for (wf_attachment *each = request->attachments; each; each = each->next) {
        if (each->key == moment) each->hook(request, each->value);
    }
}

wf_status wf_request_set(wf_request *request, const void *key, void *value) {
    return attach(request, key, value, NULL);
}

void *wf_request_get(const wf_request *request, const void *key) {
    for (const wf_attachment *each = request->attachments; each; each = each->next) {
        if (each->key == key) return each->value;
    }
    return NULL;
}

wf_status wf_on_head(wf_request *request, wf_request_hook *hook, void *context) {
    return attach(request, &at_head, context, hook);
}

wf_status wf_on_end(wf_request *request, wf_request_hook *hook, void *context) {
    wf_status status = attach(request, &at_end, context, hook);
    if (status != WF_OK) hook(request, context);
    return status;
}

void wf_run_head_hooks(wf_request *request) {
    run_hooks(request, &at_head);
}

void wf_run_end_hooks(wf_request *request) {
    run_hooks(request, &at_end);
}
