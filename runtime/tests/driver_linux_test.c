/* What is particular to the back ends of Linux: old kernels, sandboxes, limits and signals. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <weft/log.h>

#include <liburing.h>

#include "driver_conformance.h"
#include "io/uring/ring.h"
#include "stream/buffer_cache.h"

/* ---- Opening in a sandbox ---- */

/* A child process makes `call` fail with `error` if its first argument is at least `from`. */
typedef struct sandbox {
    unsigned call, error, from;
    const char *backend;
    bool threaded;
} sandbox;

typedef struct outcome {
    wf_status status;
    char text[256]; /* the back end's name, or the failure's message */
    char log[512];
    int lines;
    bool timeout_lasted;
} outcome;

static void keep_line(void *context, wf_log_level level, const char *line) {
    (void)level;
    outcome *result = context;
    result->lines++;
    (void)snprintf(result->log, sizeof result->log, "%s", line);
}

static bool enter_sandbox(sandbox rules) {
    unsigned low_half = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rules.call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + low_half),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, rules.from, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | rules.error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {WF_COUNT_OF(steps), steps};
    struct rlimit locked;
    getrlimit(RLIMIT_MEMLOCK, &locked);
    if (locked.rlim_cur == RLIM_INFINITY) locked.rlim_cur = 8 << 20;

    return setrlimit(RLIMIT_MEMLOCK, &locked) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/* Twice, as the workers of a run would. */
static void open_twice(sandbox rules, outcome *result) {
    wf_log_set_sink(keep_line, result);

    for (int round = 0; round < 2; round++) {
        wf_driver *driver;
        result->status = wf_driver_open(rules.backend, rules.threaded, &driver);
        (void)snprintf(result->text, sizeof result->text, "%s",
                       result->status == WF_OK ? driver->name : wf_message(result->status));
        if (result->status != WF_OK) return;

        wf_io_event event;
        wf_time start = driver->system->now();
        driver->wait(driver, WF_MICROS(200), &event, 1);
        result->timeout_lasted |= driver->system->now() - start >= WF_MICROS(200);
        driver->close(driver);
    }
}

static outcome open_in(sandbox rules) {
    outcome *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(shared != MAP_FAILED);

    pid_t child = fork();
    if (child == 0) {
        if (!enter_sandbox(rules)) _exit(1);
        open_twice(rules, shared);
        _exit(0);
    }

    int ending = -1;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);

    outcome result = *shared;
    munmap(shared, sizeof *shared);
    return result;
}

static void require_uring(void) {
    wf_driver *driver;
    if (wf_uring_open(&driver) != WF_OK) skip();
    driver->close(driver);
}

static void assert_falls_back(sandbox rules, const char *reason) {
    outcome result = open_in(rules);
    assert_string_equal(result.text, "epoll");
    assert_int_equal(result.lines, 1);
    assert_non_null(strstr(result.log, "using epoll"));
    assert_non_null(strstr(result.log, reason));
}

CASE(a_refused_ring_means_epoll_and_one_line_that_says_why) {
    assert_falls_back((sandbox){.call = SYS_io_uring_setup, .error = EPERM},
                      "io_uring_setup: operation not permitted");
    assert_falls_back((sandbox){.call = SYS_io_uring_setup, .error = ENOSYS, .threaded = true},
                      "io_uring_setup: function not implemented");
}

CASE(a_ring_that_can_be_made_but_not_used_means_epoll) {
    require_uring();
    assert_falls_back((sandbox){.call = SYS_io_uring_enter, .error = EPERM}, "io_uring_enter");
    assert_falls_back((sandbox){.call = SYS_io_uring_register, .error = EPERM}, "uring");
}

CASE(little_locked_memory_means_smaller_rings) {
    require_uring();
    outcome result = open_in((sandbox){.call = SYS_io_uring_setup, .error = ENOMEM, .from = 17});
    assert_string_equal(result.text, "uring");
    assert_int_equal(result.lines, 0);
}

