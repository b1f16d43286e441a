/* Pools and loans. */
#include "spread.h"

/* Makes numbered items, and keeps count of how they end. */
typedef struct factory {
    int made, closed, aborted;
    int spoiled; /* the number of an item that is not usable */
    wf_status failure;
} factory;

typedef struct widget {
    factory *maker;
    int number;
} widget;

static void release_widget(void *state, bool clean) {
    factory *maker = ((widget *)state)->maker;
    ++*(clean ? &maker->closed : &maker->aborted);
}

static const wf_resource_kind widget_kind = {.name = "widget", .release = release_widget};

static wf_status open_widget(factory *maker, wf_resource *item) {
    widget *made = wf_resource_make(&widget_kind, sizeof *made, &item->handle);
    if (!made) return WF_NO_MEMORY;

    *made = (widget){maker, ++maker->made};
    return WF_OK;
}

/* 0 for a stale handle. */
static int number_of(wf_handle item) {
    widget *state = wf_resource_state(item, &widget_kind);
    return state ? state->number : 0;
}

WF_TASK(make_widget, {
    factory *maker;
    wf_resource *item;
}) {
    WF_TRY(wf_pause());
    WF_TRY(self->maker->failure);
    WF_TRY(open_widget(self->maker, self->item));
    wf_give_back(*self->item);
}
WF_END;

static wf_op make_widget(void *context, wf_resource *item) {
    return wf_call(make_widget, .maker = context, .item = item);
}

static bool is_unspoiled(void *context, wf_resource item) {
    return number_of(item.handle) != ((factory *)context)->spoiled;
}

static wf_status open_pool(factory *maker, wf_pool_options options, wf_pool *pool) {
    options.make = make_widget;
    options.is_usable = is_unspoiled;
    options.context = maker;
    return wf_pool_open(&options, pool);
}

/* Borrows, checks which item it got, and then ends as `ending` does. */
WF_TASK(use, {
    wf_pool pool;
    int number;
    wf_status ending;
    char *signatures;
    char letter;
    wf_loan loan;
}) {
    WF_TRY(wf_pool_acquire(self->pool, &self->loan));
    EXPECT_EQUAL(number_of(wf_loan_item(self->loan)), self->number);

    if (self->signatures) self->signatures[strlen(self->signatures)] = self->letter;
    WF_TRY(self->ending == WF_PENDING ? wf_never() : wf_always(self->ending));
}
WF_END;

WF_TASK(an_item_that_is_put_back_is_lent_again, {
    factory maker;
    wf_pool pool;
    wf_loan loan;
    wf_handle old;
}) {
    WF_TRY(open_pool(&self->maker, (wf_pool_options){0}, &self->pool));
    WF_TRY(wf_pool_acquire(self->pool, &self->loan));
    EXPECT(!wf_loan_is_reused(self->loan));

    self->old = wf_loan_item(self->loan);
    wf_close(self->loan);
    EXPECT_EQUAL(number_of(self->old), 0);
    EXPECT_EQUAL(wf_pool_count(self->pool).idle, 1);

    WF_TRY(wf_call(use, .pool = self->pool, .number = 1));
    WF_TRY(wf_pool_acquire(self->pool, &self->loan));
    EXPECT(wf_loan_is_reused(self->loan));

    wf_close(self->pool);
    EXPECT_EQUAL(self->maker.closed, 0);
    wf_close(self->loan);
    EXPECT_EQUAL(self->maker.closed, 1);
}
WF_END;
TASK_TEST(an_item_that_is_put_back_is_lent_again, 1)

WF_TASK(an_item_is_discarded_if_its_user_stops_short, {
    factory maker;
    wf_pool pool;
    wf_task user;
}) {
    WF_TRY(open_pool(&self->maker, (wf_pool_options){.capacity = 1}, &self->pool));
    EXPECT_RESULT(WF_FAILED, wf_call(use, .pool = self->pool, .number = 1, .ending = WF_FAILED));
    WF_TRY(wf_call(use, .pool = self->pool, .number = 2));

    self->user = wf_spawn(use, .pool = self->pool, .number = 2, .ending = WF_PENDING);
    while (wf_pool_count(self->pool).lent == 0)
        WF_TRY(wf_pause());
    wf_cancel(self->user);

    WF_TRY(wf_call(use, .pool = self->pool, .number = 3));
    EXPECT_EQUAL(self->maker.aborted, 2);
}
WF_END;
TASK_TEST(an_item_is_discarded_if_its_user_stops_short, 1)

WF_TASK(waiters_are_served_in_order_and_may_leave, {
    factory maker;
    wf_pool pool;
    wf_loan loan;
    wf_task tasks[3];
    char signatures[8];
    int i;
}) {
    WF_TRY(open_pool(&self->maker, (wf_pool_options){.capacity = 1}, &self->pool));
    WF_TRY(wf_pool_acquire(self->pool, &self->loan));
    for (self->i = 0; self->i < 3; self->i++)
        self->tasks[self->i] = wf_spawn(use, .pool = self->pool, .number = 1,
                                        .signatures = self->signatures, .letter = "abc"[self->i]);
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(1), wf_call(use, .pool = self->pool)));

    wf_cancel(self->tasks[1]);
    wf_close(self->loan);
    WF_TRY(wf_call(use, .pool = self->pool, .number = 1, .signatures = self->signatures,
                   .letter = 'z'));
    EXPECT(strcmp(self->signatures, "acz") == 0);
}
WF_END;
TASK_TEST(waiters_are_served_in_order_and_may_leave, 1)

