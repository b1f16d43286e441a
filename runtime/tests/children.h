/* What the tests of child processes do alike on every system. */
#ifndef WF_TESTS_CHILDREN_H
#define WF_TESTS_CHILDREN_H

#include "scratch.h"

/* A pipe for each standard stream. */
extern const wf_process_options all_piped;

/* Reads a line, and expects it to be `text`. */
WF_MUST_USE wf_op expect_line(wf_stream stream, const char *text);

/* Makes the file that pass_through() sends, which is larger than any pipe. */
void make_file_to_pass(void);

/* Sends that file to a child that copies its input, and expects it back. */
WF_MUST_USE wf_op pass_through(wf_process child);

#endif