CASE(too_little_locked_memory_means_epoll_and_names_the_limit) {
    assert_falls_back((sandbox){.call = SYS_io_uring_setup, .error = ENOMEM}, "ulimit -l");
}

CASE(a_named_back_end_that_is_refused_is_an_error) {
    for (int threaded = 0; threaded < 2; threaded++) {
        outcome result = open_in((sandbox){SYS_io_uring_setup, EPERM, 0, "uring", threaded});
        assert_int_equal(result.status, WF_DENIED);
        assert_string_equal(result.text,
                            "start the uring back end: io_uring_setup: operation not permitted");
    }
}

CASE(a_back_end_of_another_system_is_a_bad_setting) {
    wf_driver *driver;
    assert_int_equal(wf_driver_open("iocp", false, &driver), WF_BAD_SETTING);
    assert_non_null(strstr(wf_message(WF_BAD_SETTING), "WEFT_BACKEND"));
#ifdef WF_LIBKQUEUE
    assert_non_null(strstr(wf_message(WF_BAD_SETTING), "uring, epoll or kqueue"));
#else
    assert_non_null(strstr(wf_message(WF_BAD_SETTING), "uring or epoll"));
#endif
}

CASE(without_epoll_pwait2_a_short_timeout_is_rounded_up) {
    outcome result = open_in((sandbox){SYS_epoll_pwait2, ENOSYS, 0, "epoll", false});
    assert_string_equal(result.text, "epoll");
    assert_true(result.timeout_lasted);
}

CASE(an_idle_ring_asks_not_to_count_as_iowait) {
    require_uring();
    static wf_ring ring;
    assert_int_equal(wf_ring_open(&ring, 16, true), WF_OK);
    bool offered = ring.queues.features & IORING_FEAT_NO_IOWAIT;
    bool asked = ring.enter_flags & IORING_ENTER_NO_IOWAIT;
    wf_ring_enter(&ring, 1);
    wf_ring_close(&ring);

    assert_int_equal(asked, offered);
}

/* ---- On each back end, in each placement ---- */

CASE(accepting_without_descriptors_ends_and_can_start_again) {
    probe *listener = probe_listen(WF_FAMILY_IPV4);
    probe *client = probe_dial(&listener->target);
    WAIT_UNTIL(!client->outbound_busy);

    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    probe_submit(listener, WF_IO_ACCEPT);
    WAIT_UNTIL(!listener->inbound_busy || listener->accepted);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_int_equal(listener->inbound.status, WF_NO_DESCRIPTORS);

    probe_submit(listener, WF_IO_ACCEPT);
    WAIT_UNTIL(listener->accepted);
}

CASE(sockets_have_no_delay_and_are_not_inherited) {
    probe *ends[2];
    probe_pair(&ends[0], &ends[1]);

    for (size_t index = 0; index < WF_COUNT_OF(ends); index++) {
        int descriptor = (int)ends[index]->descriptor, no_delay = 0;
        getsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &no_delay, &(socklen_t){sizeof no_delay});
        assert_true(no_delay);
        assert_int_equal(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
    }
}

CASE(urgent_data_does_not_stall_a_receive) {
    probe *client, *server;
    probe_pair(&client, &server);
    int descriptor = (int)client->descriptor;
    assert_int_equal(send(descriptor, pattern_at(0), 10, 0), 10);
    assert_int_equal(send(descriptor, "!", 1, MSG_OOB), 1);
    assert_int_equal(send(descriptor, pattern_at(10), 10, 0), 10);

    probe_submit(server, WF_IO_RECEIVE);
    WAIT_UNTIL(server->received == 20);
}

static probe *dial_unix(const wf_address *address) {
    wf_descriptor descriptor;
    assert_int_equal(rig.system->open(WF_FAMILY_UNIX, WF_IO_STREAM, &descriptor), WF_OK);

    probe *client = probe_make(descriptor);
    probe_command(client, (wf_io_command){.action = WF_IO_CONNECT, .address = address});
    WAIT_UNTIL(!client->outbound_busy);
    return client;
}

