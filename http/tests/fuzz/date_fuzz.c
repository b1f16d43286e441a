/* A date that is read is written and read again as the same time, and so is any time. */
#include <weft/http_message.h>

#include "fuzz.h"

static void check_round_trip(int64_t seconds) {
    char text[WF_HTTP_DATE_SIZE];
    int64_t again;
    wf_http_date_format(seconds, text);
    REQUIRE(wf_http_date_parse(wf_string(text), &again));
    REQUIRE(again == seconds || seconds < 0 || strcmp(text, "Fri, 31 Dec 9999 23:59:59 GMT") == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int64_t seconds = 0;
    memcpy(&seconds, data, size < sizeof seconds ? size : sizeof seconds);
    check_round_trip(seconds);

    if (wf_http_date_parse((wf_bytes){(const char *)data, size}, &seconds))
        check_round_trip(seconds);
    return 0;
}
