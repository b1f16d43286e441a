/* DNS messages. A reply gives the resolver sorted records that lie within its answer, or an error.
 * Any query gets a reply from the dns example that fits, and in which c-ares finds its address. */
#include <weft/run.h>
#include <weft/simulation.h>

#include "dns/reply.h"
#include "fuzz.h"
#include "support/dns_message.h"

static void check_services(const wf_answer *answer, wf_bytes block) {
    const wf_srv_record *records = (const wf_srv_record *)answer->items;
    for (size_t i = 0; i < answer->count; i++) {
        REQUIRE(lies_within((wf_bytes){records[i].target, strlen(records[i].target) + 1}, block));
        REQUIRE(i == 0 || records[i - 1].priority <= records[i].priority);
    }
}

static void check_texts(const wf_answer *answer, wf_bytes block) {
    const wf_bytes *records = (const wf_bytes *)answer->items;
    for (size_t i = 0; i < answer->count; i++) {
        REQUIRE(lies_within((wf_bytes){records[i].data, records[i].size + 1}, block));
        REQUIRE(records[i].data[records[i].size] == '\0');
    }
}

static void check_reply(wf_bytes message, wf_question_type type) {
    wf_answer *answer;
    const wf_question question = {.type = (char)type};
    const unsigned char *bytes = (const unsigned char *)message.data;
    if (wf_reply_read_records(&question, bytes, (int)message.size, &answer) != WF_OK) return;

    REQUIRE(answer->count > 0 && answer->count < message.size);
    REQUIRE(answer->lifetime >= 0 && answer->lifetime <= WF_SECONDS(INT32_MAX));

    wf_bytes block = {(const char *)answer, answer->size};
    (type == WF_ASK_SRV ? check_services : check_texts)(answer, block);
    wf_answer_release(answer);
}

static void check_query(wf_bytes message) {
    dns_query query = {.size = message.size};
    if (message.size > sizeof query.bytes) return;
    memcpy(query.bytes, message.data, message.size);

    dns_code code = dns_query_parse(&query);
    if (code == DNS_IGNORE) return;

    wf_address addresses[100];
    for (size_t i = 0; i < WF_COUNT_OF(addresses); i++)
        addresses[i] = (wf_address){.family = i % 2 ? WF_FAMILY_IPV6 : WF_FAMILY_IPV4, .ip = {192}};

    dns_reply reply;
    size_t count = code == DNS_NO_ERROR ? WF_COUNT_OF(addresses) : 0;
    wf_bytes built = dns_reply_build(&reply, &query, code, true, addresses, count);
    REQUIRE(built.size <= query.reply_limit && dns_is_reply_to(&query, built));
    REQUIRE(!dns_is_reply_to(&query, message));
    if (count == 0 || query.family != WF_FAMILY_IPV4) return;

    /* c-ares also refuses names that no host can have. */
    struct ares_addrttl first;
    int found = 1;
    if (ares_parse_a_reply(reply.bytes, (int)reply.size, NULL, &first, &found) == ARES_SUCCESS)
        REQUIRE(found == 1 && memcmp(&first.ipaddr, addresses[0].ip, 4) == 0);
}

/* An answer takes its memory from a worker. */
WF_TASK(on_worker, { wf_bytes message; }) {
    check_reply(self->message, WF_ASK_SRV);
    check_reply(self->message, WF_ASK_TXT);
    check_query(self->message);
}
WF_END;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_counts leaks;
    const wf_config config = {.simulation = &(wf_simulation){0}, .leaks = &leaks};
    REQUIRE(wf_run(&config, on_worker, .message = {(const char *)data, size}) == WF_OK);
    REQUIRE(leaks.heap_blocks == 0);
    return 0;
}
