/* Answers each line "TYPE NAME" of its input with one line: the records, or why there are none.
 * TYPE is ip, ipv4, ipv6, srv or txt. */
#include <stdio.h>
#include <stdlib.h>

#include <weft/net.h>
#include <weft/offload.h>

#include "support/program.h"

typedef struct request {
    char type[8];
    char name[512];
} request;

static wf_status read_request(void *context) {
    request *next = context;
    return scanf("%7s %511s", next->type, next->name) == 2 ? WF_OK : WF_CLOSED;
}

static wf_family family_of(const char *type) {
    if (strcmp(type, "ipv4") == 0) return WF_FAMILY_IPV4;
    return strcmp(type, "ipv6") == 0 ? WF_FAMILY_IPV6 : WF_FAMILY_NONE;
}

WF_TASK(print_records, {
    const request *request;
    wf_addresses addresses;
    wf_srv_records services;
    wf_txt_records texts;
}) {
    if (strcmp(self->request->type, "srv") == 0) {
        WF_TRY(wf_lookup_srv(self->request->name, &self->services));
    } else if (strcmp(self->request->type, "txt") == 0) {
        WF_TRY(wf_lookup_txt(self->request->name, &self->texts));
    } else {
        WF_TRY(wf_lookup(self->request->name, family_of(self->request->type), &self->addresses));
    }

    for (size_t index = 0; index < self->addresses.count; index++) {
        char text[WF_ADDRESS_TEXT_SIZE];
        printf("%s ", wf_ip_format(&self->addresses.items[index], text));
    }
    for (size_t index = 0; index < self->services.count; index++) {
        const wf_srv_record *each = &self->services.items[index];
        printf("%s:%d/%d/%d ", each->target, each->port, each->priority, each->weight);
    }
    for (size_t index = 0; index < self->texts.count; index++)
        printf("%s ", self->texts.items[index].data);
}
WF_END;

WF_TASK(answer_requests, {
    wf_dns_options options;
    request request;
    wf_status status;
}) {
    WF_TRY(wf_dns_configure(&self->options));

    for (;;) {
        WF_AWAIT(self->status, wf_offload(read_request, &self->request));
        if (self->status != WF_OK) break;

        /* The worker's clock has to pass the interval, for the files to be checked again. */
        WF_TRY(wf_sleep(2 * self->options.recheck_interval));
        WF_AWAIT(self->status, wf_call(print_records, &self->request));
        puts(self->status == WF_OK ? "" : wf_message(self->status));
        fflush(stdout);
    }
}
WF_END;

int main(int argc, char **argv) {
    wf_dns_options options = {.recheck_interval = 1};
    const char *port = "0";
    const example_flag flags[] = {
        {"servers", "LIST", "name servers", example_text, &options.servers, 0, NULL},
        {"port", "PORT", "their default port", example_text, &port, 0, NULL},
        {"search", "LIST", "search domains", example_text, &options.search, 0, NULL},
        {"resolv-conf", "FILE", "resolv.conf", example_text, &options.resolv_conf, 0, NULL},
        {"hosts", "FILE", "the hosts file", example_text, &options.hosts_file, 0, NULL},
        {"system", NULL, "use getaddrinfo()", example_switch, &options.system_resolver, 0, NULL},
        {0},
    };
    example_parse(&(example_program){.name = "lookup", .summary = "Looks up.", .flags = flags},
                  argc, argv);

    options.port = (uint16_t)strtoul(port, NULL, 10);
    return wf_main(NULL, answer_requests, .options = options);
}
