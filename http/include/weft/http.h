/* The whole HTTP layer, and the layers under it. */
#ifndef WF_HTTP_H
#define WF_HTTP_H

#include <weft/net.h>

#include <weft/http_client.h>
#include <weft/http_cookie.h>
#include <weft/http_events.h>
#include <weft/http_files.h>
#include <weft/http_form.h>
#include <weft/http_handlers.h>
#include <weft/http_message.h>
#include <weft/http_middleware.h>
#include <weft/http_observe.h>
#include <weft/http_proxy.h>
#include <weft/http_reply.h>
#include <weft/http_request.h>
#include <weft/http_route.h>
#include <weft/http_server.h>
#include <weft/websocket.h>
#include <weft/websocket_topic.h>

#endif
