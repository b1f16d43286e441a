/* Standard input, output and error as streams, and printing a line to them. */
#include <weft/process.h>

#include <stdarg.h>
#include <stdio.h>

#include "os/open_file.h"

typedef enum standard_number {
    INPUT,
    OUTPUT,
    ERRORS
} standard_number;

static const char *const names[] = {"standard input", "standard output", "standard error"};

static wf_status open_standard(standard_number number, wf_stream *stream) {
    wf_open_file *file =
        wf_open_file_make(names[number], number == INPUT ? WF_FILE_READ : WF_FILE_WRITE);
    if (!file) return wf_fail(WF_NO_MEMORY, "open %s: out of memory", names[number]);

    file->is_inherited = true;
    wf_status status = wf_os_open_standard((int)number, &file->descriptor);
    if (status == WF_OK) status = wf_stream_from_file(file, stream);
    wf_open_file_let_go(file);
    if (status != WF_OK) return wf_fail(status, "open %s: %s", names[number], wf_message(status));

    /* Its reader may be a pager, which waits for a person. */
    return wf_stream_set_stall_timeout(*stream, WF_FOREVER);
}

wf_status wf_standard_input(wf_stream *stream) {
    return open_standard(INPUT, stream);
}

wf_status wf_standard_output(wf_stream *stream) {
    return open_standard(OUTPUT, stream);
}

wf_status wf_standard_error(wf_stream *stream) {
    return open_standard(ERRORS, stream);
}

WF_TASK(print_line, {
    standard_number number;
    wf_bytes line;
    wf_stream stream;
}) {
    WF_TRY(open_standard(self->number, &self->stream));
    WF_TRY(wf_write(self->stream, self->line));
    WF_TRY(wf_flush(self->stream));
}
WF_END;

__attribute__((format(WF_PRINTF_DIALECT, 2, 0))) static wf_op
print(standard_number number, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0)
        return wf_always(wf_fail(WF_INVALID, "print to %s: cannot format it", names[number]));

    wf_resource memory;
    size_t size = (size_t)length + 1;
    char *line = wf_task_alloc(size, &memory);
    if (!line) return wf_always(wf_fail(WF_NO_MEMORY, "print to %s: out of memory", names[number]));

    vsnprintf(line, size, format, arguments);
    line[length] = '\n';

    wf_op call = wf_call(print_line, .number = number, .line = {line, size});
    wf_give(call, memory);
    return call;
}

wf_op wf_print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wf_op op = print(OUTPUT, format, arguments);
    va_end(arguments);
    return op;
}

wf_op wf_print_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wf_op op = print(ERRORS, format, arguments);
    va_end(arguments);
    return op;
}
