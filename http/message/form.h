/* Decodes a whole form, in either encoding, into an arena. A failure's message is for the client.
 */
#ifndef WF_MESSAGE_FORM_H
#define WF_MESSAGE_FORM_H

#include <weft/http_form.h>

#include "message/arena.h"

enum {
    WF_MOST_FORM_FIELDS = 10000
};

wf_status wf_decode_urlencoded(wf_bytes text, wf_arena *arena, wf_field_set *fields);
wf_status wf_decode_multipart(wf_bytes content_type, wf_bytes body, wf_arena *arena,
                              wf_field_set *fields);

#endif
