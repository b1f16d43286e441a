/* The limits of addresses, names, UDP and TLS. */
#include <inttypes.h>
#include <unistd.h>

#include <weft/net.h>

#include "script.h"

enum {
    DATAGRAM_BYTES = 16 * 1024,
    SMALL_DATAGRAM_BYTES = 8 * 1024
};

/* ---- Text ---- */

WF_TASK(parse, {
    wf_op (*parser)(const char *text);
    script lines;
}) {
    WF_TRY(self->parser(script_text(&self->lines)));
}
WF_END;

static wf_op parse_address(const char *text) {
    return wf_always(wf_address_parse(text, &(wf_address){0}));
}

static wf_op parse_networks(const char *text) {
    return wf_always(wf_networks_parse(text, &(wf_networks){0}));
}

static wf_op parse_proxy_header(const char *text) {
    return wf_always(wf_proxy_header_parse(wf_string(text), &(size_t){0}, &(wf_address){0}));
}

static wf_op set_search(const char *text) {
    return wf_dns_configure(&(wf_dns_options){.search = text});
}

/* A name that is looked for has been accepted. */
WF_TASK(look_up, {
    size_t label_size;
    char *name;
    wf_addresses found;
    wf_status status;
}) {
    self->name = (char *)script_text(&(script){"@", "a"});
    for (size_t dot = self->label_size; dot > 0 && dot + 1 < amount; dot += self->label_size + 1)
        self->name[dot] = '.';

    WF_AWAIT(self->status, wf_lookup(self->name, WF_FAMILY_NONE, &self->found));
    if (self->status != WF_NOT_FOUND) WF_RETURN(self->status);
}
WF_END;

WF_TASK(find_many, { wf_addresses found; }) {
    for (uint64_t count = 0; count < amount; count++) {
        char host[32];
        snprintf(host, sizeof host, "host%" PRIu64, count);
        if (wf_simulate_name("many", host) != WF_OK) WF_RETURN(outcome("no host"));
    }

    WF_TRY(wf_lookup("many", WF_FAMILY_IPV4, &self->found));
    WF_RETURN(ok_or(self->found.count == amount, "left out"));
}
WF_END;

/* ---- Files ---- */

static void remove_file(void *path) {
    remove(path);
}

/* Makes a file that lasts as long as the task, and has `text` at its end, after a comment. A very
 * large one is left as a hole. */
static wf_status write_padded(const char *path, wf_bytes text) {
    static char padding[64 * 1024];
    memset(padding, '#', sizeof padding);

    FILE *file = fopen(path, "w");
    if (!file) return outcome("no file");
    wf_own((void *)path, remove_file, NULL);

    for (uint64_t size = 0; amount < INT32_MAX && size < amount; size += sizeof padding)
        fwrite(padding, 1, sizeof padding, file);
    fseeko(file, (off_t)(amount - text.size - 1), SEEK_SET);
    fprintf(file, "\n%.*s", (int)text.size, text.data);

    bool is_written = fflush(file) == 0 && ftruncate(fileno(file), (off_t)amount) == 0;
    return ok_or(fclose(file) == 0 && is_written, "no room for the file");
}

WF_TASK(read_hosts, {
    wf_hosts_file hosts;
    wf_address found;
}) {
    WF_TRY(write_padded("hosts", wf_string("192.0.2.1 last\n")));
    WF_TRY(wf_hosts_file_read("hosts", &self->hosts));
    WF_RETURN(ok_or(wf_hosts_file_find(&self->hosts, "last", &self->found, 1) == 1, "Cut"));
}
WF_END;

WF_TASK(read_roots, {
    wf_tls_certificate certificate;
    wf_tls_client client;
}) {
    WF_TRY(wf_tls_self_signed(NULL, &self->certificate));
    WF_TRY(write_padded("roots", self->certificate.chain.text));
    WF_TRY(wf_tls_client_open(&(wf_tls_client_options){.roots.file = "roots"}, &self->client));
}
WF_END;

/* ---- UDP ---- */

WF_TASK(send_datagram, {
    const char *address;
    wf_udp socket;
    wf_address own;
    wf_datagram got;
    char buffer[WF_LARGEST_DATAGRAM];
}) {
    WF_TRY(wf_udp_bind(self->address, NULL, &self->socket));
    WF_TRY(wf_udp_local_address(self->socket, &self->own));
    WF_TRY(wf_udp_send_to(self->socket, &self->own, zeros(amount)));

    WF_TRY(wf_udp_receive(self->socket, self->buffer, sizeof self->buffer, &self->got));
    WF_RETURN(ok_or(self->got.data.size == amount, "Cut"));
}
WF_END;

