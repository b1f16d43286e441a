/* What other threads see of a shared resource as it closes. */
#include <pthread.h>
#include <stdatomic.h>

#include <weft/resource.h>

#include "harness.h"

static _Atomic bool probing, revoked;

static void revoke_slowly(void *state) {
    (void)state;

    wf_time end = wf_now() + WF_MILLIS(20);
    while (wf_now() < end) {
    }
    revoked = true;
}

static const wf_resource_kind kind = {.name = "slow", .shared = true, .revoke = revoke_slowly};

static void *probe_until_stale(void *handle) {
    for (void *state; (state = wf_resource_lock(*(wf_handle *)handle, &kind)); probing = true)
        wf_resource_unlock(state);

    EXPECT(revoked);
    return NULL;
}

WF_TASK(a_handle_goes_stale_only_once_its_waiters_are_woken, {
    wf_resource resource;
    pthread_t prober;
}) {
    wf_resource_make(&kind, 0, &self->resource.handle);
    EXPECT_EQUAL(pthread_create(&self->prober, NULL, probe_until_stale, &self->resource.handle), 0);
    while (!probing)
        WF_TRY(wf_sleep(WF_MICROS(100)));

    wf_close(self->resource);
    pthread_join(self->prober, NULL);
}
WF_END;

TASK_TEST(a_handle_goes_stale_only_once_its_waiters_are_woken, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_handle_goes_stale_only_once_its_waiters_are_woken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
