/* What monitors ask for: health, readiness and metrics. */
#include <weft/http_observe.h>

#include <weft/http_reply.h>
#include <weft/runtime.h>

static wf_status reply_uncached(wf_request *request, int status, wf_bytes body) {
    wf_set_header(request, "Cache-Control", "no-store");
    return wf_reply(request, status, body);
}

wf_status wf_serve_health(wf_request *request) {
    return reply_uncached(request, 200, wf_string("ok\n"));
}

wf_status wf_serve_readiness(wf_request *request) {
    bool is_leaving = wf_shutting_down() && !wf_has_successor();
    return reply_uncached(request, is_leaving ? 503 : 200,
                          wf_string(is_leaving ? "draining\n" : "ready\n"));
}

WF_TASK(serve_metrics, {
    wf_request *request;
    wf_bytes text;
}) {
    WF_TRY(wf_scrape_metrics(&self->text));
    wf_set_header(self->request, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    WF_RETURN(reply_uncached(self->request, 200, self->text));
}
WF_END;

wf_status wf_serve_metrics(wf_request *request) {
    return wf_continue(request, serve_metrics, .request = request);
}
