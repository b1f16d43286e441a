/* The system's own sockets, as far as POSIX and Winsock agree about them. */
#ifndef WF_IO_NATIVE_H
#define WF_IO_NATIVE_H

#ifdef _WIN32
#include "os/call_windows.h"

#include <afunix.h>
#include <ws2tcpip.h>

#define SHUT_WR SD_SEND

typedef SOCKET wf_native_socket;

static inline int wf_native_errno(void) {
    return wf_last_errno();
}
#else
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef int wf_native_socket;

static inline int wf_native_errno(void) {
    return errno;
}
#endif

#include "io/datagram.h"
#include "io/driver.h"

/* The most buffers of a chain that one send takes. */
#define WF_MOST_GATHERED 64

/* No datagram, and no run that the kernel has joined, is longer. */
#define WF_DATAGRAM_ROOM 65536

/* ---- Addresses ---- */

typedef union wf_sockaddr {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
} wf_sockaddr;

int wf_native_domain(wf_family family);

/* Gives the size of the system's form of `address`. */
socklen_t wf_sockaddr_from_address(wf_sockaddr *native, const wf_address *address);
void wf_address_from_sockaddr(wf_address *address, const wf_sockaddr *native, socklen_t size);

/* Notes the address that a datagram came to, if a reply can go from it. */
void wf_native_note_ipv6_local(const struct in6_addr *ip, unsigned interface_index,
                               wf_ip_address *local);

/* ---- Calls that give -1 when they fail, with the cause in wf_native_errno() ---- */

int wf_native_set_integer(wf_descriptor descriptor, int level, int name, int value);

/* For the level SOL_SOCKET. */
int wf_native_get_integer(wf_descriptor descriptor, int name, int *value);

/* Each system has this, for the options that it sets in its own way. */
int wf_native_set_own_option(wf_descriptor descriptor, wf_io_option option, int value);

/* The status of such a call, with the bare cause as its message. */
wf_status wf_native_checked(int outcome);

/* ---- Members of wf_io_system and wf_attempts ---- */

wf_status wf_native_set_option(wf_descriptor descriptor, wf_io_option option, int value);
wf_status wf_native_bind(wf_descriptor descriptor, const wf_address *address);
wf_status wf_native_set_peer(wf_descriptor descriptor, const wf_address *peer);
wf_status wf_native_local_address(wf_descriptor descriptor, wf_address *address);
wf_status wf_native_peer_address(wf_descriptor descriptor, wf_address *address);
void wf_native_half_close(wf_descriptor descriptor);
void wf_native_abort_at_close(wf_descriptor descriptor);

/* The part of `adopt` that refuses. */
wf_status wf_native_check_adoption(wf_descriptor descriptor, bool listening);

#endif
