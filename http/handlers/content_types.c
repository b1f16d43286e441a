/* The types of the files that sites are made of. */
#include <weft/http_files.h>

#include "message/syntax.h"

#define UTF8 "; charset=utf-8"
#define UNKNOWN "application/octet-stream"

enum {
    EXTENSION_BYTES = 16
};

const char *wf_content_type_of(const char *name) {
    static const struct {
        char extension[EXTENSION_BYTES];
        const char *type;
    } known[] = {
        {"html", "text/html" UTF8},
        {"css", "text/css" UTF8},
        {"js", "text/javascript" UTF8},
        {"mjs", "text/javascript" UTF8},
        {"htm", "text/html" UTF8},
        {"txt", "text/plain" UTF8},
        {"md", "text/markdown" UTF8},
        {"csv", "text/csv" UTF8},
        {"ics", "text/calendar" UTF8},
        {"vtt", "text/vtt" UTF8},
        {"json", "application/json"},
        {"map", "application/json"},
        {"webmanifest", "application/manifest+json"},
        {"xml", "application/xml"},
        {"xhtml", "application/xhtml+xml"},
        {"atom", "application/atom+xml"},
        {"rss", "application/rss+xml"},
        {"yaml", "application/yaml"},
        {"yml", "application/yaml"},
        {"wasm", "application/wasm"},
        {"png", "image/png"},
        {"jpg", "image/jpeg"},
        {"jpeg", "image/jpeg"},
        {"gif", "image/gif"},
        {"svg", "image/svg+xml"},
        {"webp", "image/webp"},
        {"avif", "image/avif"},
        {"bmp", "image/bmp"},
        {"ico", "image/vnd.microsoft.icon"},
        {"woff2", "font/woff2"},
        {"woff", "font/woff"},
        {"ttf", "font/ttf"},
        {"otf", "font/otf"},
        {"mp4", "video/mp4"},
        {"webm", "video/webm"},
        {"mov", "video/quicktime"},
        {"m3u8", "application/vnd.apple.mpegurl"},
        {"mp3", "audio/mpeg"},
        {"m4a", "audio/mp4"},
        {"ogg", "audio/ogg"},
        {"opus", "audio/ogg"},
        {"flac", "audio/flac"},
        {"wav", "audio/wav"},
        {"pdf", "application/pdf"},
        {"zip", "application/zip"},
        {"gz", "application/gzip"},
        {"tar", "application/x-tar"},
    };

    const char *dot = strrchr(name, '.');
    if (!dot || strlen(dot + 1) >= EXTENSION_BYTES) return UNKNOWN;

    char extension[EXTENSION_BYTES] = {0};
    for (size_t i = 0; dot[i + 1]; i++)
        extension[i] = wf_lower_case(dot[i + 1]);

    for (size_t i = 0; i < WF_COUNT_OF(known); i++) {
        if (memcmp(extension, known[i].extension, sizeof extension) == 0) return known[i].type;
    }
    return UNKNOWN;
}
