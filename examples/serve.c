/* Serves the files of a directory. */
#include <stdio.h>

#include "support/http_program.h"

enum {
    TABLE_SIZE = 5 /* the log, gzip, two routes, and the end */
};

typedef struct settings {
    example_http server;
    wf_site site;
    char prefix[256], pattern[288];
    const char *log_path;
    bool json, gzip;
} settings;

/* Takes "files", "/files" and "/files/" alike. */
static const char *set_prefix(const char *value, void *target) {
    settings *chosen = target;
    const char *start = value + strspn(value, "/");
    int size = (int)strlen(start);
    while (size > 0 && start[size - 1] == '/')
        size--;

    int length = snprintf(chosen->prefix, sizeof chosen->prefix, "GET /%.*s", size, start);
    snprintf(chosen->pattern, sizeof chosen->pattern, "%s%s{path...}", chosen->prefix,
             size > 0 ? "/" : "");
    return length < (int)sizeof chosen->prefix ? NULL : "a shorter path";
}

static wf_op serve_site(const settings *chosen, const wf_access_log *log,
                        wf_route table[TABLE_SIZE]) {
    size_t count = 0;
    if (chosen->log_path) table[count++] = (wf_route)WF_ACCESS_LOG(log);
    if (chosen->gzip) table[count++] = (wf_route)WF_GZIP;
    table[count++] = (wf_route)WF_FILES(chosen->prefix, &chosen->site);
    table[count] = (wf_route)WF_FILES(chosen->pattern, &chosen->site);
    return example_http_serve(&chosen->server, table);
}

WF_TASK(run, {
    const settings *chosen;
    wf_metadata root;
    wf_stream output;
    wf_access_log log;
    wf_route table[TABLE_SIZE];
}) {
    WF_TRY(wf_path_metadata(self->chosen->site.root, &self->root));
    if (self->root.kind != WF_FILE_DIRECTORY) {
        WF_RETURN(wf_fail(WF_BAD_SETTING, "%s is not a directory", self->chosen->site.root));
    }

    if (self->chosen->log_path) {
        WF_TRY(strcmp(self->chosen->log_path, "-") == 0
                   ? wf_always(wf_standard_output(&self->output))
                   : wf_file_open_stream(self->chosen->log_path, WF_FILE_APPEND, &self->output));
        WF_TRY(wf_access_log_open(
            self->output, self->chosen->json ? WF_ACCESS_JSON : WF_ACCESS_COMBINED, &self->log));
    }
    WF_TRY(serve_site(self->chosen, &self->log, self->table));
}
WF_END;

int main(int argc, char **argv) {
    static settings chosen;
    const example_flag flags[] = {
        {"prefix", "PATH", "where the files appear (/)", set_prefix, .target = &chosen},
        {"gzip", NULL, "compress text as it is sent", example_switch, .target = &chosen.gzip},
        {"log", "FILE", "append an access log; - prints it", example_text,
         .target = &chosen.log_path},
        {"json", NULL, "write that log as JSON", example_switch, .target = &chosen.json},
        {0},
    };

    set_prefix("/", &chosen);
    chosen.server.program = (example_program){.name = "serve",
                                              .summary = "Serves the files in DIR.",
                                              .operand_name = "DIR",
                                              .flags = flags};
    example_http_parse(&chosen.server, argc, argv);

    chosen.site.root = chosen.server.program.operand;
    return wf_main(NULL, run, .chosen = &chosen);
}
