/* A record of what happened in which order. */
#include "journal.h"

#include <stdio.h>

static char journal[1024];

void note(const char *word) {
    size_t used = strlen(journal);
    snprintf(journal + used, sizeof journal - used, "%s%s", used ? " " : "", word);
}

bool expect_journal(const char *words, const char *file, int line) {
    bool same = expect_true(strcmp(journal, words) == 0, words, file, line);
    if (!same) fprintf(stderr, "  but the journal has: %s\n", journal);

    journal[0] = '\0';
    return same;
}

WF_TASK(note_after, {
    int pauses;
    const char *word;
    wf_status status;
}) {
    while (self->pauses-- > 0)
        WF_TRY(wf_pause());

    note(self->word);
    if (self->status != WF_OK) WF_RETURN(wf_fail(self->status, "%s", self->word));
}
WF_END;

wf_op note_after(int pauses, const char *word, wf_status status) {
    return wf_call(note_after, .pauses = pauses, .word = word, .status = status);
}

WF_TASK(note_when_cancelled, { const char *word; }) {
    WF_TRY(wf_finally(note_after(3, self->word, WF_OK)));
    WF_TRY(wf_never());
}
WF_END;

wf_op note_when_cancelled(const char *word) {
    return wf_call(note_when_cancelled, word);
}

static void note_pointer(void *word) {
    note(word);
}

wf_resource noted_resource(const char *word) {
    wf_resource resource = {0};
    EXPECT_EQUAL(wf_own((void *)word, note_pointer, &resource), WF_OK);
    return resource;
}

WF_TASK(return_resource, {
    int pauses;
    const char *word;
    wf_status status;
}) {
    wf_give_back(noted_resource(self->word));
    while (self->pauses-- > 0)
        WF_TRY(wf_pause());
    WF_RETURN(self->status);
}
WF_END;

wf_op return_resource(int pauses, const char *word, wf_status status) {
    return wf_call(return_resource, pauses, word, status);
}
