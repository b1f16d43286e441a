/* Reads Accept-Encoding (RFC 9110 section 12.5.3), and knows what compresses. */
#include "handlers/negotiation.h"

#include <weft/http_reply.h>

#include "message/media_type.h"
#include "message/text.h"

/* Only a weight of zero refuses. Otherwise the order is the server's. */
static bool is_wanted(wf_bytes item) {
    wf_bytes weight;
    if (!wf_media_parameter(item, "q", &weight)) return true;

    while (weight.size > 0 && (weight.data[0] == '0' || weight.data[0] == '.'))
        weight = wf_skip(weight, 1);
    return weight.size > 0;
}

bool wf_accepts_coding(const wf_request *request, const char *coding) {
    const char *header = wf_header(request, "Accept-Encoding");
    if (!header) return false;

    bool accepts_others = false;
    for (wf_bytes list = wf_string(header), item; wf_http_list_next(&list, &item);) {
        if (wf_media_type_is(item, coding)) return is_wanted(item);
        if (wf_media_type_is(item, "*")) accepts_others = is_wanted(item);
    }
    return accepts_others;
}

bool wf_type_compresses(const char *content_type) {
    static const char *const texts[] = {"json", "xml", "javascript", "wasm",
                                        "yaml", "ttf", "otf",        "x-ndjson"};
    wf_bytes subtype = wf_string(content_type);
    if (wf_http_same_word(wf_cut(&subtype, '/'), WF_LITERAL("text"))) return true;

    /* What follows a plus sign is the syntax, as in image/svg+xml. */
    wf_bytes suffix = wf_trim(wf_cut(&subtype, ';'));
    wf_bytes syntax = wf_cut(&suffix, '+');
    if (suffix.data) syntax = suffix;

    for (size_t i = 0; i < WF_COUNT_OF(texts); i++) {
        if (wf_http_same_word(syntax, wf_string(texts[i]))) return true;
    }
    return false;
}

void wf_vary_by(wf_request *request, const char *header) {
    if (wf_fields_have_token(wf_reply_headers(request), "Vary", header)) return;

    wf_add_header(request, "Vary", header);
}
