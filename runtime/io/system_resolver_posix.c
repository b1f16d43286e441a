/* The C library's resolver. */
#include <weft/system_resolver.h>

#include <errno.h>
#include <netdb.h>

#include "io/posix.h"

static wf_status fail_with(int error) {
    if (error == EAI_SYSTEM) return wf_fail(wf_status_from_errno(errno), "%s", strerror(errno));

    wf_status status = error == EAI_MEMORY                       ? WF_NO_MEMORY
                       : error == EAI_AGAIN || error == EAI_FAIL ? WF_FAILED
                                                                 : WF_NOT_FOUND;
    return wf_fail(status, "%s", gai_strerror(error));
}

wf_status wf_system_lookup(const char *name, wf_family family, wf_address *addresses,
                           size_t *count) {
    struct addrinfo hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    if (family != WF_FAMILY_NONE) hints.ai_family = family == WF_FAMILY_IPV4 ? AF_INET : AF_INET6;

    struct addrinfo *list;
    int error = getaddrinfo(name, NULL, &hints, &list);
    if (error != 0) return fail_with(error);

    size_t found = 0;
    for (const struct addrinfo *item = list; item && found < *count; item = item->ai_next) {
        wf_sockaddr native;
        memcpy(&native, item->ai_addr, item->ai_addrlen);
        wf_address_from_sockaddr(&addresses[found++], &native, item->ai_addrlen);
    }

    freeaddrinfo(list);
    *count = found;
    return WF_OK;
}

const char *wf_system_hosts_file(void) {
    return "/etc/hosts";
}
