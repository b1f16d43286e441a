/* Reads a script, and matches its paths with the tasks that are runnable. */
#include "task/simulated/script.h"

#include "task/simulated/trace.h"

#define SEPARATORS " \t\r\n,"

static const char *skip_separators(const char *text) {
    return text + strspn(text, SEPARATORS);
}

static int word_length(const char *text) {
    return (int)strcspn(text, SEPARATORS);
}

static bool is_path(const char *word) {
    const char *end = word + word_length(word);
    if (*word == '/' && word + 1 == end) return true;

    while (*word == '/') {
        size_t digits = strspn(word + 1, "0123456789");
        if (digits == 0) return false;
        word += 1 + digits;
    }
    return word == end;
}

wf_status wf_script_open(wf_script *script, const char *text) {
    *script = (wf_script){.rest = skip_separators(text ? text : "")};

    for (const char *word = script->rest; *word; word = skip_separators(word + word_length(word))) {
        if (!is_path(word)) {
            return wf_fail(WF_BAD_SETTING,
                           "the simulation's script has \"%.*s\", which is no path like /2/1",
                           word_length(word), word);
        }
    }
    return WF_OK;
}

bool wf_script_is_playing(const wf_script *script) {
    return *script->rest && !*script->failure;
}

static void fail(wf_script *script, const wf_task_node *queue) {
    size_t room = sizeof script->failure;
    size_t used = (size_t)snprintf(
        script->failure, room, "step %zu of the script: %.*s is not runnable, only",
        script->steps_taken + 1, word_length(script->rest), script->rest);

    char path[WF_PATH_TEXT_BYTES];
    for (; queue && used < room; queue = queue->queued_next) {
        used += (size_t)snprintf(script->failure + used, room - used, " %s (%s)",
                                 wf_path_text(queue, path), queue->node.type->name);
    }
}

bool wf_script_next(wf_script *script, const wf_task_node *queue, size_t *place) {
    size_t length = (size_t)word_length(script->rest);
    char path[WF_PATH_TEXT_BYTES];

    size_t index = 0;
    for (const wf_task_node *task = queue; task; task = task->queued_next, index++) {
        wf_path_text(task, path);
        if (strlen(path) != length || memcmp(path, script->rest, length) != 0) continue;

        script->rest = skip_separators(script->rest + length);
        script->steps_taken++;
        *place = index;
        return true;
    }

    fail(script, queue);
    return false;
}

wf_status wf_script_verdict(const wf_script *script, wf_status status) {
    if (*script->failure) return wf_fail(WF_INVALID, "%s", script->failure);
    if (!*script->rest || status != WF_OK) return status;

    return wf_fail(WF_INVALID, "step %zu of the script: %.*s is not runnable, as the run has ended",
                   script->steps_taken + 1, word_length(script->rest), script->rest);
}
