/* A DNS server over UDP. It answers A and AAAA from a hosts file, and forwards the rest to an
 * upstream server: a task for each such query, under a deadline. */
#include <weft/net.h>

#include "support/dns_message.h"
#include "support/program.h"

#define UPSTREAM_TIMEOUT WF_SECONDS(2)

enum {
    /* For each worker. Each holds a socket; past this, a query fails at once. */
    MOST_FORWARDS = 512,

    /* More than fit in a reply. */
    MOST_ADDRESSES = 128,

    LONGEST_UPSTREAM_REPLY = 4096
};

/* What every worker reads. */
typedef struct service {
    const char *address;
    const char *hosts_path;
    const char *upstream; /* may be NULL */
    wf_hosts_file hosts;
} service;

/* A query, and the way back to its client. */
typedef struct exchange {
    const service *service;
    wf_udp socket;
    wf_datagram request;
    dns_query query;
} exchange;

static wf_op reply(const exchange *asked, dns_code code, const wf_address *addresses,
                   size_t count) {
    dns_reply message;
    bool recurses = asked->service->upstream != NULL;
    return wf_udp_reply(asked->socket, &asked->request,
                        dns_reply_build(&message, &asked->query, code, recurses, addresses, count));
}

/* A fresh socket has a random port, which makes the reply hard to forge. */
WF_TASK(relay, {
    const exchange *asked;
    wf_udp upstream;
    wf_datagram answer;
    char buffer[LONGEST_UPSTREAM_REPLY];
}) {
    WF_TRY(wf_udp_connect(self->asked->service->upstream, NULL, &self->upstream));
    WF_TRY(wf_udp_send(self->upstream, (wf_bytes){(const char *)self->asked->query.bytes,
                                                  self->asked->query.size}));

    do {
        WF_TRY(wf_udp_receive(self->upstream, self->buffer, sizeof self->buffer, &self->answer));
    } while (!dns_is_reply_to(&self->asked->query, self->answer.data));

    if (self->answer.cut) WF_RETURN(wf_fail(WF_TOO_LARGE, "the reply is longer than 4096 bytes"));
    WF_TRY(wf_udp_reply(self->asked->socket, &self->asked->request, self->answer.data));
}
WF_END;

WF_TASK(forward, {
    exchange asked;
    wf_semaphore slots;
    wf_status status;
}) {
    self->status = wf_semaphore_try_acquire(self->slots, NULL);
    if (self->status == WF_OK) {
        WF_AWAIT(self->status, wf_within(UPSTREAM_TIMEOUT, wf_call(relay, .asked = &self->asked)));
    }
    if (self->status == WF_OK) WF_RETURN(WF_OK);

    wf_log_limited(WF_LOG_WARNING, "forward %s: %s", self->asked.query.name,
                   self->status == WF_WOULD_BLOCK ? "too many at once" : wf_message(self->status));
    WF_TRY(reply(&self->asked, DNS_SERVER_FAILURE, NULL, 0));
}
WF_END;

/* Makes the reply, unless there is to be none or another task has taken the query over. */
static wf_op handle(exchange *asked, wf_semaphore slots) {
    asked->query.size = asked->request.data.size;
    dns_code flaw = dns_query_parse(&asked->query);
    if (flaw == DNS_IGNORE) return wf_always(WF_OK);
    if (flaw != DNS_NO_ERROR) return reply(asked, flaw, NULL, 0);

    const dns_query *query = &asked->query;
    wf_address addresses[MOST_ADDRESSES];
    size_t count =
        wf_hosts_file_find(&asked->service->hosts, query->name, addresses, MOST_ADDRESSES);

    bool is_ours = query->is_internet && query->family != WF_FAMILY_NONE && count > 0;
    if (!is_ours && asked->service->upstream) {
        wf_spawn(forward, .asked = *asked, .slots = slots);
        return wf_always(WF_OK);
    }

    if (!query->is_internet) return reply(asked, DNS_REFUSED, NULL, 0);
    return reply(asked, count > 0 ? DNS_NO_ERROR : DNS_NO_SUCH_NAME, addresses, count);
}

/* At shutdown it stops reading, and ends once its forwards have. */
WF_TASK(answer_queries, {
    exchange asked;
    wf_semaphore slots;
    wf_op stop;
    int winner;
    wf_status status;
}) {
    WF_TRY(wf_semaphore_open(MOST_FORWARDS, &self->slots));
    self->stop = wf_shutdown_requested();

    while (!wf_shutting_down()) {
        WF_AWAIT(self->status,
                 wf_first(&self->winner, self->stop,
                          wf_udp_receive(self->asked.socket, self->asked.query.bytes,
                                         sizeof self->asked.query.bytes, &self->asked.request)));
        if (self->status != WF_OK || self->winner == 0) continue;

        /* A reply that cannot be sent, as to port 0, is the client's loss alone. */
        WF_AWAIT(self->status, handle(&self->asked, self->slots));
    }
}
WF_END;

static wf_op answer_queries(wf_udp socket, void *shared) {
    return wf_call(answer_queries, .asked = {.service = shared, .socket = socket});
}

WF_TASK(serve, {
    service service;
    wf_udp socket;
}) {
    WF_TRY(wf_hosts_file_read(self->service.hosts_path, &self->service.hosts));

    /* A mistake in --upstream should stop the start, rather than fail every query. */
    if (self->service.upstream) {
        WF_TRY(wf_udp_connect(self->service.upstream, NULL, &self->socket));
        wf_close(self->socket);
    }

    WF_TRY(wf_udp_bind(self->service.address, NULL, &self->socket));
    if (self->service.hosts.count == 0) {
        wf_log(WF_LOG_WARNING, "%s has no names", self->service.hosts_path);
    }

    WF_TRY(example_announce_udp(self->socket));
    WF_TRY(wf_udp_serve(self->socket, answer_queries, &self->service));
}
WF_END;

int main(int argc, char **argv) {
    service settings = {0};
    const example_flag flags[] = {
        {.name = "hosts",
         .value = "FILE",
         .help = "the names to answer for, in the format of /etc/hosts (required)",
         .set = example_text,
         .target = &settings.hosts_path},
        {.name = "upstream",
         .value = "HOST:PORT",
         .help = "the server for other queries; without one, other names do not exist",
         .set = example_text,
         .target = &settings.upstream},
        {0},
    };
    example_program program = {
        .name = "dns",
        .summary = "Answers DNS queries from a hosts file, and forwards the rest.",
        .flags = flags,
        .listen = "127.0.0.1:5300",
    };
    example_parse(&program, argc, argv);

    if (!settings.hosts_path) example_refuse(&program, "--hosts FILE is required");

    settings.address = program.listen;
    return wf_main(NULL, serve, .service = settings);
}
