/* Any Cookie header splits into named cookies that lie within it. */
#include "fuzz.h"
#include "message/cookie.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_bytes list = {(const char *)data, size}, name, value;
    while (wf_cookie_next(&list, &name, &value)) {
        REQUIRE(name.size > 0 && !memchr(name.data, '=', name.size));
        REQUIRE(!memchr(name.data, ';', name.size) && !memchr(value.data, ';', value.size));
    }
    return 0;
}
