/* Looking names up, without blocking a worker.
 *
 * Each worker has a resolver with a cache, and tasks that ask for the same thing at once share one
 * query. Names are copied and ignore letter case; a final dot turns the search domains off. What a
 * lookup gives is a resource of the waiting task and is never empty: close it when a loop is done
 * with it. A name that does not exist, or has no such record, is WF_NOT_FOUND. */
#ifndef WF_DNS_H
#define WF_DNS_H

#include <weft/address.h>
#include <weft/clock.h>

WF_PUBLIC_BEGIN

/* Room for any name, with a final dot and a zero. */
#define WF_NAME_SIZE 255

/* What wf_lookup() gives. */
typedef struct wf_addresses {
    wf_handle handle;
    const wf_address *items; /* with port 0; the families take turns, IPv6 first */
    size_t count;
} wf_addresses;

/* The addresses of a host: those of `family`, or with WF_FAMILY_NONE, of both. An IP address stands
 * for itself. Otherwise the hosts file is asked first, then "localhost" and the names under it are
 * the loopback, and the rest go to the name servers. In a simulation, its network answers. */
WF_MUST_USE wf_op wf_lookup(const char *name, wf_family family, wf_addresses *addresses);

/* One server that offers a service. */
typedef struct wf_srv_record {
    const char *target; /* empty if the service is said not to exist */
    uint16_t port, priority, weight;
} wf_srv_record;

/* What wf_lookup_srv() gives. */
typedef struct wf_srv_records {
    wf_handle handle;
    const wf_srv_record *items; /* by priority, and the heaviest first within one */
    size_t count;
} wf_srv_records;

/* The SRV records of a name such as "_imap._tcp.example.com". */
WF_MUST_USE wf_op wf_lookup_srv(const char *name, wf_srv_records *records);

/* What wf_lookup_txt() gives. */
typedef struct wf_txt_records {
    wf_handle handle;
    const wf_bytes *items; /* each record's strings joined, and followed by a zero */
    size_t count;
} wf_txt_records;

/* The TXT records of a name. */
WF_MUST_USE wf_op wf_lookup_txt(const char *name, wf_txt_records *records);

/* The zero value is the default. Lists have commas or spaces between their items. */
typedef struct wf_dns_options {
    /* Name servers, each an IP address with or without a port. By default those of resolv.conf. */
    const char *servers;

    /* The port of the servers that name none. By default 53. */
    uint16_t port;

    /* Search domains; "" for none. By default those of resolv.conf. */
    const char *search;

    /* In place of the system's files. One that is missing counts as empty. */
    const char *resolv_conf;
    const char *hosts_file;

    /* A change to either file is noticed by lookups this long after. By default 5 seconds. */
    wf_duration recheck_interval;

    /* How long a lookup may take, with all its retries. By default 10 seconds. */
    wf_duration timeout;

    /* No answer is kept for longer, whatever its TTL. By default an hour. */
    wf_duration longest_ttl;

    /* Has wf_lookup() call getaddrinfo() on the blocking pool, for names that only the system
     * knows, as with mDNS. Such a lookup is not cached, and none of the above applies to it. */
    bool system_resolver;
} wf_dns_options;

/* Sets the options of every worker's resolver for the rest of the run, and empties the caches.
 * `options` is copied, and may be NULL. */
WF_MUST_USE wf_op wf_dns_configure(const wf_dns_options *options);

WF_PUBLIC_END

#endif
