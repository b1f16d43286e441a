/* Connecting by name and shaking hands, as one operation. */
#include <weft/tls_client.h>

#include <weft/net.h>
#include <weft/primitive.h>

/* The arguments, copied. */
typedef struct dialling {
    wf_tls_client client;
    wf_tls_options options;
    char host[WF_NAME_SIZE];
    uint16_t port;
    char alpn[];
} dialling;

WF_TASK(tls_dial, {
    const dialling *plan;
    wf_stream *result;
    wf_stream lower;
}) {
    WF_TRY(wf_connect_host(wf_string(self->plan->host), self->plan->port, NULL, &self->lower));
    WF_TRY(wf_tls_connect(self->plan->client, self->lower, self->plan->host, &self->plan->options,
                          self->result));
    wf_give_back(*self->result);
}
WF_END;

wf_op wf_tls_dial(wf_tls_client client, const char *address, const wf_tls_options *options,
                  wf_stream *stream) {
    wf_check_output(stream);

    wf_bytes host;
    uint16_t port;
    wf_status status = wf_host_port_split(address, &host, &port);
    if (status != WF_OK) return wf_always(status);
    if (host.size >= WF_NAME_SIZE) {
        return wf_always(wf_fail(WF_INVALID, "connect to %s: the name is too long", address));
    }

    wf_bytes alpn = wf_string(options && options->alpn ? options->alpn : "");
    wf_resource memory;
    dialling *plan = wf_task_alloc(sizeof *plan + alpn.size + 1, &memory);
    if (!plan) return wf_always(wf_fail(WF_NO_MEMORY, "connect to %s: out of memory", address));

    plan->client = client;
    plan->port = port;
    if (options) plan->options = *options;
    plan->options.alpn = memcpy(plan->alpn, alpn.data, alpn.size);
    memcpy(plan->host, host.data, host.size);

    wf_op call = wf_call(tls_dial, .plan = plan, .result = stream);
    wf_give(call, memory);
    return call;
}
