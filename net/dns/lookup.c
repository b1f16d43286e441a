/* The lookups that programs call, and the seam at which a simulation answers them. */
#include <weft/dns.h>

#include <weft/endpoint.h>
#include <weft/primitive.h>
#include <weft/resource.h>
#include <weft/simulation.h>

#include "dns/name.h"
#include "dns/resolver.h"

static wf_status answer_in_simulation(const wf_question *question, wf_answer **answer) {
    wf_address addresses[WF_MOST_ADDRESSES];
    size_t count = WF_COUNT_OF(addresses);

    if (wf_simulated_lookup(question->name, wf_question_family(question), addresses, &count) !=
        WF_OK) {
        return wf_fail(WF_NOT_FOUND, "no such name");
    }
    return wf_answer_of_addresses(question, addresses,
                                  wf_question_wants_addresses(question) ? count : 0, answer);
}

/* WF_PENDING if the resolver has to be asked. */
static wf_status answer_at_once(const wf_question *question, bool is_numeric, wf_answer **answer) {
    wf_address address;
    if (is_numeric && wf_ip_parse(wf_string(question->name), &address)) {
        return wf_answer_of_addresses(question, &address, 1, answer);
    }
    if (wf_is_simulated()) return answer_in_simulation(question, answer);

    *answer = wf_resolver_cached(question);
    return *answer ? WF_OK : WF_PENDING;
}

/* Takes over the reference to `answer`, and makes it the task's result. */
static wf_status hand_over(const wf_question *question, wf_answer *answer, void *result) {
    wf_resource held;
    wf_status status = wf_own(answer, wf_answer_release, &held);
    if (status != WF_OK) return status;

    const void *items = answer->items;
    if (question->type == WF_ASK_SRV) {
        *(wf_srv_records *)result = (wf_srv_records){held.handle, items, answer->count};
    } else if (question->type == WF_ASK_TXT) {
        *(wf_txt_records *)result = (wf_txt_records){held.handle, items, answer->count};
    } else {
        *(wf_addresses *)result = (wf_addresses){held.handle, items, answer->count};
    }

    wf_give_back(held);
    return WF_OK;
}

WF_TASK(look_up, {
    wf_question question;
    bool is_numeric;
    void *result;
    wf_answer *answer;
    wf_status status;
}) {
    self->status = answer_at_once(&self->question, self->is_numeric, &self->answer);
    if (self->status == WF_PENDING) {
        WF_AWAIT(self->status, wf_resolver_ask(&self->question, &self->answer));
    }
    if (self->status == WF_OK)
        self->status = hand_over(&self->question, self->answer, self->result);

    if (self->status != WF_OK) {
        WF_RETURN(
            wf_fail(self->status, "look up %s: %s", self->question.name, wf_message(self->status)));
    }
}
WF_END;

static wf_op make_lookup(const char *name, wf_question_type type, void *result) {
    wf_check_output(result);

    wf_bytes text = wf_string(name);
    wf_question question = {{(char)type}};
    wf_address address;
    bool is_numeric = wf_question_wants_addresses(&question) && text.size < WF_NAME_SIZE &&
                      wf_ip_parse(text, &address);

    const char *flaw = NULL;
    if (is_numeric) {
        memcpy(question.name, text.data, text.size);
    } else {
        flaw = wf_name_normalize(text, question.name);
    }
    if (flaw) return wf_always(wf_fail(WF_INVALID, "look up \"%.300s\": %s", name, flaw));

    return wf_call(look_up, .question = question, .is_numeric = is_numeric, .result = result);
}

wf_op wf_lookup(const char *name, wf_family family, wf_addresses *addresses) {
    if (family == WF_FAMILY_NONE) return make_lookup(name, WF_ASK_ADDRESSES, addresses);
    if (family == WF_FAMILY_IPV4) return make_lookup(name, WF_ASK_IPV4, addresses);
    if (family == WF_FAMILY_IPV6) return make_lookup(name, WF_ASK_IPV6, addresses);

    return wf_always(wf_fail(WF_INVALID, "look up %.300s: the family is not one of IP", name));
}

wf_op wf_lookup_srv(const char *name, wf_srv_records *records) {
    return make_lookup(name, WF_ASK_SRV, records);
}

wf_op wf_lookup_txt(const char *name, wf_txt_records *records) {
    return make_lookup(name, WF_ASK_TXT, records);
}
