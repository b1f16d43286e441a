/* A c-ares channel that serves one query at a time.
 *
 * c-ares can cancel only a whole channel, and closes its sockets from inside its calls. So the task
 * that asks also drives the channel: it waits on the sockets itself, calls c-ares only while it
 * waits on none, and takes the query down with it. Failures have the bare cause as their message.
 */
#ifndef WF_DNS_CHANNEL_H
#define WF_DNS_CHANNEL_H

#include "dns/answer.h"
#include "dns/settings.h"

typedef struct wf_dns_channel wf_dns_channel;

/* Reads resolv.conf, so it blocks: offload it. */
wf_status wf_dns_channel_open(const wf_dns_settings *settings, wf_dns_channel **channel);
void wf_dns_channel_close(wf_dns_channel *channel);

/* Asks the name servers. `*answer` is the caller's to release, however this ends. */
WF_MUST_USE wf_op wf_dns_channel_ask(wf_dns_channel *channel, const wf_question *question,
                                     wf_answer **answer);

#endif
