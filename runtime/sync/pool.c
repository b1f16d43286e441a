/* Pools and loans.
 *
 * What waiters queue for is a place, one of `capacity`, and not a particular item: a loan that ends
 * passes its place to the first of them, who then takes whatever is idle. An item belongs to no
 * task. It is held by an entry, which is made when the item joins the pool, so that putting it back
 * cannot fail. */
#include <weft/pool.h>

#include <weft/memory.h>

#include "sync/wait_queue.h"

typedef struct entry {
    wf_link link;
    wf_handle item;
    wf_time idle_since;
    bool is_reused;
} entry;

typedef struct pool_state {
    wf_pool_options options;
    wf_pool_counts counts;
    wf_link idle; /* the longest idle first */
    wf_timer expiry;
    wf_wait_queue waiters;
} pool_state;

typedef struct loan_state {
    wf_pool pool;
    entry *entry; /* NULL if it is empty */
} loan_state;

/* ---- Idle items ---- */

static void dispose(entry *held, bool clean) {
    if (!held) return;

    if (clean)
        wf_resource_close(held->item);
    else
        wf_resource_abort(held->item);
    wf_free(held, sizeof *held);
}

static entry *take_idle(pool_state *pool, wf_link *link) {
    wf_list_remove(link);
    if (--pool->counts.idle == 0) wf_timer_stop(&pool->expiry);
    return WF_CONTAINER_OF(link, entry, link);
}

static void expire(wf_timer *timer) {
    pool_state *pool = WF_CONTAINER_OF(timer, pool_state, expiry);
    wf_time now = wf_now();

    while (pool->counts.idle > 0) {
        wf_duration age = now - WF_CONTAINER_OF(pool->idle.next, entry, link)->idle_since;
        if (age < pool->options.idle_timeout) {
            wf_timer_start(timer, pool->options.idle_timeout - age);
            return;
        }
        dispose(take_idle(pool, pool->idle.next), true);
    }
}

static void put_back(pool_state *pool, entry *held) {
    /* The borrower's handle goes stale here. If it already was, the item has been closed. */
    held->item = wf_resource_detach(held->item);
    if (!held->item.node) {
        dispose(held, false);
        return;
    }

    held->idle_since = wf_recent();
    held->is_reused = true;
    wf_list_append(&pool->idle, &held->link);

    if (++pool->counts.idle == 1 && pool->options.idle_timeout > 0)
        wf_timer_start(&pool->expiry, pool->options.idle_timeout);
    if (pool->counts.idle > pool->options.idle_capacity)
        dispose(take_idle(pool, pool->idle.next), true);
}

/* The newest is the likeliest to work, and choosing it lets those that are not needed expire. */
static entry *take_usable(pool_state *pool) {
    while (pool->counts.idle > 0) {
        entry *newest = take_idle(pool, pool->idle.previous);
        if (!pool->options.is_usable ||
            pool->options.is_usable(pool->options.context, (wf_resource){newest->item}))
            return newest;
        dispose(newest, false);
    }
    return NULL;
}

/* ---- The pool ---- */

static void dismiss_waiters(void *state) {
    pool_state *pool = state;
    wf_wait_queue_wake_all(&pool->waiters);
}

static void release_pool(void *state, bool clean) {
    pool_state *pool = state;
    while (pool->counts.idle > 0)
        dispose(take_idle(pool, pool->idle.next), clean);
}

static const wf_resource_kind pool_kind = {
    .name = "pool", .dismiss = dismiss_waiters, .release = release_pool};

static pool_state *pool_of(wf_pool pool) {
    return wf_resource_state(pool.handle, &pool_kind);
}

wf_status wf_pool_open(const wf_pool_options *options, wf_pool *pool) {
    *pool = (wf_pool){0};

    pool_state *state = wf_resource_make(&pool_kind, sizeof *state, &pool->handle);
    if (!state) return wf_fail(WF_NO_MEMORY, "open a pool: out of memory");

    if (options) state->options = *options;
    if (state->options.capacity == 0) state->options.capacity = SIZE_MAX;
    if (state->options.idle_capacity == 0) state->options.idle_capacity = SIZE_MAX;

    wf_list_init(&state->idle);
    state->expiry.fire = expire;
    wf_wait_queue_init(&state->waiters, &pool_kind, false);
    return WF_OK;
}

wf_pool_counts wf_pool_count(wf_pool pool) {
    pool_state *state = pool_of(pool);
    return state ? state->counts : (wf_pool_counts){0};
}

static void vacate_place(pool_state *pool) {
    wf_queued *next = wf_wait_queue_claim(&pool->waiters);
    if (next)
        wf_queued_deliver(next);
    else
        pool->counts.lent--;
}

/* ---- Loans ---- */

