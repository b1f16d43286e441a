/* Reading one percent escape. */
#ifndef WF_MESSAGE_ESCAPE_H
#define WF_MESSAGE_ESCAPE_H

#include <weft/base.h>

/* Negative unless it is a hexadecimal digit. */
static inline int wf_hex_value(char digit) {
    unsigned number = (uint8_t)digit - (unsigned)'0', letter = ((uint8_t)digit | 0x20u) - 'a';
    if (number < 10) return (int)number;
    return letter < 6 ? (int)letter + 10 : -1;
}

/* The byte that the percent sign at `sign` stands for; negative if it lacks its two digits. */
static inline int wf_escaped_byte(const char *sign, const char *end) {
    if (end - sign < 3) return -1;

    int high = wf_hex_value(sign[1]), low = wf_hex_value(sign[2]);
    return (high | low) < 0 ? -1 : high * 16 + low;
}

#endif
