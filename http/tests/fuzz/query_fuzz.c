/* Any URL-encoded text is refused, or gives C strings that are no longer than it. */
#include "fuzz.h"
#include "message/form.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_arena arena = {0};
    wf_field_set fields = {0};
    (void)wf_decode_urlencoded((wf_bytes){(const char *)data, size}, &arena, &fields);

    size_t total = 0;
    for (size_t i = 0; i < fields.count; i++) {
        REQUIRE(strlen(fields.items[i].value.data) == fields.items[i].value.size);
        total += strlen(fields.items[i].name) + fields.items[i].value.size + 1;
    }
    REQUIRE(total <= size + 1);

    wf_arena_release(&arena);
    return 0;
}
