/* Choosing a content coding, and telling caches about the choice. */
#ifndef WF_HANDLERS_NEGOTIATION_H
#define WF_HANDLERS_NEGOTIATION_H

#include <weft/http_request.h>

/* Whether the request's Accept-Encoding allows `coding`. */
bool wf_accepts_coding(const wf_request *request, const char *coding);

/* Whether a body with this Content-Type shrinks enough to be worth compressing. */
bool wf_type_compresses(const char *content_type);

/* Adds `header` to the reply's Vary, unless it is there. */
void wf_vary_by(wf_request *request, const char *header);

#endif