WF_TASK(queue_datagrams, {
    wf_udp socket;
    uint64_t queued;
    int winner;
}) {
    WF_TRY(wf_udp_connect("127.0.0.1:9", NULL, &self->socket));

    for (; self->queued < amount; self->queued += DATAGRAM_BYTES) {
        WF_TRY(wf_first(&self->winner, wf_udp_send(self->socket, zeros(DATAGRAM_BYTES)),
                        wf_always(WF_OK)));
        WF_TRY(ok_or(self->winner == 0, "Waits"));
    }
    wf_abort(self->socket);
}
WF_END;

/* The socket's own buffer is the least there is, so what is not read ahead is lost. */
WF_TASK(leave_datagrams, {
    wf_udp socket;
    wf_address own;
    uint64_t size;
    wf_datagram got;
    wf_status status;
    char buffer[SMALL_DATAGRAM_BYTES];
}) {
    WF_TRY(wf_udp_bind("127.0.0.1:0", &(wf_udp_options){.receive_buffer_bytes = 1}, &self->socket));
    WF_TRY(wf_udp_local_address(self->socket, &self->own));
    WF_AWAIT(self->status,
             wf_within(MOMENT, wf_udp_receive(self->socket, self->buffer, 1, &self->got)));

    for (; self->size < amount; self->size += sizeof self->buffer) {
        WF_TRY(wf_udp_send_to(self->socket, &self->own, zeros(sizeof self->buffer)));
        WF_TRY(wf_sleep(WF_MICROS(1)));
    }

    for (self->size = 0; self->size < amount; self->size += self->got.data.size) {
        WF_AWAIT(self->status, wf_within(MOMENT, wf_udp_receive(self->socket, self->buffer,
                                                                sizeof self->buffer, &self->got)));
        WF_TRY(ok_or(self->status == WF_OK, "Drops"));
    }
}
WF_END;

/* ---- TLS ---- */

WF_TASK(greet_late, {
    wf_tls_client client;
    wf_stream stream;
}) {
    WF_TRY(wf_sleep((wf_duration)amount));
    WF_TRY(wf_tls_connect(self->client, self->stream, "localhost", NULL, &self->stream));
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(shake_hands, {
    wf_tls_certificate certificate;
    wf_tls_server server;
    wf_tls_client client;
    wf_stream ends[2];
}) {
    WF_TRY(wf_tls_self_signed(NULL, &self->certificate));
    WF_TRY(wf_tls_server_open(&(wf_tls_server_options){self->certificate}, &self->server));
    WF_TRY(wf_tls_client_open(&(wf_tls_client_options){self->certificate.chain}, &self->client));

    WF_TRY(wf_stream_pair(&self->ends[0], &self->ends[1]));
    WF_TRY(wf_race(NULL, wf_call(greet_late, self->client, self->ends[0]),
                   wf_tls_accept(self->server, self->ends[1], NULL, &self->ends[1])));
    wf_abort(self->ends[1]);
}
WF_END;

const probe net_probes[] = {
    PROBE("The path of a Unix socket", parse, parse_address, {"unix:@", "~"}),
    PROBE("Networks in a list, such as `trusted_proxies`", parse, parse_networks, {"@", "::1,"}),
    PROBE("A PROXY header of version 1", parse, parse_proxy_header,
          SIZED("", "PROXY UNKNOWN @\r\n", "")),
    PROBE("A datagram over IPv4", send_datagram, "127.0.0.1:0"),
    PROBE("A datagram over IPv6", send_datagram, "[::1]:0"),
    PROBE("Datagrams that wait to be sent", queue_datagrams),
    PROBE("Datagrams ahead of their reader", leave_datagrams),

    PROBE("A domain name", look_up, .label_size = 10),
    PROBE("One label of it", look_up),
    PROBE("Addresses of one family for a name", find_many),
    PROBE("Search domains", parse, set_search, {"@", "a.test "}),
    PROBE("A hosts file", read_hosts),

    PROBE("A PEM file or text", read_roots),
    PROBE("The time for a TLS handshake", shake_hands),
    {0},
};
