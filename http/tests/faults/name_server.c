/* Answers queries with the messages of the dns example. */
#include "name_server.h"

#include <netinet/in.h>
#include <pthread.h>

#include "fault.h"
#include "harness.h"
#include "support/dns_message.h"

static int listener;

static void *answer_queries(void *unused) {
    const wf_address loopback = {.family = WF_FAMILY_IPV4, .ip = {127, 0, 0, 1}};
    fault_spare_thread(true);

    for (;;) {
        dns_query query;
        struct sockaddr peer;
        socklen_t peer_size = sizeof peer;
        ssize_t size = recvfrom(listener, query.bytes, sizeof query.bytes, 0, &peer, &peer_size);
        if (size < 0) return unused;

        dns_reply reply;
        query.size = (size_t)size;
        wf_bytes built =
            dns_reply_build(&reply, &query, dns_query_parse(&query), true, &loopback, 1);
        (void)sendto(listener, built.data, built.size, 0, &peer, peer_size);
    }
}

uint16_t name_server_start(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;

    listener = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, answer_queries, NULL), 0);
    assert_int_equal(pthread_detach(thread), 0);
    return ntohs(address.sin_port);
}
