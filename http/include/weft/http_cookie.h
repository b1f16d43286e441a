/* Reading and setting cookies. */
#ifndef WF_HTTP_COOKIE_H
#define WF_HTTP_COOKIE_H

#include <weft/http_request.h>

WF_PUBLIC_BEGIN

/* The value of the first cookie called `name`, without any quotes around it; or NULL. An odd cookie
 * beside it is ignored: a browser would send that again with every request. */
const char *wf_cookie(wf_request *request, const char *name);

/* Whether a browser sends the cookie with requests that other sites start. */
typedef enum wf_same_site {
    WF_SAME_SITE_LAX,
    WF_SAME_SITE_STRICT,
    WF_SAME_SITE_NONE
} wf_same_site;

/* The zero value is a cookie for the whole of this host, hidden from scripts, that lasts until the
 * browser closes. */
typedef struct wf_cookie_options {
    const char *path;
    const char *domain;

    /* Rounded up to seconds. A negative one removes the cookie. */
    wf_duration max_age;

    wf_same_site same_site;
    bool visible_to_scripts;

    /* Keeps it off plain HTTP; set it behind a proxy that ends TLS. It goes without saying over
     * TLS, with WF_SAME_SITE_NONE, and for a name that begins "__Secure-" or "__Host-". */
    bool secure;
} wf_cookie_options;

/* Adds a Set-Cookie header. `options` may be NULL. What a browser would drop or misread is
 * WF_INVALID and fails the request: a name that is not a token; a control character, semicolon,
 * quote or backslash; more than 4,096 bytes. Put free text through wf_url_encode(). */
wf_status wf_set_cookie(wf_request *request, const char *name, const char *value,
                        const wf_cookie_options *options);

WF_PUBLIC_END

#endif
