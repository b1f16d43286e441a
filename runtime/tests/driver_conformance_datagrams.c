/* The conformance suite's cases for datagrams. None depends on the order of arrival. */
#include "driver_conformance.h"

#include "io/datagram.h"

/* A socket whose `target` is its own address. */
static probe *probe_bind(wf_address address) {
    wf_descriptor descriptor;
    wf_status status = rig.system->open(address.family, WF_IO_DATAGRAM, &descriptor);
    if (status == WF_UNSUPPORTED && address.family == WF_FAMILY_IPV6) skip();
    assert_int_equal(status, WF_OK);

    probe *self = probe_make(descriptor);
    status = rig.system->bind(descriptor, &address);
    if (status == WF_NOT_FOUND && address.family == WF_FAMILY_IPV6) skip();

    assert_int_equal(status, WF_OK);
    assert_int_equal(rig.system->local_address(descriptor, &self->target), WF_OK);
    return self;
}

static probe *probe_bind_loopback(void) {
    return probe_bind(loopback(WF_FAMILY_IPV4, 0));
}

/* Its bytes are the pattern from its size on. */
static wf_buffer *datagram_to(const probe *receiver, size_t size, wf_buffer *next) {
    wf_buffer *datagram = wf_datagram_copy((wf_bytes){pattern_at(size), size});
    assert_non_null(datagram);

    wf_envelope_of(datagram)->peer = wf_ip_address_of(&receiver->target);
    datagram->next = next;
    return datagram;
}

/* Sends and frees a chain, and gives how many were refused as too large. */
static size_t send_all(probe *sender, wf_buffer *chain) {
    size_t refused = 0;

    while (chain) {
        probe_command(sender, (wf_io_command){.action = WF_IO_SEND_DATAGRAMS, .buffers = chain});
        WAIT_UNTIL(!sender->outbound_busy);

        bool went = sender->outbound.status == WF_OK;
        assert_true(went ? sender->outbound.size > 0 : sender->outbound.status == WF_TOO_LARGE);
        refused += !went;
        for (size_t left = went ? sender->outbound.size : 1; left > 0; left--)
            chain = wf_datagram_drop(chain);
    }
    return refused;
}

/* How many whole datagrams of `size` bytes have come from `sender`. */
static size_t count_from(const probe *receiver, const probe *sender, size_t size) {
    wf_ip_address from = wf_ip_address_of(&sender->target);
    size_t count = 0;

    for (const wf_buffer *each = receiver->datagrams; each; each = each->next) {
        count += each->size == size && memcmp(each->data, pattern_at(size), size) == 0 &&
                 memcmp(&wf_envelope_of(each)->peer, &from, sizeof from) == 0;
    }
    return count;
}

static void check_sizes(wf_family family) {
    static const size_t sizes[] = {0, 1, 1472, 20000, 65507};
    probe *receiver = probe_bind(loopback(family, 0)), *sender = probe_bind(loopback(family, 0));
    probe_submit(receiver, WF_IO_RECEIVE_DATAGRAMS);

    for (size_t index = 0; index < WF_COUNT_OF(sizes); index++) {
        assert_int_equal(send_all(sender, datagram_to(receiver, sizes[index], NULL)), 0);
        WAIT_UNTIL(receiver->received > index);
        assert_int_equal(count_from(receiver, sender, sizes[index]), 1);
    }
    assert_true(receiver->inbound_busy);
}

CASE(ipv4_datagrams_of_any_size_arrive_whole) {
    check_sizes(WF_FAMILY_IPV4);
}

CASE(ipv6_datagrams_of_any_size_arrive_whole) {
    check_sizes(WF_FAMILY_IPV6);
}

CASE(a_refused_datagram_does_not_take_the_rest_of_its_chain) {
    probe *receiver = probe_bind_loopback(), *sender = probe_bind_loopback();
    wf_buffer *chain =
        datagram_to(receiver, 3, datagram_to(receiver, 70000, datagram_to(receiver, 5, NULL)));
    assert_int_equal(send_all(sender, chain), 1);

    probe_submit(receiver, WF_IO_RECEIVE_DATAGRAMS);
    WAIT_UNTIL(receiver->received == 2);
    assert_int_equal(count_from(receiver, sender, 3), 1);
    assert_int_equal(count_from(receiver, sender, 5), 1);
}

