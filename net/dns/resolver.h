/* A worker's resolver: its settings, its view of the system's files, its cache and its channels.
 * What it starts runs in the service scope. Failures have the bare cause as their message. */
#ifndef WF_DNS_RESOLVER_H
#define WF_DNS_RESOLVER_H

#include "dns/answer.h"

/* A new reference to the cached answer; NULL if wf_resolver_ask() has to be awaited. */
wf_answer *wf_resolver_cached(const wf_question *question);

/* On success, `*answer` is a new reference. `question` must last until the wait ends. */
WF_MUST_USE wf_op wf_resolver_ask(const wf_question *question, wf_answer **answer);

#endif
