/* A question, and the answer that the cache and the tasks of one worker share. */
#ifndef WF_DNS_ANSWER_H
#define WF_DNS_ANSWER_H

#include <weft/dns.h>

/* A name gives at least this many of its addresses; further ones may be left out. */
#define WF_MOST_ADDRESSES 64

/* Each is a printable character, so that a whole question reads as one string. */
typedef enum wf_question_type {
    WF_ASK_ADDRESSES = '*',
    WF_ASK_IPV4 = '4',
    WF_ASK_IPV6 = '6',
    WF_ASK_SRV = 'S',
    WF_ASK_TXT = 'T'
} wf_question_type;

typedef union wf_question {
    char key[1 + WF_NAME_SIZE];
    struct {
        char type; /* a wf_question_type */
        char name[WF_NAME_SIZE];
    };
} wf_question;

/* One block, which is not changed once it is filled: the items, then the text that they point to.
 */
typedef struct wf_answer {
    size_t references;
    size_t size;
    wf_duration lifetime; /* how long it may be cached */
    size_t count;
    max_align_t items[];
} wf_answer;

bool wf_question_wants_addresses(const wf_question *question);

/* The one family that a question wants, or WF_FAMILY_NONE. */
wf_family wf_question_family(const wf_question *question);

/* The functions that make an answer give it one reference, and no lifetime. A failure has the bare
 * cause as its message. */
wf_status wf_answer_make(size_t count, size_t bytes, wf_answer **answer);

/* An answer of those `addresses` that the question wants, with the families taking turns.
 * WF_NOT_FOUND if there are none. */
wf_status wf_answer_of_addresses(const wf_question *question, const wf_address *addresses,
                                 size_t count, wf_answer **answer);

static inline wf_answer *wf_answer_hold(wf_answer *answer) {
    answer->references++;
    return answer;
}

/* Drops a reference to a wf_answer. Takes NULL. */
void wf_answer_release(void *answer);

#endif
