/* Serves one open file: its validators, and the answer to a conditional or a range request. */
#include <weft/http.h>

#include "handlers/file_identity.h"
#include "message/conditional.h"
#include "message/text.h"

/* Reproducible builds and package managers give every file one date, in 1970, 1980 or 1985. */
#define START_OF_1990 INT64_C(631152000)

/* File systems take their times from a clock that moves in steps of up to this. */
#define CLOCK_STEP WF_MILLIS(10)

enum {
    ETAG_DIGITS = 16
};

static wf_bytes make_etag(const wf_metadata *metadata, char space[ETAG_DIGITS + 3]) {
    wf_composer etag = {space, 0};
    wf_compose(&etag, WF_LITERAL("\""));
    wf_compose_hex(&etag, wf_file_identity(metadata), ETAG_DIGITS);
    wf_compose(&etag, WF_LITERAL("\""));
    space[etag.size] = '\0';
    return (wf_bytes){space, etag.size};
}

/* Sets the validators, and chooses what to send. */
static wf_selection select_from(wf_request *request, const wf_metadata *metadata, int64_t now) {
    char etag[ETAG_DIGITS + 3];
    wf_representation subject = {.size = metadata->size, .etag = make_etag(metadata, etag)};
    wf_set_header(request, "ETag", etag);

    int64_t modified = (metadata->modified < now ? metadata->modified : now) / WF_SECONDS(1);
    if (modified >= START_OF_1990) {
        char date[WF_HTTP_DATE_SIZE];
        wf_http_date_format(modified, date);
        wf_set_header(request, "Last-Modified", date);
        subject.modified = modified;
    }
    return wf_select(wf_headers(request), &subject);
}

static wf_status answer_without_file(wf_request *request, int status, unsigned long long size) {
    wf_remove_header(request, "Content-Type");
    wf_remove_header(request, "Content-Encoding");
    if (status == 304) return wf_reply(request, 304, (wf_bytes){0});

    /* A cache must not keep the error for as long as it would have kept the file. */
    wf_remove_header(request, "Cache-Control");
    if (status == 412) return wf_refuse(request, 412, "the file has changed");

    wf_set_header(request, "Content-Range", wf_request_format(request, "bytes */%llu", size));
    return wf_refuse(request, 416, "the file has %llu bytes", size);
}

static wf_op answer(wf_request *request, wf_file file, const wf_metadata *metadata, int64_t now) {
    wf_selection chosen = select_from(request, metadata, now);
    unsigned long long size = metadata->size, first = chosen.offset;
    if (chosen.status > 206) return wf_always(answer_without_file(request, chosen.status, size));

    wf_set_header(request, "Accept-Ranges", "bytes");
    if (chosen.status == 206) {
        unsigned long long last = first + chosen.size - 1;
        wf_set_header(request, "Content-Range",
                      wf_request_format(request, "bytes %llu-%llu/%llu", first, last, size));
    }
    return wf_reply_file(request, chosen.status, file, chosen.offset, chosen.size);
}

WF_TASK(serve_file, {
    wf_request *request;
    wf_file file;
    wf_metadata metadata;
    int64_t now;
}) {
    if (self->metadata.kind != WF_FILE_REGULAR) {
        WF_RETURN(wf_fail(WF_INVALID, "serve a file: it is not a regular file"));
    }

    /* Until the clock's next step, the file could change again and keep its ETag. */
    self->now = wf_unix_time();
    if (self->metadata.changed > self->now - CLOCK_STEP && self->metadata.changed <= self->now) {
        WF_TRY(wf_sleep(CLOCK_STEP));
        WF_TRY(wf_file_metadata(self->file, &self->metadata));
    }
    WF_TRY(answer(self->request, self->file, &self->metadata, self->now));
}
WF_END;

wf_op wf_serve_file(wf_request *request, wf_file file, const wf_metadata *metadata) {
    return wf_call(serve_file, .request = request, .file = file, .metadata = *metadata);
}
