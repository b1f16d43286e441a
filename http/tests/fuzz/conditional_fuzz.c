/* No condition or range selects bytes outside the file. Each line is the value of one header. */
#include "fuzz.h"
#include "message/conditional.h"
#include "message/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {
        "Range",   "If-Range", "If-None-Match", "If-Modified-Since", "If-Unmodified-Since",
        "If-Match"};
    static const uint64_t sizes[] = {0, 1, 50, INT64_MAX};

    wf_field fields[WF_COUNT_OF(names)];
    size_t count = 0;
    wf_bytes rest = {(const char *)data, size};
    for (size_t i = 0; i < WF_COUNT_OF(names); i++) {
        wf_bytes line = wf_cut(&rest, '\n');
        if (line.size > 0)
            fields[count++] = (wf_field){wf_string(names[i]), wf_string(copy_of(line))};
    }

    for (size_t i = 0; i < WF_COUNT_OF(sizes); i++) {
        wf_representation subject = {sizes[i], WF_LITERAL("\"e\""), 784111777};
        wf_selection chosen = wf_select((wf_fields){fields, count}, &subject);
        REQUIRE(chosen.offset <= subject.size && chosen.size <= subject.size - chosen.offset);
        REQUIRE(chosen.status != 206 || chosen.size > 0);
        REQUIRE(chosen.status != 200 || chosen.size == subject.size);
    }

    while (count > 0)
        free((void *)fields[--count].value.data);
    return 0;
}
