/* A record of what happened in which order, and small tasks and resources that write to it. For
 * one worker. Every `word` must be a literal. */
#ifndef WF_TESTS_JOURNAL_H
#define WF_TESTS_JOURNAL_H

#include <weft/runtime.h>

#include "harness.h"

/* Checks the words written since the last check, separated by spaces. */
#define EXPECT_JOURNAL(words) expect_journal(words, __FILE__, __LINE__)

void note(const char *word);
bool expect_journal(const char *words, const char *file, int line);

/* A call that pauses `pauses` times, notes `word`, and ends with `status`, whose message is
 * `word`. */
WF_MUST_USE wf_op note_after(int pauses, const char *word, wf_status status);

/* A call that waits until it is cancelled, and then takes a few turns to clean up and note
 * `word`. */
WF_MUST_USE wf_op note_when_cancelled(const char *word);

/* A resource that notes `word` when it is released. */
wf_resource noted_resource(const char *word);

/* A call that gives back a noted_resource() after `pauses` pauses, and ends with `status`. */
WF_MUST_USE wf_op return_resource(int pauses, const char *word, wf_status status);

#endif
