/* Values with parameters, as Content-Type, Content-Disposition and Accept-Encoding have them. */
#ifndef WF_MESSAGE_MEDIA_TYPE_H
#define WF_MESSAGE_MEDIA_TYPE_H

#include <weft/http_message.h>

/* Whether `value`, without its parameters, is `wanted` in any letter case. */
bool wf_media_type_is(wf_bytes value, const char *wanted);

/* Finds the parameter `name`. What it gives has lost its quotes, but not its backslashes. False if
 * there is none, or if a quote is not closed. */
bool wf_media_parameter(wf_bytes value, const char *name, wf_bytes *found);

#endif