WF_TASK(a_failure_to_make_an_item_frees_its_place, {
    factory maker;
    wf_pool pool;
}) {
    WF_TRY(open_pool(&self->maker, (wf_pool_options){.capacity = 1}, &self->pool));
    self->maker.failure = WF_REFUSED;
    EXPECT_RESULT(WF_REFUSED,
                  wf_all(wf_call(use, .pool = self->pool), wf_call(use, .pool = self->pool)));

    self->maker.failure = WF_OK;
    WF_TRY(wf_call(use, .pool = self->pool, .number = 1));
}
WF_END;
TASK_TEST(a_failure_to_make_an_item_frees_its_place, 1)

WF_TASK(spoiled_and_closed_items_are_not_lent, {
    factory maker;
    wf_pool pool;
    wf_loan loan;
}) {
    WF_TRY(open_pool(&self->maker, (wf_pool_options){0}, &self->pool));
    WF_TRY(wf_call(use, .pool = self->pool, .number = 1));
    self->maker.spoiled = 1;

    WF_TRY(wf_pool_acquire(self->pool, &self->loan));
    EXPECT_EQUAL(self->maker.aborted, 1);

    wf_resource_close(wf_loan_item(self->loan));
    wf_close(self->loan);
    WF_TRY(wf_call(use, .pool = self->pool, .number = 3));
}
WF_END;
TASK_TEST(spoiled_and_closed_items_are_not_lent, 1)

WF_TASK(idle_items_are_limited_in_number_and_age, {
    factory maker;
    wf_pool pool;
    wf_loan loans[3];
    int i;
}) {
    WF_TRY(open_pool(&self->maker,
                     (wf_pool_options){.idle_capacity = 2, .idle_timeout = WF_MILLIS(2)},
                     &self->pool));
    for (self->i = 0; self->i < 3; self->i++)
        WF_TRY(wf_pool_acquire(self->pool, &self->loans[self->i]));
    for (self->i = 0; self->i < 3; self->i++)
        wf_close(self->loans[self->i]);
    EXPECT_EQUAL(self->maker.closed, 1);

    while (wf_pool_count(self->pool).idle > 0)
        WF_TRY(wf_sleep(WF_MILLIS(1)));
    EXPECT_EQUAL(self->maker.closed, 3);
}
WF_END;
TASK_TEST(idle_items_are_limited_in_number_and_age, 1)

WF_TASK(a_borrower_can_fill_an_empty_loan, {
    factory maker;
    wf_pool pool;
    wf_loan loan;
    wf_resource item;
    wf_op waiter;
    int i;
}) {
    WF_TRY(wf_pool_open(&(wf_pool_options){.capacity = 1}, &self->pool));
    WF_TRY(wf_pool_acquire(self->pool, &self->loan));
    EXPECT(wf_loan_item(self->loan).node == NULL);

    for (self->i = 0; self->i < 2; self->i++) {
        WF_TRY(open_widget(&self->maker, &self->item));
        WF_TRY(wf_loan_fill(self->loan, self->item));
    }
    EXPECT_EQUAL(wf_loan_fill(self->loan, self->item), WF_CLOSED);
    EXPECT_EQUAL(number_of(wf_loan_item(self->loan)), 2);
    EXPECT_EQUAL(self->maker.aborted, 1);

    self->waiter = wf_start(wf_call(use, .pool = self->pool));
    WF_TRY(wf_pause());
    wf_close(self->pool);
    EXPECT_RESULT(WF_CLOSED, self->waiter);
    wf_close(self->loan);
}
WF_END;
TASK_TEST(a_borrower_can_fill_an_empty_loan, 1)

WF_TASK(only_an_idle_and_usable_item_is_lent_at_once, {
    factory maker;
    wf_pool pool;
    wf_loan loan, other;
}) {
    WF_TRY(open_pool(&self->maker, (wf_pool_options){.capacity = 1}, &self->pool));
    EXPECT_EQUAL(wf_pool_try_acquire(self->pool, &self->loan), WF_WOULD_BLOCK);
    WF_TRY(wf_pool_acquire(self->pool, &self->loan));
    wf_close(self->loan);

    WF_TRY(wf_pool_try_acquire(self->pool, &self->loan));
    EXPECT_EQUAL(number_of(wf_loan_item(self->loan)), 1);
    EXPECT_EQUAL(wf_pool_try_acquire(self->pool, &self->other), WF_WOULD_BLOCK);
    wf_close(self->loan);

    self->maker.spoiled = 1;
    EXPECT_EQUAL(wf_pool_try_acquire(self->pool, &self->loan), WF_WOULD_BLOCK);
    EXPECT_EQUAL(wf_pool_count(self->pool).lent, 0);
}
WF_END;
TASK_TEST(only_an_idle_and_usable_item_is_lent_at_once, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_item_that_is_put_back_is_lent_again),
        cmocka_unit_test(test_an_item_is_discarded_if_its_user_stops_short),
        cmocka_unit_test(test_waiters_are_served_in_order_and_may_leave),
        cmocka_unit_test(test_a_failure_to_make_an_item_frees_its_place),
        cmocka_unit_test(test_spoiled_and_closed_items_are_not_lent),
        cmocka_unit_test(test_idle_items_are_limited_in_number_and_age),
        cmocka_unit_test(test_a_borrower_can_fill_an_empty_loan),
        cmocka_unit_test(test_only_an_idle_and_usable_item_is_lent_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
