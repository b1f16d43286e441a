/* As much of the DNS wire format (RFC 1035, RFC 6891) as a small server needs. */
#ifndef EXAMPLE_DNS_MESSAGE_H
#define EXAMPLE_DNS_MESSAGE_H

#include <weft/net.h>

/* The longest reply that is made here, and the longest query that is read. */
#define DNS_MESSAGE_BYTES 1232

typedef enum dns_code {
    DNS_IGNORE = -1, /* not a query: to answer it could start an endless exchange */
    DNS_NO_ERROR,
    DNS_FORMAT_ERROR,
    DNS_SERVER_FAILURE,
    DNS_NO_SUCH_NAME,
    DNS_NOT_IMPLEMENTED,
    DNS_REFUSED,
    DNS_BAD_VERSION = 16
} dns_code;

typedef struct dns_query {
    uint8_t bytes[DNS_MESSAGE_BYTES];
    size_t size;
    size_t question_end; /* of what a reply repeats */

    char name[WF_NAME_SIZE + 1];
    bool is_internet; /* its class */
    wf_family family; /* if it asks for A or AAAA */
    bool has_edns;
    size_t reply_limit;
} dns_query;

typedef struct dns_reply {
    uint8_t bytes[DNS_MESSAGE_BYTES];
    size_t size;
} dns_reply;

/* Reads the `size` bytes of `query`, and gives the code that a flaw in it deserves. */
dns_code dns_query_parse(dns_query *query);

/* Builds the reply, with those of `addresses` that the query asks for. */
wf_bytes dns_reply_build(dns_reply *reply, const dns_query *query, dns_code code, bool recurses,
                         const wf_address *addresses, size_t count);

/* Whether `message` is a reply to `query`. */
bool dns_is_reply_to(const dns_query *query, wf_bytes message);

#endif
