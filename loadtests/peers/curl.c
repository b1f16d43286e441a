/* libcurl's multi interface doing what client-bench does, with the same arguments. */
#include <curl/curl.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WARM_UP_SECONDS 0.4

enum {
    FIRST_URL = 7,
    BUFFER_BYTES = 256 * 1024
};

typedef struct caller {
    CURL *easy;
    size_t size;
    char body[];
} caller;

static CURLM *multi;
static long version;
static size_t reply_size;
static char *upload; /* empty for a GET */
static char **urls;
static size_t url_count, next_url;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static size_t gather(char *data, size_t one, size_t size, void *context) {
    caller *self = context;
    if (one * size > reply_size - self->size) errx(1, "a reply is too long");

    memcpy(self->body + self->size, data, size);
    self->size += size;
    return size;
}

static void send_next(caller *self) {
    self->size = 0;
    curl_easy_setopt(self->easy, CURLOPT_URL, urls[next_url++ % url_count]);
    curl_multi_add_handle(multi, self->easy);
}

static caller *make_caller(const char *roots) {
    caller *self = malloc(sizeof *self + reply_size);
    CURL *easy = curl_easy_init();
    if (!self || !easy) errx(1, "out of memory");

    self->easy = easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, self);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, gather);
    curl_easy_setopt(easy, CURLOPT_CAINFO, roots);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, version);
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)(version == CURL_HTTP_VERSION_2));
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_BYTES);
    if (*upload) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)strlen(upload));
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, upload);
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, curl_slist_append(NULL, "Expect:"));
    }
    return self;
}

static void finish(const CURLMsg *message) {
    caller *self;
    long status, used_version;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &self);
    curl_easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(self->easy, CURLINFO_HTTP_VERSION, &used_version);

    if (message->data.result != CURLE_OK) errx(1, "%s", curl_easy_strerror(message->data.result));
    if (status != 200 || self->size != reply_size || used_version != version)
        errx(1, "a wrong reply: %ld, of %zu bytes", status, self->size);

    curl_multi_remove_handle(multi, self->easy);
    send_next(self);
}

/* Gives the number of replies. */
static long run(double seconds) {
    long replies = 0;

    for (double end = now() + seconds; now() < end;) {
        int count;
        curl_multi_poll(multi, NULL, 0, 10, NULL);
        curl_multi_perform(multi, &count);
        for (const CURLMsg *message; (message = curl_multi_info_read(multi, &count)); replies++)
            finish(message);
    }
    return replies;
}

int main(int argc, char **argv) {
    if (argc <= FIRST_URL) errx(2, "usage: curl VERSION CALLERS SECONDS ROOTS UPLOAD REPLY URL...");
    version = strcmp(argv[1], "2") == 0 ? CURL_HTTP_VERSION_2 : CURL_HTTP_VERSION_1_1;
    reply_size = strtoul(argv[6], NULL, 10);
    urls = argv + FIRST_URL;
    url_count = (size_t)(argc - FIRST_URL);

    size_t upload_size = strtoul(argv[5], NULL, 10);
    upload = calloc(upload_size + 1, 1);
    multi = curl_multi_init();
    if (!upload || !multi) errx(1, "out of memory");
    memset(upload, 'x', upload_size);

    long callers = strtol(argv[2], NULL, 10);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, callers * (long)url_count);
    for (long i = 0; i < callers; i++)
        send_next(make_caller(argv[4]));

    setlinebuf(stdout);
    run(WARM_UP_SECONDS);
    puts("0");
    printf("%ld\n", run(strtod(argv[3], NULL)));
    sleep(10); /* The harness ends it. */
}
