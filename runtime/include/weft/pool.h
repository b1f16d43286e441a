/* A pool of resources that are dear to make, such as connections. It serves one worker.
 *
 * A task borrows an item, and holds a loan. The loan is a resource: closing it, or the successful
 * end of its task, puts the item back. If the task fails or is cancelled, or aborts the loan, the
 * item may be in the middle of something, so it is aborted and its place is free for a new one. */
#ifndef WF_POOL_H
#define WF_POOL_H

#include <weft/clock.h>
#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* A resource of the task that opened it. Closing it closes the idle items and fails every wait
 * with WF_CLOSED; an item that is out is closed when its loan ends. */
typedef struct wf_pool {
    wf_handle handle;
} wf_pool;

/* A place in the pool, and the item in it if there is one. */
typedef struct wf_loan {
    wf_handle handle;
} wf_loan;

/* The zero value is the default. */
typedef struct wf_pool_options {
    /* The most loans at a time, and so the most items. By default there is no limit. */
    size_t capacity;

    /* The most idle items, and how long one may be idle. By default there are no limits. */
    size_t idle_capacity;
    wf_duration idle_timeout;

    /* Optional. Makes the operation that makes an item, and gives it back through `item`. Without
     * it, a loan is empty when no item is idle, and the borrower calls wf_loan_fill(). */
    wf_op (*make)(void *context, wf_resource *item);

    /* Optional. Asked before an idle item is lent; one that is not usable is aborted. */
    bool (*is_usable)(void *context, wf_resource item);

    void *context;
} wf_pool_options;

/* `options` may be NULL. */
wf_status wf_pool_open(const wf_pool_options *options, wf_pool *pool);

/* Waits for a place, in order of arrival, and borrows the item that was put back last, or a new
 * one. A failure of `make` is the result, and frees the place. */
WF_MUST_USE wf_op wf_pool_acquire(wf_pool pool, wf_loan *loan);

/* Borrows an idle item at once. WF_WOULD_BLOCK if there is none, or no place for a loan. */
wf_status wf_pool_try_acquire(wf_pool pool, wf_loan *loan);

/* The item's handle, which is stale once the loan ends: `(wf_stream){wf_loan_item(loan)}`. Its
 * `node` is NULL if the loan is empty or has ended. An item that is closed is not put back. */
wf_handle wf_loan_item(wf_loan loan);

/* Whether the item has been lent before. */
bool wf_loan_is_reused(wf_loan loan);

/* Moves `item`, a resource of this worker, into the loan, and aborts the one that was there. Its
 * handle goes stale: take the new one from wf_loan_item(). On failure it stays the caller's. */
#define wf_loan_fill(loan, item) wf_loan_fill_handle(loan, (item).handle)

/* The same for a bare handle. */
wf_status wf_loan_fill_handle(wf_loan loan, wf_handle item);

/* What wf_pool_count() gives. */
typedef struct wf_pool_counts {
    size_t idle;
    size_t lent;
} wf_pool_counts;

/* How many items are idle now, and how many loans are out. */
wf_pool_counts wf_pool_count(wf_pool pool);

WF_PUBLIC_END

#endif