CASE(a_unix_socket_carries_bytes_and_refuses_past_its_backlog) {
    char folder[] = "/tmp/weft-XXXXXX";
    assert_non_null(mkdtemp(folder));
    wf_address address = {.family = WF_FAMILY_UNIX}, bound;
    (void)snprintf(address.path, sizeof address.path, "%s/socket", folder);

    wf_descriptor descriptor;
    assert_int_equal(rig.system->open(WF_FAMILY_UNIX, WF_IO_STREAM, &descriptor), WF_OK);
    probe *listener = probe_make(descriptor);
    assert_int_equal(rig.system->bind(descriptor, &address), WF_OK);
    assert_int_equal(rig.system->listen(descriptor, 0), WF_OK);
    assert_int_equal(rig.system->local_address(descriptor, &bound), WF_OK);

    probe *client = dial_unix(&address);
    probe *excess = dial_unix(&address);
    unlink(address.path);
    rmdir(folder);
    assert_string_equal(bound.path, address.path);
    assert_int_equal(client->outbound.status, WF_OK);
    assert_int_equal(excess->outbound.status, WF_REFUSED);

    probe_submit(listener, WF_IO_ACCEPT);
    WAIT_UNTIL(listener->accepted);
    probe_submit(listener->accepted, WF_IO_RECEIVE);
    probe_send(client, 1 << 20);
    WAIT_UNTIL(listener->accepted->received == client->to_send);
}

CASE(a_pipe_is_readable_at_its_end_and_a_file_always) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    probe *reader = probe_make(ends[0]);
    probe *file = probe_make(open("/dev/null", O_RDONLY));
    probe_submit(reader, WF_IO_READABLE);
    probe_submit(file, WF_IO_READABLE);
    rig_settle();
    assert_true(reader->inbound_busy);

    close(ends[1]);
    WAIT_UNTIL(!reader->inbound_busy && !file->inbound_busy);
    assert_int_equal(reader->inbound.status, WF_OK);
    assert_int_equal(file->inbound.status, WF_OK);
}

CASE(a_descriptor_that_is_not_open_fails_its_wait) {
    probe *nothing = probe_make(-1);
    probe_submit(nothing, WF_IO_READABLE);
    WAIT_UNTIL(!nothing->inbound_busy);
    assert_int_equal(nothing->inbound.error, EBADF);
    probe_submit(nothing, WF_IO_FORGET);
}

static volatile sig_atomic_t signalled;

static void wake_from_handler(int number) {
    (void)number;
    signalled = true;
    rig.driver->wake(rig.driver);
}

CASE(a_signal_passes_the_io_thread_by_and_its_handler_can_wake) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    signalled = false;
    (void)signal(SIGUSR1, wake_from_handler);

    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    rig_settle();
    assert_false(signalled);

    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    assert_int_equal(rig_wait(WF_FOREVER), 0);
    assert_true(signalled);
    (void)signal(SIGUSR1, SIG_DFL);
}

/* If they did, the side that receives would be allocating them all the time. */
CASE(received_buffers_do_not_pile_up_where_they_are_freed) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(server, WF_IO_RECEIVE);
    for (int round = 0; round < 100; round++) {
        probe_send(client, 1);
        WAIT_UNTIL(server->received == client->to_send);
    }

    int kept = 0;
    for (wf_buffer *spare; (spare = wf_buffer_cache_take(WF_BUFFER_RECEIVE_CAPACITY)); kept++) {
        spare->next = server->hoard;
        server->hoard = spare;
    }
    assert_in_range(kept, 0, 2);
}

/* The other ring stands for a predecessor that is told of the connection, and retires without
 * taking it. */
