/* A post is known by its bytes, since comparing them costs a hundredth of compressing them, and
 * keeps no topic's memory alive. */
#include "websocket/deflated_posts.h"

#include <stdlib.h>

#include <weft/memory.h>
#include <weft/worker.h>

#include "message/syntax.h"
#include "websocket/deflate.h"

/* Each subscriber takes all that are waiting for it before the next one runs. */
enum {
    REMEMBERED_POSTS = 16
};

typedef struct deflated_post {
    int window_bits;
    wf_bytes message, deflated;
    char bytes[]; /* of both */
} deflated_post;

typedef struct latest_posts {
    deflated_post *items[REMEMBERED_POSTS];
    size_t added;
} latest_posts;

static void forget_all(void *value) {
    latest_posts *latest = value;
    for (size_t i = 0; i < REMEMBERED_POSTS; i++)
        free(latest->items[i]);
}

static const deflated_post *recall(const latest_posts *latest, wf_bytes message, int window_bits) {
    for (size_t age = 1; age <= REMEMBERED_POSTS && age <= latest->added; age++) {
        const deflated_post *post = latest->items[(latest->added - age) % REMEMBERED_POSTS];
        if (post->window_bits == window_bits && wf_same_bytes(post->message, message)) return post;
    }
    return NULL;
}

static const deflated_post *remember(latest_posts *latest, wf_bytes message, int window_bits) {
    wf_buffer *deflated = wf_deflate_message(message, window_bits);
    size_t size = deflated ? deflated->size : 0;

    deflated_post *post = wf_alloc_shared(sizeof *post + message.size + size);
    if (post) {
        post->window_bits = window_bits;
        post->message = (wf_bytes){memcpy(post->bytes, message.data, message.size), message.size};
        post->deflated = (wf_bytes){post->bytes + message.size, size};
        if (deflated) memcpy(post->bytes + message.size, deflated->data, size);

        deflated_post **oldest = &latest->items[latest->added++ % REMEMBERED_POSTS];
        free(*oldest);
        *oldest = post;
    }

    wf_buffer_free(deflated);
    return post;
}

wf_bytes wf_deflate_post(wf_bytes message, int window_bits) {
    static wf_worker_slot slot = {.size = sizeof(latest_posts), .destroy = forget_all};
    latest_posts *latest = wf_worker_local(&slot);
    if (!latest) return (wf_bytes){0};

    const deflated_post *post = recall(latest, message, window_bits);
    if (!post) post = remember(latest, message, window_bits);
    return post ? post->deflated : (wf_bytes){0};
}