static void release_loan(void *state, bool clean) {
    loan_state *loan = state;
    pool_state *pool = pool_of(loan->pool);

    if (pool && clean && loan->entry)
        put_back(pool, loan->entry);
    else
        dispose(loan->entry, clean);

    if (pool) vacate_place(pool);
}

static const wf_resource_kind loan_kind = {.name = "loan", .release = release_loan};

static const entry *entry_of(wf_loan loan) {
    loan_state *state = wf_resource_state(loan.handle, &loan_kind);
    return state ? state->entry : NULL;
}

wf_handle wf_loan_item(wf_loan loan) {
    const entry *held = entry_of(loan);
    return held ? held->item : (wf_handle){0};
}

bool wf_loan_is_reused(wf_loan loan) {
    const entry *held = entry_of(loan);
    return held && held->is_reused;
}

wf_status wf_loan_fill_handle(wf_loan loan, wf_handle item) {
    loan_state *state = wf_resource_state(loan.handle, &loan_kind);
    if (!state) return wf_fail(WF_CLOSED, "fill a loan: it has ended");

    entry *held = wf_alloc(sizeof *held);
    if (!held) return wf_fail(WF_NO_MEMORY, "fill a loan: out of memory");

    *held = (entry){.item = wf_resource_detach(item)};
    if (!held->item.node) {
        dispose(held, false);
        return wf_fail(WF_CLOSED, "fill a loan: the item is closed");
    }

    dispose(state->entry, false);
    state->entry = held;
    return WF_OK;
}

/* ---- Borrowing ---- */

typedef struct borrowing {
    wf_queued queued;
    wf_loan *output;
} borrowing;

static wf_status report_closed(void) {
    return wf_fail(WF_CLOSED, "acquire from a pool: closed");
}

/* For a borrower that has a place, which it gives up on failure. */
static wf_status lend(wf_pool handle, pool_state *pool, wf_loan *output) {
    wf_loan made;
    loan_state *loan = wf_resource_make(&loan_kind, sizeof *loan, &made.handle);
    if (!loan) {
        vacate_place(pool);
        return wf_fail(WF_NO_MEMORY, "acquire from a pool: out of memory");
    }

    *loan = (loan_state){handle, take_usable(pool)};
    *output = made;
    return WF_OK;
}

wf_status wf_pool_try_acquire(wf_pool handle, wf_loan *loan) {
    pool_state *pool = pool_of(handle);
    if (!pool) return report_closed();
    if (pool->counts.idle == 0 || pool->counts.lent == pool->options.capacity) {
        return WF_WOULD_BLOCK;
    }

    pool->counts.lent++;
    wf_status status = lend(handle, pool, loan);
    if (status != WF_OK || entry_of(*loan)) return status;

    /* None of the idle items was usable. */
    wf_close(*loan);
    return WF_WOULD_BLOCK;
}

static wf_status commit_borrow(void *state) {
    borrowing *borrow = state;
    wf_pool handle = {borrow->queued.source};
    pool_state *pool = pool_of(handle);
    if (!pool) return report_closed();

    if (!borrow->queued.served) {
        if (pool->counts.lent == pool->options.capacity) return WF_PENDING;
        pool->counts.lent++;
    }
    return lend(handle, pool, borrow->output);
}

static void arm_borrow(void *state) {
    wf_queued *waiter = state;
    wf_wait_queue_join(&pool_of((wf_pool){waiter->source})->waiters, waiter);
}

static const wf_op_kind borrow_kind = {.name = "pool acquire",
                                       .commit = commit_borrow,
                                       .arm = arm_borrow,
                                       .withdraw = wf_waiter_withdraw};

static wf_op borrow(wf_pool pool, wf_loan *loan) {
    wf_op op;
    borrowing *state = wf_op_make(&borrow_kind, sizeof *state, &op);
    if (state) *state = (borrowing){.queued.source = pool.handle, .output = loan};
    return op;
}

WF_TASK(borrow_or_make, {
    wf_pool pool;
    wf_loan *output;
    wf_loan loan;
    wf_resource item;
    wf_op (*make)(void *context, wf_resource *item);
    void *context;
}) {
    WF_TRY(borrow(self->pool, &self->loan));

    if (!entry_of(self->loan)) {
        WF_TRY(self->make(self->context, &self->item));
        WF_TRY(wf_loan_fill(self->loan, self->item));
    }

    wf_give_back(self->loan);
    *self->output = self->loan;
}
WF_END;

wf_op wf_pool_acquire(wf_pool pool, wf_loan *loan) {
    wf_check_output(loan);

    pool_state *state = pool_of(pool);
    if (!state || !state->options.make) return borrow(pool, loan);

    return wf_call(borrow_or_make, .pool = pool, .output = loan, .make = state->options.make,
                   .context = state->options.context);
}
