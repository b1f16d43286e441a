/* Makes and frees answers, and puts addresses in the order in which to try them. */
#include "dns/answer.h"

#include <weft/memory.h>

bool wf_question_wants_addresses(const wf_question *question) {
    return question->type != WF_ASK_SRV && question->type != WF_ASK_TXT;
}

wf_family wf_question_family(const wf_question *question) {
    if (question->type == WF_ASK_IPV4) return WF_FAMILY_IPV4;
    return question->type == WF_ASK_IPV6 ? WF_FAMILY_IPV6 : WF_FAMILY_NONE;
}

wf_status wf_answer_make(size_t count, size_t bytes, wf_answer **answer) {
    *answer = NULL;
    if (count == 0) return wf_fail(WF_NOT_FOUND, "the name has no such record");

    size_t size = sizeof(wf_answer) + bytes;
    *answer = wf_alloc(size);
    if (!*answer) return wf_fail(WF_NO_MEMORY, "out of memory");

    **answer = (wf_answer){.references = 1, .size = size, .count = count};
    return WF_OK;
}

/* Copies the next address of `family` from `*place` on, if there is one; says how many it took. */
static size_t take_next(const wf_address *addresses, size_t count, wf_family family, size_t *place,
                        wf_address *taken) {
    while (*place < count && addresses[*place].family != family)
        ++*place;
    if (*place == count) return 0;

    *taken = addresses[(*place)++];
    return 1;
}

wf_status wf_answer_of_addresses(const wf_question *question, const wf_address *addresses,
                                 size_t count, wf_answer **answer) {
    wf_family family = wf_question_family(question);
    size_t wanted = 0;
    for (size_t index = 0; index < count; index++)
        wanted += family == WF_FAMILY_NONE || addresses[index].family == family;

    wf_status status = wf_answer_make(wanted, wanted * sizeof *addresses, answer);
    if (!*answer) return status;

    wf_address *items = (wf_address *)(*answer)->items;
    size_t next_ipv6 = family == WF_FAMILY_IPV4 ? count : 0;
    size_t next_ipv4 = family == WF_FAMILY_IPV6 ? count : 0;
    for (size_t filled = 0; filled < wanted;) {
        filled += take_next(addresses, count, WF_FAMILY_IPV6, &next_ipv6, items + filled);
        filled += take_next(addresses, count, WF_FAMILY_IPV4, &next_ipv4, items + filled);
    }
    return WF_OK;
}

void wf_answer_release(void *answer) {
    wf_answer *self = answer;
    if (self && --self->references == 0) wf_free(self, self->size);
}
