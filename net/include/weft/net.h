/* The whole network layer, and the runtime under it. */
#ifndef WF_NET_H
#define WF_NET_H

#include <weft/runtime.h>

#include <weft/connect.h>
#include <weft/dns.h>
#include <weft/endpoint.h>
#include <weft/hosts_file.h>
#include <weft/networks.h>
#include <weft/proxy_protocol.h>
#include <weft/tcp.h>
#include <weft/udp.h>

#endif
