/* Text that is as large, or as slow, as a probe's amount. */
#ifndef WF_TESTS_SCRIPT_H
#define WF_TESTS_SCRIPT_H

#include "probe.h"

/* Each '@' of `text` stands for `unit`, `amount - given` times. With no unit, the '@'s are pauses
 * that add up to the amount. '#' is the length of the body, and '$' that of one '@' in hexadecimal.
 * What must arrive is written with '~', which tally() counts. */
typedef struct script {
    const char *text, *unit;
    size_t given;
} script;

/* A script in which the amount is the size of `part`, which has the '@'. */
#define SIZED(before, part, after) \
    { before part after, "~", sizeof(part) - sizeof "@" }

uint64_t tally(wf_bytes text);
uint64_t tally_fields(wf_fields fields);

/* The tally of one '@'. */
uint64_t script_tally(const script *lines);

/* The text with its first '@' expanded, in memory of the running task. */
const char *script_text(const script *lines);

/* Writes it, in constant memory, as far as the peer listens. It never ends: race it. */
WF_MUST_USE wf_op script_play(const script *lines, wf_stream to);

/* `size` zeros that take no memory, and last as long as the process. */
wf_bytes zeros(uint64_t size);

#endif
