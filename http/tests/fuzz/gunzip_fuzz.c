/* A gzip body gives the same output and the same verdict, however it is cut into pieces. */
#include "client/gunzip.h"
#include "fuzz.h"

/* A digest of the output, or 0 if the body is refused. */
static uint64_t decode(wf_bytes body, size_t piece_size) {
    wf_arena arena = {0};
    wf_gunzip *gunzip = wf_gunzip_make(&arena);
    uint64_t digest = 1;
    wf_status status = WF_OK;

    while (status == WF_OK && body.size > 0) {
        wf_bytes piece;
        wf_gunzip_feed(gunzip, take_piece(&body, piece_size));
        while ((status = wf_gunzip_next(gunzip, &piece)) == WF_OK && piece.size > 0)
            digest_add(&digest, piece);
    }

    if (status == WF_OK) status = wf_gunzip_end(gunzip);
    wf_arena_release(&arena);
    return status == WF_OK ? digest : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_bytes body = {(const char *)data, size};
    REQUIRE(decode(body, SIZE_MAX) == decode(body, 1));
    return 0;
}
