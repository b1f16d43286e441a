/* Moves ciphertext between OpenSSL and the queues of the lower stream.
 *
 * OpenSSL is never told that the stream has ended or failed, only that nothing is there yet: the
 * connection asks the stream itself, which knows the cause. Nor is a write ever refused, so none is
 * left half done. The connection applies the backpressure before it writes. */
#include "bio.h"

static int read_lower(BIO *bio, char *destination, size_t capacity, size_t *count) {
    const wf_tls_connection *connection = BIO_get_data(bio);

    wf_bytes data;
    if (wf_stream_peek(connection->lower, &data) != WF_OK || data.size == 0) {
        *count = 0;
        BIO_set_retry_read(bio);
        return 0;
    }

    *count = data.size < capacity ? data.size : capacity;
    memcpy(destination, data.data, *count);
    wf_stream_consume(connection->lower, *count);
    return 1;
}

/* Any other failure of the lower stream breaks the upper one by itself. After a half-close, what
 * OpenSSL says in answer to a read is rightly dropped. */
static int write_lower(BIO *bio, const char *data, size_t size, size_t *count) {
    wf_tls_connection *connection = BIO_get_data(bio);

    bool has_room = wf_stream_has_room(connection->lower);
    connection->excess_bytes = has_room ? 0 : connection->excess_bytes + (uint32_t)size;

    if (!connection->lacks_memory) {
        wf_status status = wf_stream_put(connection->lower, (wf_bytes){data, size});
        connection->lacks_memory = status == WF_NO_MEMORY;
    }

    *count = size;
    return 1;
}

static long control(BIO *bio, int command, long number, void *pointer) {
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* Made once, and kept for the life of the process. */
static BIO_METHOD *method;

static void make_method(void) {
    method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "Weft stream");
    if (!method) return;

    BIO_meth_set_read_ex(method, read_lower);
    BIO_meth_set_write_ex(method, write_lower);
    BIO_meth_set_ctrl(method, control);
}

BIO *wf_tls_bio_make(wf_tls_connection *connection) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_method);

    BIO *bio = method ? BIO_new(method) : NULL;
    if (!bio) return NULL;

    BIO_set_data(bio, connection);
    BIO_set_init(bio, 1);
    return bio;
}