CASE(a_shared_listener_hears_of_a_connection_that_another_ring_leaves) {
    struct io_uring other;
    if (io_uring_queue_init(4, &other, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN) < 0)
        skip_because("this kernel has no ring with deferred work");

    probe *listener = probe_listen(WF_FAMILY_IPV4);
    io_uring_prep_multishot_accept(io_uring_get_sqe(&other), (int)listener->descriptor, NULL, NULL,
                                   0);
    assert_int_equal(io_uring_submit(&other), 1);

    probe_command(listener, (wf_io_command){.action = WF_IO_ACCEPT, .is_shared = true});
    rig_settle();
    probe_dial(&listener->target);
    WAIT_UNTIL(listener->accepted_count == 1);
    io_uring_queue_exit(&other);
}

/* The number arrives by a relaxed store, so nothing orders this thread after the other. */
static void *reuse_unseen(void *argument) {
    _Atomic int *number = argument;
    int descriptor;
    while ((descriptor = atomic_load_explicit(number, memory_order_relaxed)) < 0)
        sched_yield();

    struct stat facts;
    bool is_reused = syscall(SYS_dup3, STDERR_FILENO, descriptor, 0) == descriptor &&
                     fstat(descriptor, &facts) == 0 && syscall(SYS_close, descriptor) == 0;
    return is_reused ? argument : NULL;
}

/* The thread sanitizer sees neither a ring's close, nor an open such as that of a cached file. */
CASE(a_closed_sockets_number_is_free_for_any_thread) {
    _Atomic int number = -1;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, reuse_unseen, &number), 0);

    probe *socket = probe_open(WF_FAMILY_IPV4);
    probe_submit(socket, WF_IO_CLOSE);
    WAIT_UNTIL(socket->ended);
    atomic_store_explicit(&number, (int)socket->descriptor, memory_order_relaxed);

    void *result;
    pthread_join(thread, &result);
    assert_non_null(result);
}

static int run_linux_cases(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(accepting_without_descriptors_ends_and_can_start_again),
        RIG_TEST(sockets_have_no_delay_and_are_not_inherited),
        RIG_TEST(urgent_data_does_not_stall_a_receive),
        RIG_TEST(a_unix_socket_carries_bytes_and_refuses_past_its_backlog),
        RIG_TEST(a_pipe_is_readable_at_its_end_and_a_file_always),
        RIG_TEST(a_descriptor_that_is_not_open_fails_its_wait),
        RIG_TEST(a_signal_passes_the_io_thread_by_and_its_handler_can_wake),
        RIG_TEST(a_shared_listener_hears_of_a_connection_that_another_ring_leaves),
        RIG_TEST(a_closed_sockets_number_is_free_for_any_thread),
        RIG_TEST(received_buffers_do_not_pile_up_where_they_are_freed),
    };
    return cmocka_run_group_tests_name(rig.backend.name, tests, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest opening[] = {
        cmocka_unit_test(a_refused_ring_means_epoll_and_one_line_that_says_why),
        cmocka_unit_test(a_ring_that_can_be_made_but_not_used_means_epoll),
        cmocka_unit_test(little_locked_memory_means_smaller_rings),
        cmocka_unit_test(too_little_locked_memory_means_epoll_and_names_the_limit),
        cmocka_unit_test(a_named_back_end_that_is_refused_is_an_error),
        cmocka_unit_test(a_back_end_of_another_system_is_a_bad_setting),
        cmocka_unit_test(without_epoll_pwait2_a_short_timeout_is_rounded_up),
        cmocka_unit_test(an_idle_ring_asks_not_to_count_as_iowait),
    };
    int failures = cmocka_run_group_tests(opening, NULL, NULL);

    const wf_backend single_shot = {"uring as on Linux 5.15", wf_uring_open_single_shot};
    failures += run_in_each_placement(&single_shot, run_driver_conformance);
    failures += run_in_each_placement(&single_shot, run_linux_cases);

    for (const wf_backend *backend = wf_backends; backend->name; backend++)
        failures += run_in_each_placement(backend, run_linux_cases);
    return failures != 0;
}
