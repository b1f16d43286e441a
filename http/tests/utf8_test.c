/* The check of UTF-8, against a plain decoder. */
#include "harness.h"
#include "websocket/utf8.h"

/* One from each end of every range that the rules tell apart. */
static const uint8_t telling_bytes[] = {0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
                                        0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf3, 0xf4, 0xf5};

static bool decodes(const uint8_t *text, size_t size) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};

    for (size_t at = 0; at < size;) {
        uint8_t lead = text[at++];
        if (lead < 0x80) continue;

        size_t count = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
        if (lead < 0xc0 || lead >= 0xf8 || count > size - at) return false;

        uint32_t point = lead & (0x3fU >> count);
        for (size_t i = 0; i < count; i++, at++) {
            if ((text[at] & 0xc0) != 0x80) return false;
            point = point << 6 | (text[at] & 0x3f);
        }
        if (point < least[count] || point > 0x10ffff || point >> 11 == 0xd800 >> 11) return false;
    }
    return true;
}

static bool passes_in_two(const char *text, size_t size, size_t cut) {
    wf_utf8_state state = {0};
    return wf_utf8_continues(&state, (wf_bytes){text, cut}) &&
           wf_utf8_continues(&state, (wf_bytes){text + cut, size - cut}) &&
           wf_utf8_is_between_characters(&state);
}

/* The places and the cuts go round at different rates, so each sequence meets another pair. */
static void four_bytes_are_judged_alike_at_any_place_and_any_cut(void **state) {
    (void)state;
    const size_t base = WF_COUNT_OF(telling_bytes);

    for (size_t number = 0; number < 3 * base * base * base * base; number++) {
        char text[] = "\xc3\xa9 and then plain text, for more than three whole blocks.";
        size_t place = 2 + number % 47, size = number % 7 ? sizeof text - 1 : place + 4;
        for (size_t i = 0, digits = number / 3; i < 4; i++, digits /= base)
            text[place + i] = (char)telling_bytes[digits % base];

        bool is_valid = decodes((const uint8_t *)text, size);
        assert_int_equal(wf_utf8_is_valid((wf_bytes){text, size}), is_valid);
        assert_int_equal(passes_in_two(text, size, place + number % 11 % 5), is_valid);
    }
}

static void a_fault_shows_at_the_first_byte_that_cannot_be_right(void **state) {
    (void)state;
    const char *const faults[] = {"\xc0", "\xe0\x9f", "\xed\xa0", "\xf4\x90", "\xf0\x90\x80 "};

    for (size_t i = 0; i < WF_COUNT_OF(faults); i++) {
        wf_utf8_state progress = {0};
        for (const char *byte = faults[i]; *byte; byte++)
            assert_int_equal(wf_utf8_continues(&progress, (wf_bytes){byte, 1}), byte[1] != '\0');
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_bytes_are_judged_alike_at_any_place_and_any_cut),
        cmocka_unit_test(a_fault_shows_at_the_first_byte_that_cannot_be_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
