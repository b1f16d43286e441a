/* Believing what trusted proxies say about their clients. */
#ifndef WF_SERVER_PROXIES_H
#define WF_SERVER_PROXIES_H

#include "server/service.h"

/* Checks the options that concern proxies, and reads their list. */
wf_status wf_settle_proxies(const wf_http_options *options, wf_networks *proxies);

/* For a server with `proxy_protocol`: reads a new connection's header, if its peer is trusted. */
WF_MUST_USE wf_op wf_hear_proxy(wf_http_service *service, wf_stream peer);

#endif
