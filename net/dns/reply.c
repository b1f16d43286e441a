/* Copies the records of a reply into an answer, and works out how long that may be kept. */
#include "dns/reply.h"

#include <stdlib.h>

enum {
    HEADER_BYTES = 12,
    QUESTION_TAIL_BYTES = 4, /* after the name: type and class */
    RECORD_HEAD_BYTES = 10   /* after the name: type, class, TTL and the size of the data */
};

wf_status wf_reply_failure(int code) {
    static const struct {
        int code;
        wf_status status;
        const char *cause;
    } known[] = {
        {ARES_ENOTFOUND, WF_NOT_FOUND, "no such name"},
        {ARES_ENODATA, WF_NOT_FOUND, "the name has no such record"},
        {ARES_ETIMEOUT, WF_TIMED_OUT, "no name server answered in time"},
        {ARES_ECONNREFUSED, WF_UNREACHABLE, "no name server could be reached, or would answer"},
        {ARES_ESERVFAIL, WF_UNREACHABLE, "the name server failed"},
        {ARES_EREFUSED, WF_UNREACHABLE, "the name server refused to answer"},
        {ARES_EBADRESP, WF_PROTOCOL, "the name server's reply is malformed"},
        {ARES_ENOMEM, WF_NO_MEMORY, "out of memory"},
    };

    for (size_t index = 0; index < WF_COUNT_OF(known); index++) {
        if (known[index].code == code)
            return wf_fail(known[index].status, "%s", known[index].cause);
    }
    return wf_fail(WF_FAILED, "%s", ares_strerror(code));
}

/* A TTL with its top bit set counts as zero (RFC 2181, section 8). */
static wf_duration shorter(wf_duration lifetime, int32_t ttl) {
    wf_duration other = ttl < 0 ? 0 : WF_SECONDS(ttl);
    return other < lifetime ? other : lifetime;
}

/* ---- Addresses ---- */

static wf_address address_of(const struct ares_addrinfo_node *node) {
    wf_address address = {.family = node->ai_family == AF_INET ? WF_FAMILY_IPV4 : WF_FAMILY_IPV6};
    const void *native = node->ai_addr;

    if (node->ai_family == AF_INET) {
        memcpy(address.ip, &((const struct sockaddr_in *)native)->sin_addr, 4);
    } else {
        memcpy(address.ip, &((const struct sockaddr_in6 *)native)->sin6_addr, 16);
    }
    return address;
}

wf_status wf_reply_read_addresses(const wf_question *question, const struct ares_addrinfo *info,
                                  wf_answer **answer) {
    wf_address addresses[2 * WF_MOST_ADDRESSES];
    size_t count = 0, count_by_family[2] = {0};
    wf_duration lifetime = WF_FOREVER;

    for (const struct ares_addrinfo_node *node = info->nodes; node; node = node->ai_next) {
        lifetime = shorter(lifetime, node->ai_ttl);
        if (count_by_family[node->ai_family == AF_INET]++ < WF_MOST_ADDRESSES) {
            addresses[count++] = address_of(node);
        }
    }
    for (const struct ares_addrinfo_cname *alias = info->cnames; alias; alias = alias->next)
        lifetime = shorter(lifetime, alias->ttl);

    wf_status status = wf_answer_of_addresses(question, addresses, count, answer);
    if (status == WF_OK) (*answer)->lifetime = lifetime;
    return status;
}

/* ---- SRV and TXT ---- */

static unsigned number_at(const unsigned char *bytes) {
    return (unsigned)bytes[0] << 8 | bytes[1];
}

/* The offset after the name at `offset`; at least `size` if the message ends within it. */
static size_t skip_name(const unsigned char *message, size_t size, size_t offset) {
    while (offset < size && message[offset] != 0) {
        bool is_pointer = message[offset] >= 0xc0;
        if (is_pointer) return offset + 2;
        offset += 1 + (size_t)message[offset];
    }
    return offset + 1;
}

/* The least TTL of the answer section, which the parsers of c-ares 1.18 do not give. */
static wf_duration lifetime_of(const unsigned char *message, size_t size) {
    wf_duration lifetime = WF_FOREVER;
    size_t offset = skip_name(message, size, HEADER_BYTES) + QUESTION_TAIL_BYTES;

    for (unsigned left = number_at(message + 6); left > 0; left--) {
        offset = skip_name(message, size, offset);
        if (offset + RECORD_HEAD_BYTES > size) return 0;

        const unsigned char *head = message + offset;
        lifetime = shorter(lifetime, (int32_t)(number_at(head + 4) << 16 | number_at(head + 6)));
        offset += RECORD_HEAD_BYTES + number_at(head + 8);
    }
    return lifetime;
}

static int by_preference(const void *one, const void *other) {
    const wf_srv_record *first = one, *second = other;
    if (first->priority != second->priority) return first->priority - second->priority;
    if (first->weight != second->weight) return second->weight - first->weight;

    /* Equals stay in the server's order, which their targets are stored in. */
    return (first->target > second->target) - (first->target < second->target);
}

static wf_status copy_services(const struct ares_srv_reply *list, wf_answer **answer) {
    size_t count = 0, text_bytes = 0;
    for (const struct ares_srv_reply *item = list; item; item = item->next, count++)
        text_bytes += strlen(item->host) + 1;

    wf_status status = wf_answer_make(count, count * sizeof(wf_srv_record) + text_bytes, answer);
    if (status != WF_OK) return status;

    wf_srv_record *record = (wf_srv_record *)(*answer)->items;
    char *text = (char *)(record + count);
    for (const struct ares_srv_reply *item = list; item; item = item->next) {
        *record++ =
            (wf_srv_record){strcpy(text, item->host), item->port, item->priority, item->weight};
        text += strlen(text) + 1;
    }

    qsort((*answer)->items, count, sizeof *record, by_preference);
    return WF_OK;
}

/* The list has an item for each string of each record. */
static wf_status copy_texts(const struct ares_txt_ext *list, wf_answer **answer) {
    size_t count = 0, text_bytes = 0;
    for (const struct ares_txt_ext *item = list; item; item = item->next) {
        count += item == list || item->record_start;
        text_bytes += item->length;
    }

    wf_status status = wf_answer_make(count, count * (sizeof(wf_bytes) + 1) + text_bytes, answer);
    if (status != WF_OK) return status;

    wf_bytes *record = (wf_bytes *)(*answer)->items;
    char *text = (char *)(record + count);
    for (const struct ares_txt_ext *item = list; item; record++) {
        *record = (wf_bytes){text, 0};
        do {
            memcpy(text + record->size, item->txt, item->length);
            record->size += item->length;
            item = item->next;
        } while (item && !item->record_start);

        text += record->size;
        *text++ = '\0';
    }
    return WF_OK;
}

wf_status wf_reply_read_records(const wf_question *question, const unsigned char *message, int size,
                                wf_answer **answer) {
    struct ares_srv_reply *services = NULL;
    struct ares_txt_ext *texts = NULL;

    int code = question->type == WF_ASK_SRV ? ares_parse_srv_reply(message, size, &services)
                                            : ares_parse_txt_reply_ext(message, size, &texts);
    if (code != ARES_SUCCESS) return wf_reply_failure(code);

    wf_status status = services ? copy_services(services, answer) : copy_texts(texts, answer);
    if (status == WF_OK) (*answer)->lifetime = lifetime_of(message, (size_t)size);

    ares_free_data(services);
    ares_free_data(texts);
    return status;
}
