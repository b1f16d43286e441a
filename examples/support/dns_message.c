/* Reads DNS queries and writes replies. */
#include "support/dns_message.h"

#include <ctype.h>

enum {
    /* Offsets in the header. */
    FLAGS = 2,
    QUESTION_COUNT = 4,
    ANSWER_COUNT = 6,
    AUTHORITY_COUNT = 8,
    ADDITIONAL_COUNT = 10,
    HEADER_BYTES = 12,

    IS_REPLY = 0x8000,
    OPCODE = 0x7800,
    AUTHORITATIVE = 0x0400,
    TRUNCATED = 0x0200,
    RECURSION_DESIRED = 0x0100,
    RECURSION_AVAILABLE = 0x0080,

    TYPE_A = 1,
    TYPE_AAAA = 28,
    TYPE_OPT = 41,
    CLASS_INTERNET = 1,

    LONGEST_LABEL = 63,
    POINTER = 0xc0,
    RECORD_HEAD_BYTES = 10, /* after the name: type, class, TTL and the size of the data */
    OPT_BYTES = 1 + RECORD_HEAD_BYTES,
    PLAIN_REPLY_LIMIT = 512,
    TTL_SECONDS = 60
};

static unsigned number_at(const uint8_t *bytes) {
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static void store_number(uint8_t *bytes, size_t number) {
    bytes[0] = (uint8_t)(number >> 8);
    bytes[1] = (uint8_t)number;
}

/* ---- Queries ---- */

/* A dot or a zero inside a label would pass for another name, so it becomes a byte that no host's
 * name has. */
static bool read_question(dns_query *query) {
    size_t offset = HEADER_BYTES, length = 0;

    while (offset < query->size && query->bytes[offset] != 0) {
        size_t label = query->bytes[offset++];
        if (label > LONGEST_LABEL || offset + label > query->size) return false;
        if (length + label + 1 >= WF_NAME_SIZE) return false;

        for (; label > 0; label--) {
            char byte = (char)query->bytes[offset++];
            query->name[length++] = (char)(byte == '.' || byte == '\0' ? '\\' : byte);
        }
        query->name[length++] = '.';
    }
    query->name[length] = '\0';
    if (offset + 5 > query->size) return false;

    unsigned type = number_at(query->bytes + offset + 1);
    if (type == TYPE_A) query->family = WF_FAMILY_IPV4;
    if (type == TYPE_AAAA) query->family = WF_FAMILY_IPV6;
    query->is_internet = number_at(query->bytes + offset + 3) == CLASS_INTERNET;
    query->question_end = offset + 5;
    return true;
}

static size_t skip_name(const dns_query *query, size_t offset) {
    while (offset < query->size && query->bytes[offset] != 0) {
        if (query->bytes[offset] >= POINTER) return offset + 2;
        offset += 1 + (size_t)query->bytes[offset];
    }
    return offset + 1;
}

/* Of the records after the question, only OPT matters: it says how long the reply may be. */
static dns_code read_records(dns_query *query) {
    const uint8_t *bytes = query->bytes;
    size_t offset = query->question_end;
    unsigned left = number_at(bytes + ANSWER_COUNT) + number_at(bytes + AUTHORITY_COUNT) +
                    number_at(bytes + ADDITIONAL_COUNT);

    for (; left > 0; left--) {
        offset = skip_name(query, offset);
        if (offset + RECORD_HEAD_BYTES > query->size) return DNS_FORMAT_ERROR;

        const uint8_t *head = bytes + offset;
        offset += RECORD_HEAD_BYTES + number_at(head + 8);
        if (offset > query->size) return DNS_FORMAT_ERROR;
        if (number_at(head) != TYPE_OPT) continue;
        if (query->has_edns) return DNS_FORMAT_ERROR;

        size_t limit = number_at(head + 2);
        query->has_edns = true;
        if (limit > PLAIN_REPLY_LIMIT) {
            query->reply_limit = limit < DNS_MESSAGE_BYTES ? limit : DNS_MESSAGE_BYTES;
        }
        if (head[5] != 0) return DNS_BAD_VERSION;
    }
    return DNS_NO_ERROR;
}

dns_code dns_query_parse(dns_query *query) {
    query->question_end = HEADER_BYTES;
    query->family = WF_FAMILY_NONE;
    query->has_edns = false;
    query->reply_limit = PLAIN_REPLY_LIMIT;

    if (query->size < HEADER_BYTES || number_at(query->bytes + FLAGS) & IS_REPLY) return DNS_IGNORE;
    if (number_at(query->bytes + FLAGS) & OPCODE) return DNS_NOT_IMPLEMENTED;
    if (number_at(query->bytes + QUESTION_COUNT) != 1 || !read_question(query)) {
        return DNS_FORMAT_ERROR;
    }
    return read_records(query);
}

/* ---- Replies ---- */

static void add_number(dns_reply *reply, size_t number) {
    store_number(reply->bytes + reply->size, number);
    reply->size += 2;
}

static void add_record_head(dns_reply *reply, unsigned type, unsigned class, uint32_t ttl,
                            size_t data_size) {
    add_number(reply, type);
    add_number(reply, class);
    add_number(reply, ttl >> 16);
    add_number(reply, ttl);
    add_number(reply, data_size);
}

/* False if it does not fit. */
static bool add_address(dns_reply *reply, const dns_query *query, const wf_address *address) {
    bool is_ipv4 = address->family == WF_FAMILY_IPV4;
    size_t size = is_ipv4 ? 4 : 16;
    size_t needed = 2 + RECORD_HEAD_BYTES + size + (query->has_edns ? OPT_BYTES : 0);
    if (reply->size + needed > query->reply_limit) return false;

    add_number(reply, POINTER << 8 | HEADER_BYTES);
    add_record_head(reply, is_ipv4 ? TYPE_A : TYPE_AAAA, CLASS_INTERNET, TTL_SECONDS, size);
    memcpy(reply->bytes + reply->size, address->ip, size);
    reply->size += size;
    return true;
}

wf_bytes dns_reply_build(dns_reply *reply, const dns_query *query, dns_code code, bool recurses,
                         const wf_address *addresses, size_t count) {
    memcpy(reply->bytes, query->bytes, query->question_end);
    reply->size = query->question_end;

    unsigned flags = number_at(query->bytes + FLAGS) & (OPCODE | RECURSION_DESIRED);
    flags |= IS_REPLY | (recurses ? RECURSION_AVAILABLE : 0) | ((unsigned)code & 0xf);
    if (code == DNS_NO_ERROR || code == DNS_NO_SUCH_NAME) flags |= AUTHORITATIVE;

    size_t answers = 0;
    for (size_t index = 0; index < count; index++) {
        if (addresses[index].family != query->family) continue;

        bool fits = add_address(reply, query, &addresses[index]);
        answers += fits;
        if (!fits) flags |= TRUNCATED;
    }

    /* The upper bits of the code go where the TTL would. */
    if (query->has_edns) {
        reply->bytes[reply->size++] = 0;
        add_record_head(reply, TYPE_OPT, DNS_MESSAGE_BYTES, (uint32_t)code >> 4 << 24, 0);
    }

    store_number(reply->bytes + FLAGS, flags);
    store_number(reply->bytes + QUESTION_COUNT, query->question_end > HEADER_BYTES);
    store_number(reply->bytes + ANSWER_COUNT, answers);
    store_number(reply->bytes + AUTHORITY_COUNT, 0);
    store_number(reply->bytes + ADDITIONAL_COUNT, query->has_edns);
    return (wf_bytes){(const char *)reply->bytes, reply->size};
}

bool dns_is_reply_to(const dns_query *query, wf_bytes message) {
    const uint8_t *bytes = (const uint8_t *)message.data;
    if (message.size < HEADER_BYTES || number_at(bytes) != number_at(query->bytes)) return false;
    if (!(number_at(bytes + FLAGS) & IS_REPLY)) return false;

    /* A refusal need not repeat the question. */
    if (number_at(bytes + QUESTION_COUNT) == 0) return number_at(bytes + ANSWER_COUNT) == 0;
    if (message.size < query->question_end) return false;

    for (size_t offset = HEADER_BYTES; offset < query->question_end; offset++) {
        if (tolower(bytes[offset]) != tolower(query->bytes[offset])) return false;
    }
    return true;
}
