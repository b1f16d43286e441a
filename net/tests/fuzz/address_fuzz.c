/* Addresses, networks, names, resolver settings and hosts files: what is accepted means what the C
 * library takes it to mean, and reads back the same. A hosts file starts with a comment. */
#include <arpa/inet.h>
#include <stdio.h>

#include <weft/endpoint.h>
#include <weft/hosts_file.h>
#include <weft/log.h>
#include <weft/networks.h>
#include <weft/run.h>
#include <weft/simulation.h>

#include "dns/name.h"
#include "dns/settings.h"
#include "fuzz.h"
#include "target.h"
#include "words.h"

static void check_ip(const char *text) {
    uint8_t expected[16];
    bool is_ipv4 = inet_pton(AF_INET, text, expected) == 1;
    bool is_ipv6 = !is_ipv4 && inet_pton(AF_INET6, text, expected) == 1;

    wf_address address;
    bool is_read = wf_ip_parse(wf_string(text), &address);
    if (strchr(text, '%')) return;

    REQUIRE(is_read == (is_ipv4 || is_ipv6));
    REQUIRE(!is_read || address.family == (is_ipv4 ? WF_FAMILY_IPV4 : WF_FAMILY_IPV6));
    REQUIRE(!is_read || memcmp(address.ip, expected, is_ipv4 ? 4 : 16) == 0);
}

static void check_address(const char *text) {
    wf_address address, again;
    if (wf_address_parse(text, &address) != WF_OK) return;

    /* An IPv4 address in IPv6 form is on no one interface, and is written without a zone. */
    wf_address unmapped = address;
    wf_address_unmap(&unmapped);
    if (unmapped.family != address.family) address.zone = 0;

    char written[WF_ADDRESS_TEXT_SIZE];
    REQUIRE(wf_address_parse(wf_address_format(&address, written), &again) == WF_OK);
    REQUIRE(wf_address_equal(&address, &again));
}

/* Each network holds its own address, and if it is alone, none that differs within its prefix. */
static void check_networks(const char *text) {
    wf_networks networks;
    if (wf_networks_parse(text, &networks) != WF_OK) return;

    for (size_t i = 0; i < networks.count; i++) {
        const struct wf_network *network = &networks.items[i];
        wf_address member = {.family = network->family};
        memcpy(member.ip, network->ip, sizeof network->ip);
        REQUIRE(network->bits <= (network->family == WF_FAMILY_IPV4 ? 32 : 128));
        REQUIRE(wf_networks_contain(&networks, &member));
        if (networks.count > 1 || network->bits == 0) continue;

        member.ip[(network->bits - 1) / 8] ^= 0x80 >> (network->bits - 1) % 8;
        REQUIRE(!wf_networks_contain(&networks, &member));
    }
}

static void check_name(wf_bytes text) {
    char name[WF_NAME_SIZE], again[WF_NAME_SIZE];
    if (wf_name_normalize(text, name) != NULL) return;

    char *shouted = upper_case_copy_of(text);
    REQUIRE(strlen(name) == text.size && !strstr(name, ".."));
    REQUIRE(wf_name_normalize(wf_string(shouted), again) == NULL && strcmp(name, again) == 0);
    free(shouted);
}

static void check_target(const char *text) {
    wf_target target;
    if (wf_target_parse(text, &target) != WF_OK) return;

    wf_address address;
    char name[WF_NAME_SIZE];
    wf_bytes host = wf_string(target.host);
    REQUIRE(wf_ip_parse(host, &address) || wf_name_normalize(host, name) == NULL);
}

static void check_settings(const char *text) {
    wf_dns_settings settings, again;
    if (wf_dns_settings_from(&(wf_dns_options){.search = text}, &settings) == WF_OK)
        REQUIRE(settings.search_count <= WF_MOST_SEARCH_DOMAINS);

    if (wf_dns_settings_from(&(wf_dns_options){.servers = text}, &settings) != WF_OK) return;
    REQUIRE(wf_dns_settings_from(&(wf_dns_options){.servers = settings.servers}, &again) == WF_OK);
    REQUIRE(strcmp(settings.servers, again.servers) == 0);
}

/* ---- Hosts files ---- */

/* No word is given an address twice. */
static void check_words(const wf_hosts_file *hosts, wf_bytes text) {
    for (wf_bytes word; (word = wf_take_word(&text, " \t\r\n#")).size > 0;) {
        wf_address found[8];
        char *name = upper_case_copy_of(word);
        size_t count = wf_hosts_file_find(hosts, name, found, WF_COUNT_OF(found));
        free(name);

        REQUIRE(count <= WF_COUNT_OF(found) && count <= hosts->count);
        for (size_t i = 1; i < count; i++)
            REQUIRE(!wf_address_equal(&found[i - 1], &found[i]));
    }
}

WF_TASK(read_hosts, {
    char path[32];
    wf_bytes text;
    wf_hosts_file hosts;
    wf_address found[64];
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_hosts_file_read(self->path, &self->hosts));
    REQUIRE(self->status == (memchr(self->text.data, '\0', self->text.size) ? WF_INVALID : WF_OK));
    if (self->status != WF_OK) WF_RETURN(WF_OK);

    check_words(&self->hosts, self->text);
    REQUIRE(wf_hosts_file_find(&self->hosts, "last.test", self->found, 64) > 0);
}
WF_END;

/* No line can hide the one after it. */
static void check_hosts_file(wf_bytes text) {
    FILE *file = tmpfile();
    REQUIRE(file && fwrite(text.data, 1, text.size, file) == text.size);
    REQUIRE(fputs("\n192.0.2.1 last.test", file) >= 0 && fflush(file) == 0);

    read_hosts_frame frame = {.text = text};
    snprintf(frame.path, sizeof frame.path, "/dev/fd/%d", fileno(file));

    wf_counts leaks;
    const wf_config config = {.simulation = &(wf_simulation){0}, .leaks = &leaks};
    wf_log_set_level(WF_LOG_ERROR);
    REQUIRE(wf_run_type(&config, &read_hosts_task, read_hosts_arguments(&frame)) == WF_OK);
    REQUIRE(leaks.heap_blocks == 0);
    fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_bytes input = {(const char *)data, size};
    if (size > 0 && data[0] == '#') {
        check_hosts_file(input);
        return 0;
    }

    char *text = copy_of(input);
    check_ip(text);
    check_address(text);
    check_networks(text);
    check_name(input);
    check_target(text);
    check_settings(text);
    free(text);
    return 0;
}
