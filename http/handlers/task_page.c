/* The task dump, as text or as a page. The page needs no script, and nothing from elsewhere. */
#include <weft/http_observe.h>

#include <weft/http_reply.h>
#include <weft/runtime.h>

#define PAGE_START                                                                             \
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<title>Tasks</title>\n"            \
    "<meta name=viewport content='width=device-width'>\n<style>\n"                             \
    ":root { color-scheme: light dark; --faint: #5f6b7a; --rule: #8883; --accent: #2158c9 }\n" \
    "@media (prefers-color-scheme: dark) { :root { --faint: #9aa5b3; --accent: #8ab4ff } }\n"  \
    "body { font: 14px/1.45 system-ui, sans-serif; margin: 2rem auto; padding: 0 1rem;\n"      \
    "  max-width: 76rem }\n"                                                                   \
    "h1 { margin: 0 } p, thead, .place, .age { color: var(--faint) }\n"                        \
    "table { border-collapse: collapse; width: 100% }\n"                                       \
    "th, td { padding: 0 .6rem; text-align: left; line-height: 1.9rem }\n"                     \
    "thead th { font-weight: normal } tbody th { font-size: 1.1rem; padding-top: 1rem }\n"     \
    "td { border-top: 1px solid var(--rule) } tr:hover td { background: #8881 }\n"             \
    ".task, .place, .age { white-space: nowrap } .age { text-align: right }\n"                 \
    ".task, .place { font-family: ui-monospace, monospace; font-size: 13px }\n"                \
    ".task { font-weight: 600; padding-left: calc(.6rem + var(--level) * 1.1rem);\n"           \
    "  background: repeating-linear-gradient(90deg, var(--rule) 0 1px, #0000 1px 1.1rem)\n"    \
    "  .8rem 0 / calc(var(--level) * 1.1rem) 100% no-repeat }\n"                               \
    ".count { color: var(--accent); background: #4884ff26; border-radius: 1em;\n"              \
    "  padding: .1em .6em }\n"                                                                 \
    "</style>\n<h1>Tasks</h1>\n"

#define TABLE_START "<table>\n<thead><tr><th>Task<th>State<th>Where<th class=age>Age</thead>\n"

/* A failure to write is sticky, and fails the request. */
static void put(wf_stream page, const char *text) {
    wf_stream_put(page, wf_string(text));
}

static void put_entry(wf_request *request, wf_stream page, const wf_task_entry *entry) {
    char age[WF_AGE_TEXT_SIZE];

    put(page, wf_request_format(request, "<tr><td class=task style='--level: %d'>%s", entry->level,
                                wf_html(request, entry->name)));
    if (entry->count > 1) {
        put(page, wf_request_format(request, " <span class=count>&times;%zu</span>", entry->count));
    }
    put(page, wf_request_format(request, "<td>%s<td class=place>%s:%u<td class=age>%s\n",
                                wf_html(request, entry->activity), wf_html(request, entry->file),
                                entry->line, wf_task_entry_age(entry, age)));
}

static wf_status reply_with_page(wf_request *request, const wf_task_dump *dump) {
    wf_set_header(request, "Content-Type", "text/html; charset=utf-8");
    wf_set_header(request, "Content-Security-Policy",
                  "default-src 'none'; style-src 'unsafe-inline'");

    wf_stream page;
    wf_status status = wf_reply_stream(request, 200, WF_UNKNOWN_LENGTH, &page);
    if (status != WF_OK) return status;

    put(page, PAGE_START);
    put(page, wf_request_format(request, "<p>%zu alive. Like siblings share a row.</p>\n",
                                dump->task_count));
    put(page, TABLE_START);

    for (size_t i = 0; i < dump->entry_count; i++) {
        const wf_task_entry *entry = &dump->entries[i];
        if (i == 0 || entry->worker != entry[-1].worker) {
            put(page,
                wf_request_format(request, "<tbody><tr><th colspan=4>Worker %d\n", entry->worker));
        }
        put_entry(request, page, entry);
    }

    put(page, "</table>\n");
    if (dump->too_deep_count > 0) {
        put(page, wf_request_format(request, "<p>%zu are nested too deep to show.</p>\n",
                                    dump->too_deep_count));
    }
    return WF_OK;
}

WF_TASK(serve_tasks, {
    wf_request *request;
    wf_task_dump dump;
}) {
    WF_TRY(wf_dump_tasks(&self->dump));
    wf_set_header(self->request, "Cache-Control", "no-store");
    wf_add_header(self->request, "Vary", "Accept");

    if (wf_fields_have_token(wf_headers(self->request), "Accept", "text/html")) {
        WF_RETURN(reply_with_page(self->request, &self->dump));
    }
    WF_RETURN(wf_reply(self->request, 200, self->dump.text));
}
WF_END;

wf_status wf_serve_tasks(wf_request *request) {
    return wf_continue(request, serve_tasks, .request = request);
}
