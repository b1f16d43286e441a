/* The C library's resolver. */
#include <weft/system_resolver.h>

#include <stdio.h>

#include <weft/process.h>

#include "io/native.h"

static wf_status fail_with(int error) {
#ifdef _WIN32
    /* Here gai_strerror() is not safe in threads. */
    const char *cause = wf_os_error_text(wf_errno_from_windows((DWORD)error));
#else
    if (error == EAI_SYSTEM) return wf_native_checked(-1);
    const char *cause = gai_strerror(error);
#endif

    wf_status status = error == EAI_MEMORY                       ? WF_NO_MEMORY
                       : error == EAI_AGAIN || error == EAI_FAIL ? WF_FAILED
                                                                 : WF_NOT_FOUND;
    return wf_fail(status, "%s", cause);
}

wf_status wf_system_lookup(const char *name, wf_family family, wf_address *addresses,
                           size_t *count) {
    struct addrinfo hints = {.ai_family = wf_native_domain(family), .ai_socktype = SOCK_STREAM};

    struct addrinfo *list;
    int error = getaddrinfo(name, NULL, &hints, &list);
    if (error != 0) return fail_with(error);

    size_t found = 0;
    for (const struct addrinfo *item = list; item && found < *count; item = item->ai_next) {
        wf_sockaddr native;
        memcpy(&native, item->ai_addr, item->ai_addrlen);
        wf_address_from_sockaddr(&addresses[found++], &native, (socklen_t)item->ai_addrlen);
    }

    freeaddrinfo(list);
    *count = found;
    return WF_OK;
}

const char *wf_system_hosts_file(void) {
#ifdef _WIN32
    static _Thread_local char path[MAX_PATH];
    const char *root = wf_environment("SystemRoot");
    snprintf(path, sizeof path, "%s/System32/drivers/etc/hosts", root ? root : "C:/Windows");
    return path;
#else
    return "/etc/hosts";
#endif
}
