/* Expands scripts. */
#include "script.h"

#include <inttypes.h>
#include <sys/mman.h>

enum {
    PIECE_BYTES = 16 * 1024
};

static uint64_t count_of(char wanted, wf_bytes text) {
    uint64_t count = 0;
    for (size_t index = 0; index < text.size; index++)
        count += text.data[index] == wanted;
    return count;
}

uint64_t tally(wf_bytes text) {
    return count_of('~', text);
}

uint64_t tally_fields(wf_fields fields) {
    uint64_t count = 0;
    for (size_t index = 0; index < fields.count; index++)
        count += tally(fields.items[index].value);
    return count;
}

uint64_t script_tally(const script *lines) {
    return lines->unit ? (amount - lines->given) * tally(wf_string(lines->unit)) : 0;
}

static uint64_t size_of_run(const script *lines) {
    return lines->unit ? (amount - lines->given) * strlen(lines->unit) : 0;
}

static uint64_t size_of(const script *lines, const char *text) {
    uint64_t runs = count_of('@', wf_string(text));
    return strlen(text) - runs + runs * size_of_run(lines);
}

static void repeat(const char *unit, char *output, size_t size) {
    for (size_t index = 0, period = strlen(unit); index < size; index++)
        output[index] = unit[index % period];
}

const char *script_text(const script *lines) {
    char *text = wf_task_alloc(size_of(lines, lines->text) + 1, NULL);
    if (!text) wf_panic("expand a script: out of memory");

    size_t before = strcspn(lines->text, "@");
    memcpy(text, lines->text, before);
    repeat(lines->unit, text + before, size_of_run(lines));
    strcpy(text + before + size_of_run(lines), lines->text + before + 1);
    return text;
}

WF_TASK(write_run, {
    const script *lines;
    wf_stream to;
    uint64_t left;
    size_t size;
    char piece[PIECE_BYTES];
}) {
    self->size = PIECE_BYTES - PIECE_BYTES % strlen(self->lines->unit);
    repeat(self->lines->unit, self->piece, self->size);

    for (self->left = size_of_run(self->lines); self->left > 0; self->left -= self->size) {
        if (self->size > self->left) self->size = self->left;
        WF_TRY(wf_write(self->to, (wf_bytes){self->piece, self->size}));
    }
}
WF_END;

/* Writes what `mark` stands for. */
static wf_op expand(const script *lines, wf_stream to, char mark) {
    if (mark == '@' && lines->unit) return wf_call(write_run, .lines = lines, .to = to);

    uint64_t pauses = count_of('@', wf_string(lines->text));
    if (mark == '@' && pauses > 0) return wf_sleep((wf_duration)(amount / pauses));

    char number[24] = "";
    if (mark == '$') snprintf(number, sizeof number, "%" PRIx64, size_of_run(lines));
    if (mark == '#') {
        const char *body = strstr(lines->text, "\r\n\r\n") + 4;
        snprintf(number, sizeof number, "%" PRIu64, size_of(lines, body));
    }
    return wf_always(wf_stream_put(to, wf_string(number)));
}

WF_TASK(play, {
    const script *lines;
    wf_stream to;
    const char *rest;
    size_t size;
    wf_status status;
}) {
    for (self->rest = self->lines->text; self->status == WF_OK; self->rest += self->size + 1) {
        self->size = strcspn(self->rest, "@#$");
        WF_AWAIT(self->status, wf_write(self->to, (wf_bytes){self->rest, self->size}));
        if (self->rest[self->size] == '\0') break;

        WF_AWAIT(self->status, expand(self->lines, self->to, self->rest[self->size]));
    }
    WF_TRY(wf_never());
}
WF_END;

wf_op script_play(const script *lines, wf_stream to) {
    return wf_call(play, .lines = lines, .to = to);
}

wf_bytes zeros(uint64_t size) {
    void *pages = mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) wf_panic("map %" PRIu64 " zeros: out of addresses", size);
    return (wf_bytes){pages, size};
}
