/* The syntax of a Cookie header, as browsers write it rather than as RFC 6265 would have them. */
#ifndef WF_MESSAGE_COOKIE_H
#define WF_MESSAGE_COOKIE_H

#include <weft/base.h>

/* Takes the next cookie that has a name off `list`. False at the end. */
bool wf_cookie_next(wf_bytes *list, wf_bytes *name, wf_bytes *value);

#endif
