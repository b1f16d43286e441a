/* A run's settings. */
#include "task/config.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 1024,
    MOST_MILLIS = 3600000,
    DEFAULT_BLOCKING_THREADS = 4,
    WORD_BYTES = 32
};

#define DEFAULT_SHUTDOWN_GRACE WF_SECONDS(30)
#define DEFAULT_LONG_TURN WF_MILLIS(250)

/* The variable's value, or else the program's. An empty variable counts as unset. */
static const char *setting(const char *variable, const char *configured) {
    const char *value = getenv(variable);
    return value && *value ? value : configured;
}

/* Copies `text` in lower case, without the space around it. */
static void normalise(const char *text, char word[WORD_BYTES]) {
    while (isspace((unsigned char)*text))
        text++;
    snprintf(word, WORD_BYTES, "%s", text);

    for (char *end = word + strlen(word); end > word && isspace((unsigned char)end[-1]);) {
        *--end = '\0';
    }
    for (; *word; word++)
        *word = (char)tolower((unsigned char)*word);
}

static wf_status resolve_count(const char *variable, int *count, int fallback) {
    char configured[WORD_BYTES];
    snprintf(configured, sizeof configured, "%d", *count ? *count : fallback);

    const char *text = setting(variable, configured);
    char *end;
    long value = strtol(text, &end, 10);
    while (isspace((unsigned char)*end))
        end++;

    if (*end || value < 1 || value > MOST_THREADS) {
        return wf_fail(WF_BAD_SETTING, "%s is \"%s\", but must be a whole number from 1 to %d",
                       variable, text, MOST_THREADS);
    }
    *count = (int)value;
    return WF_OK;
}

/* `words` ends with NULL. A value that is not set stays NULL. */
static wf_status resolve_word(const char *variable, const char **value, const char *const *words,
                              const char *listing) {
    const char *text = setting(variable, *value);
    if (!text) return WF_OK;

    char word[WORD_BYTES];
    normalise(text, word);
    while (*words && strcmp(*words, word) != 0)
        words++;

    *value = *words;
    if (*value) return WF_OK;
    return wf_fail(WF_BAD_SETTING, "%s is \"%s\", but must be %s", variable, text, listing);
}

static wf_status resolve_long_turn(wf_duration *limit) {
    if (*limit == 0) *limit = DEFAULT_LONG_TURN;
    if (*limit < WF_MILLIS(1)) return wf_fail(WF_BAD_SETTING, "long_turn is under a millisecond");

    const char *text = setting("WEFT_LONG_TURN_MS", NULL);
    if (!text) return WF_OK;

    char word[WORD_BYTES], *end;
    normalise(text, word);
    long millis = strtol(word, &end, 10);
    bool is_off = strcmp(word, "off") == 0;
    if (!is_off && (*end || millis < 1 || millis > MOST_MILLIS)) {
        return wf_fail(WF_BAD_SETTING,
                       "WEFT_LONG_TURN_MS is \"%s\", but must be off, or a number from 1 to %d",
                       text, MOST_MILLIS);
    }

    *limit = is_off ? WF_FOREVER : WF_MILLIS(millis);
    return WF_OK;
}

wf_status wf_config_resolve(wf_config *config, int cores) {
    static const char *const backends[] = {"uring", "epoll", "kqueue", "iocp", NULL};
    static const char *const placements[] = {"thread", "inline", "auto", NULL};

    wf_status status = resolve_count("WEFT_WORKERS", &config->workers,
                                     cores < MOST_THREADS ? cores : MOST_THREADS);
    if (status != WF_OK) return status;

    status = resolve_count("WEFT_BLOCKING", &config->blocking_threads, DEFAULT_BLOCKING_THREADS);
    if (status != WF_OK) return status;

    status =
        resolve_word("WEFT_BACKEND", &config->backend, backends, "uring, epoll, kqueue or iocp");
    if (status != WF_OK) return status;

    status = resolve_word("WEFT_IO", &config->io, placements, "thread, inline or auto");
    if (status != WF_OK) return status;

    if (!config->io || strcmp(config->io, "auto") == 0) {
        config->io = cores >= 2 * config->workers ? "thread" : "inline";
    }

    if (config->simulation) {
        config->workers = 1;
        config->backend = "simulated";
        config->io = "inline";
    }

    if (config->shutdown_grace < 0) return wf_fail(WF_BAD_SETTING, "shutdown_grace is negative");
    if (config->shutdown_grace == 0) config->shutdown_grace = DEFAULT_SHUTDOWN_GRACE;
    return resolve_long_turn(&config->long_turn);
}
