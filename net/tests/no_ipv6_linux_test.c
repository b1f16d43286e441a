/* Listening on a system that has no IPv6, which this program's own socket() makes of any. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <weft/net.h>

#include "harness.h"

int socket(int domain, int type, int protocol) {
    if (domain != AF_INET6) return (int)syscall(SYS_socket, domain, type, protocol);

    errno = EAFNOSUPPORT;
    return -1;
}

WF_TASK(only_the_default_address_falls_back_to_ipv4, {
    wf_listener listener;
    wf_address address;
}) {
    WF_TRY(wf_listen(":0", NULL, &self->listener));
    WF_TRY(wf_listener_address(self->listener, &self->address));
    EXPECT_EQUAL(self->address.family, WF_FAMILY_IPV4);

    EXPECT_RESULT(WF_UNSUPPORTED, wf_listen("[::]:0", NULL, &self->listener));
    EXPECT_CONTAINS(wf_message(WF_UNSUPPORTED), "listen on [::]:0: ");
}
WF_END;

TASK_TEST(only_the_default_address_falls_back_to_ipv4, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_the_default_address_falls_back_to_ipv4),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
