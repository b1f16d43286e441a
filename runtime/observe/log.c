/* The log. */
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include <weft/clock.h>
#include <weft/log.h>

enum {
    LINES_PER_SECOND = 10,
    TRACKED_SOURCES = 32,
    ESCAPE_BYTES = 4,

    /* With every byte escaped, and the note of what was dropped. */
    LINE_SIZE = ESCAPE_BYTES * WF_MESSAGE_SIZE + 64
};

/* How much one source has logged in the current second. */
typedef struct allowance {
    const void *source;
    wf_time since;
    unsigned long lines;
} allowance;

/* In one piece, so that lines do not mix. fprintf() takes longer over a stream without a buffer. */
static void write_to_standard_error(void *context, wf_log_level level, const char *line) {
    static const char *const names[] = {"debug: ", "info: ", "warning: ", "error: "};
    (void)context;

    char whole[sizeof "warning: " + LINE_SIZE];
    size_t start = strlen(names[level]), size = strlen(line);
    memcpy(whole, names[level], start);
    memcpy(whole + start, line, size + 1);
    whole[start + size] = '\n';
    (void)fwrite(whole, 1, start + size + 1, stderr);
}

static wf_log_sink *current_sink = write_to_standard_error;
static void *sink_context;
static _Atomic wf_log_level lowest_level = WF_LOG_INFO;

void wf_log_set_sink(wf_log_sink *sink, void *context) {
    current_sink = sink ? sink : write_to_standard_error;
    sink_context = context;
}

void wf_log_set_level(wf_log_level level) {
    lowest_level = level;
}

static void emit(wf_log_level level, unsigned long dropped, const char *format, va_list arguments) {
    char text[WF_MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);

    char line[LINE_SIZE];
    char *end = line;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte < ' ' || *byte == 0x7f) {
            end += snprintf(end, ESCAPE_BYTES + 1, "\\x%02x", *byte);
        } else {
            *end++ = (char)*byte;
        }
    }

    *end = '\0';
    if (dropped > 0) {
        snprintf(end, (size_t)(line + sizeof line - end), " (%lu like this were dropped)", dropped);
    }
    current_sink(sink_context, level, line);
}

void wf_log(wf_log_level level, const char *format, ...) {
    if (level < lowest_level) return;

    va_list arguments;
    va_start(arguments, format);
    emit(level, 0, format, arguments);
    va_end(arguments);
}

/* The clock goes back between a real run and a simulated one. */
static bool has_lapsed(const allowance *used, wf_time now) {
    return now - used->since >= WF_SECONDS(1) || now < used->since;
}

/* A source that is not tracked takes the place of the one that was idle longest. It never takes
 * that of a busy one, or floods from many sources would escape the limit. */
static allowance *allowance_of(const void *source, wf_time now) {
    static _Thread_local allowance allowances[TRACKED_SOURCES], shared;

    allowance *oldest = allowances;
    for (allowance *each = allowances; each < allowances + TRACKED_SOURCES; each++) {
        if (each->source == source) return each;
        if (!each->source || (oldest->source && each->since < oldest->since)) oldest = each;
    }
    if (oldest->source && !has_lapsed(oldest, now)) return &shared;

    *oldest = (allowance){.source = source, .since = now};
    return oldest;
}

static void emit_limited(const void *source, wf_log_level level, const char *format,
                         va_list arguments) {
    if (level < lowest_level) return;

    wf_time now = wf_now();
    allowance *used = allowance_of(source, now);
    unsigned long dropped = 0;

    if (has_lapsed(used, now)) {
        dropped = used->lines > LINES_PER_SECOND ? used->lines - LINES_PER_SECOND : 0;
        used->since = now;
        used->lines = 0;
    }
    if (++used->lines <= LINES_PER_SECOND) emit(level, dropped, format, arguments);
}

void wf_log_limited(wf_log_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emit_limited(format, level, format, arguments);
    va_end(arguments);
}

void wf_log_limited_by(const void *source, wf_log_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emit_limited(source, level, format, arguments);
    va_end(arguments);
}
