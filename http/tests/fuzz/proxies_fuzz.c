/* What proxies send: a PROXY header reads the same however much of it has arrived, and nothing
 * that a client puts in a forwarded header changes whom the proxy after it names. */
#include <stdlib.h>

#include <weft/endpoint.h>
#include <weft/proxy_protocol.h>

#include "fuzz.h"
#include "message/forwarded.h"

static void check_proxy_header(wf_bytes input) {
    size_t size = 0, early_size = 0;
    wf_address client, early_client;
    wf_status status = wf_proxy_header_parse(input, &size, &client);
    REQUIRE(status != WF_WOULD_BLOCK || input.size < WF_PROXY_HEADER_PREFIX);

    for (size_t length = 0; length < input.size && length <= WF_PROXY_HEADER_PREFIX; length++) {
        wf_status early =
            wf_proxy_header_parse((wf_bytes){input.data, length}, &early_size, &early_client);

        /* The reader consumes what was not enough, so that must be less than the header. */
        if (early == WF_WOULD_BLOCK) {
            REQUIRE(status != WF_OK || length < size);
            continue;
        }
        REQUIRE(early == status);
        if (status != WF_OK) break;

        REQUIRE(early_size == size && wf_address_equal(&early_client, &client));
    }
}

static wf_address client_of(wf_bytes value, bool is_standard) {
    static wf_networks proxies;
    if (proxies.count == 0) wf_networks_parse("10.0.0.0/8, ::/1", &proxies);

    wf_field fields[] = {{wf_string("X-Forwarded-Proto"), value},
                         {wf_string(is_standard ? "Forwarded" : "X-Forwarded-For"), value}};
    wf_traced_client client = {.address = {.family = WF_FAMILY_IPV4, .ip = {10}}};
    wf_trace_client((wf_fields){fields, WF_COUNT_OF(fields)}, &proxies, is_standard, &client);
    return client.address;
}

static void check_forwarded(wf_bytes input, bool is_standard) {
    client_of(input, is_standard);

    wf_bytes added = wf_string(is_standard ? ", for=\"192.0.2.1:80\"" : ", 192.0.2.1");
    char *both = malloc(input.size + added.size);
    memcpy(both, input.data, input.size);
    memcpy(both + input.size, added.data, added.size);

    wf_address client = client_of((wf_bytes){both, input.size + added.size}, is_standard);
    REQUIRE(
        wf_address_equal(&client, &(wf_address){.family = WF_FAMILY_IPV4, .ip = {192, 0, 2, 1}}));
    free(both);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_bytes input = {(const char *)data, size};
    check_proxy_header(input);
    check_forwarded(input, false);
    check_forwarded(input, true);
    return 0;
}
