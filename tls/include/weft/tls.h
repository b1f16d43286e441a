/* The whole TLS layer, and the layers under it. */
#ifndef WF_TLS_H
#define WF_TLS_H

#include <weft/net.h>

#include <weft/tls_certificate.h>
#include <weft/tls_client.h>
#include <weft/tls_server.h>
#include <weft/tls_stream.h>

#endif
