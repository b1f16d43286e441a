/* Turns what c-ares gives into answers. A failure has the bare cause as its message. */
#ifndef WF_DNS_REPLY_H
#define WF_DNS_REPLY_H

/* What replaces the deprecated calls is missing from c-ares 1.18. */
#define CARES_NO_DEPRECATED
#include <ares.h>

#include "dns/answer.h"

/* For a code of c-ares other than ARES_SUCCESS. */
wf_status wf_reply_failure(int code);

wf_status wf_reply_read_addresses(const wf_question *question, const struct ares_addrinfo *info,
                                  wf_answer **answer);

/* Reads a whole message that answers an SRV or a TXT question. */
wf_status wf_reply_read_records(const wf_question *question, const unsigned char *message, int size,
                                wf_answer **answer);

#endif
