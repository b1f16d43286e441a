/* The whole network layer, and the runtime under it. */
#ifndef WF_NET_H
#define WF_NET_H

#include <weft/runtime.h>

#include <weft/endpoint.h>
#include <weft/tcp.h>

#endif
