/* A post goes to many subscribers, so each worker remembers the latest that it compressed. */
#ifndef WF_WEBSOCKET_DEFLATED_POSTS_H
#define WF_WEBSOCKET_DEFLATED_POSTS_H

#include <weft/base.h>

enum {
    WF_DEFLATED_POST_MAX_BYTES = 256 * 1024
};

/* As wf_deflate_message(), for a message up to that size, but the result is lent until the next
 * call. It is empty if the message is to go as it is. */
wf_bytes wf_deflate_post(wf_bytes message, int window_bits);

#endif
