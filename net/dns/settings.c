/* Checks the resolver's options, and fills in their defaults. */
#include "dns/settings.h"

#include <stdio.h>

#include <weft/endpoint.h>
#include <weft/system_resolver.h>

#include "dns/name.h"
#include "words.h"

static wf_status refuse(const char *subject, wf_bytes value, const char *cause) {
    return wf_fail(WF_INVALID, "configure DNS: %s \"%.*s\": %s", subject, (int)value.size,
                   value.data, cause);
}

static bool parse_server(wf_bytes word, uint16_t default_port, wf_address *address) {
    if (wf_ip_parse(word, address)) {
        address->port = default_port;
        return true;
    }

    char text[WF_ADDRESS_TEXT_SIZE];
    if (word.size >= sizeof text) return false;

    snprintf(text, sizeof text, "%.*s", (int)word.size, word.data);
    return wf_address_parse(text, address) == WF_OK && address->port != 0;
}

static wf_status read_servers(wf_bytes list, wf_dns_settings *settings) {
    size_t used = 0;

    for (wf_bytes word; (word = wf_take_word(&list, WF_LIST_SEPARATORS)).size > 0;) {
        wf_address address;
        if (!parse_server(word, settings->port, &address)) {
            return refuse("server", word, "expected an IP address, with or without a port");
        }

        char text[WF_ADDRESS_TEXT_SIZE];
        used += (size_t)snprintf(settings->servers + used, sizeof settings->servers - used, "%s%s",
                                 used > 0 ? "," : "", wf_address_format(&address, text));
        if (used >= sizeof settings->servers) return refuse("server", word, "there are too many");
    }
    return WF_OK;
}

static wf_status read_search(wf_bytes list, wf_dns_settings *settings) {
    settings->overrides_search = true;

    for (wf_bytes word; (word = wf_take_word(&list, WF_LIST_SEPARATORS)).size > 0;) {
        if (settings->search_count == WF_MOST_SEARCH_DOMAINS) {
            return refuse("search domain", word, "there can be six at most");
        }

        char *domain = settings->search[settings->search_count++];
        const char *flaw = wf_name_normalize(word, domain);
        if (flaw) return refuse("search domain", word, flaw);
        wf_name_drop_dot(domain);
    }
    return WF_OK;
}

static wf_status read_path(const char *given, const char *usual, char *path, size_t room) {
    wf_bytes text = wf_string(given ? given : usual);
    if (text.size >= room) return refuse("file", text, "the path is too long");

    memcpy(path, text.data, text.size + 1);
    return WF_OK;
}

wf_status wf_dns_settings_from(const wf_dns_options *options, wf_dns_settings *settings) {
    static const wf_dns_options defaults;
    if (!options) options = &defaults;

    if (options->recheck_interval < 0 || options->timeout < 0 || options->longest_ttl < 0) {
        return wf_fail(WF_INVALID, "configure DNS: a duration is negative");
    }

    *settings = (wf_dns_settings){
        .port = options->port ? options->port : 53,
        .recheck_interval = options->recheck_interval ? options->recheck_interval : WF_SECONDS(5),
        .timeout = options->timeout ? options->timeout : WF_SECONDS(10),
        .longest_ttl = options->longest_ttl ? options->longest_ttl : WF_SECONDS(3600),
        .system_resolver = options->system_resolver,
    };

    wf_status status = read_path(options->resolv_conf, "/etc/resolv.conf", settings->resolv_conf,
                                 sizeof settings->resolv_conf);
    if (status != WF_OK) return status;

    status = read_path(options->hosts_file, wf_system_hosts_file(), settings->hosts_file,
                       sizeof settings->hosts_file);
    if (status == WF_OK && options->servers) {
        status = read_servers(wf_string(options->servers), settings);
    }
    if (status == WF_OK && options->search) {
        status = read_search(wf_string(options->search), settings);
    }
    return status;
}
