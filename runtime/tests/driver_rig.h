/* A rig for testing a driver through its interface alone.
 *
 * A probe is a socket that records its events. The rig checks the rules that hold for every event,
 * and that each connection carries one endless numbered pattern in each direction. */
#ifndef WF_TESTS_DRIVER_RIG_H
#define WF_TESTS_DRIVER_RIG_H

#include "harness.h"
#include "io/backends.h"

typedef struct probe {
    struct probe *older;

    /* By lane: whether a command runs, and the last event of the one before. */
    bool inbound_busy, outbound_busy;
    wf_io_event inbound, outbound;
    bool ending, ended;

    size_t received;
    bool renews; /* a receive that has used up its credit; true from each WF_IO_RECEIVE on */
    bool hoards; /* keeps what it receives, as a stalled task would */
    wf_buffer *hoard;

    wf_buffer *datagrams, **datagrams_end; /* all that it has received, oldest first */

    /* The rig goes on sending until `sent` is `to_send`, or a send fails. */
    size_t sent, to_send;
    wf_buffer piece;

    wf_address target;
    size_t accepted_count;
    struct probe *accepted, *next_accepted; /* the newest first */

    wf_io_socket *socket; /* freed with its last event, for the sanitizer to guard */
    wf_descriptor descriptor;
} probe;

extern struct rig {
    wf_backend backend;
    bool threaded;
    wf_driver *driver;
    const wf_io_system *system;
    size_t capacity; /* of each wait */
    probe *newest;
} rig;

/* Begins the definition of a test. */
#define CASE(name) static void name(__attribute__((unused)) void **state)

/* cmocka fixtures for the back end and placement in `rig`. The second closes every probe. */
int rig_open(void **state);
int rig_close(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_open, rig_close)

/* Waits once, and records the events. */
size_t rig_wait(wf_duration timeout);

/* Waits until `condition` holds, and fails the test after a minute. */
#define WAIT_UNTIL(condition)                                              \
    for (wf_time limit = rig.system->now() + WF_SECONDS(60); !(condition); \
         rig_wait(WF_SECONDS(1)))                                          \
    assert_true(rig.system->now() < limit)

/* Makes sure that the driver has begun every command so far, by seeing a later one through. */
void rig_settle(void);

wf_address loopback(wf_family family, uint16_t port);

probe *probe_make(wf_descriptor descriptor);
probe *probe_open(wf_family family);

/* A listener whose `target` is its address. Accepting is left to the test. */
probe *probe_listen(wf_family family);

/* Starts to connect. */
probe *probe_dial(const wf_address *address);

/* The two ends of a new connection, with all lanes free. */
void probe_pair(probe **client, probe **server);

/* For commands without an argument. */
void probe_submit(probe *self, wf_io_action action);
void probe_command(probe *self, wf_io_command command);

/* Sends the next `size` bytes of the pattern, after any that are still to go. */
void probe_send(probe *self, size_t size);

/* The pattern from `offset` on. At least 64 KiB can be read. */
char *pattern_at(size_t offset);

#endif