CASE(a_long_chain_keeps_its_boundaries_and_its_peers) {
    probe *one = probe_bind_loopback(), *other = probe_bind_loopback();
    probe *sender = probe_bind_loopback();

    wf_buffer *chain = NULL;
    for (size_t index = 0; index < 100; index++)
        chain = datagram_to(one, index == 10 ? 40 : index == 20 ? 0 : 50, chain);
    for (size_t index = 0; index < 80; index++)
        chain = datagram_to(index % 2 ? one : other, 50, chain);
    assert_int_equal(send_all(sender, chain), 0);

    rig.capacity = 1;
    probe_submit(one, WF_IO_RECEIVE_DATAGRAMS);
    probe_submit(other, WF_IO_RECEIVE_DATAGRAMS);
    WAIT_UNTIL(one->received == 140 && other->received == 40);
    assert_int_equal(count_from(one, sender, 50), 138);
    assert_int_equal(count_from(one, sender, 40) + count_from(one, sender, 0), 2);
    assert_int_equal(count_from(other, sender, 50), 40);
}

CASE(cancelled_receives_lose_no_datagram) {
    probe *receiver = probe_bind_loopback(), *sender = probe_bind_loopback();

    for (size_t size = 1; size <= 50; size++) {
        probe_submit(receiver, WF_IO_RECEIVE_DATAGRAMS);
        assert_int_equal(send_all(sender, datagram_to(receiver, size, NULL)), 0);
        probe_submit(receiver, WF_IO_CANCEL_INBOUND);
        WAIT_UNTIL(!receiver->inbound_busy);
        assert_int_equal(receiver->inbound.status, WF_CANCELLED);
    }

    probe_submit(receiver, WF_IO_RECEIVE_DATAGRAMS);
    WAIT_UNTIL(receiver->received == 50);
    for (size_t size = 1; size <= 50; size++)
        assert_int_equal(count_from(receiver, sender, size), 1);
}

CASE(a_receive_that_nobody_renews_stops_a_flood_of_datagrams) {
    const size_t size = 60000;
    probe *receiver = probe_bind_loopback(), *sender = probe_bind_loopback();
    probe_submit(receiver, WF_IO_RECEIVE_DATAGRAMS);

    for (size_t sent = 1; receiver->inbound_busy; sent++) {
        assert_in_range(sent * size, 0, WF_IO_DATAGRAM_CREDIT_BYTES + MEBIBYTE);
        assert_int_equal(send_all(sender, datagram_to(receiver, size, NULL)), 0);
        WAIT_UNTIL(receiver->received == sent || !receiver->inbound_busy);
    }

    assert_int_equal(receiver->inbound.status, WF_CANCELLED);
    assert_true(receiver->received * size > WF_IO_DATAGRAM_CREDIT_BYTES / 2);
}

CASE(a_wildcard_socket_learns_where_a_datagram_came_to) {
    probe *receiver = probe_bind((wf_address){.family = WF_FAMILY_IPV4});
    assert_int_equal(rig.system->set_option(receiver->descriptor, WF_IO_LOCAL_ADDRESSES, 1), WF_OK);
    receiver->target = loopback(WF_FAMILY_IPV4, receiver->target.port);

    probe_submit(receiver, WF_IO_RECEIVE_DATAGRAMS);
    assert_int_equal(send_all(probe_bind_loopback(), datagram_to(receiver, 1, NULL)), 0);
    WAIT_UNTIL(receiver->received == 1);

    const wf_ip_address expected = {.family = WF_FAMILY_IPV4, .ip = {127, 0, 0, 1}};
    assert_memory_equal(&wf_envelope_of(receiver->datagrams)->local, &expected, sizeof expected);
}

int run_datagram_conformance(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(ipv4_datagrams_of_any_size_arrive_whole),
        RIG_TEST(ipv6_datagrams_of_any_size_arrive_whole),
        RIG_TEST(a_refused_datagram_does_not_take_the_rest_of_its_chain),
        RIG_TEST(a_long_chain_keeps_its_boundaries_and_its_peers),
        RIG_TEST(cancelled_receives_lose_no_datagram),
        RIG_TEST(a_receive_that_nobody_renews_stops_a_flood_of_datagrams),
        RIG_TEST(a_wildcard_socket_learns_where_a_datagram_came_to),
    };
    return cmocka_run_group_tests_name(rig.backend.name, tests, NULL, NULL);
}
