/* Operations that are completed from outside the task system.
 *
 * A completion has two holders: the operation, until it is released, and the library, from `start`
 * until wf_complete(). Whichever lets go last frees it. Its lock guards that, and the wake. */
#include <weft/adapter.h>

#include <pthread.h>
#include <stdlib.h>

#include <weft/memory.h>
#include <weft/primitive.h>

typedef struct completion {
    const wf_adapter *adapter;
    pthread_mutex_t lock;
    wf_status status; /* WF_PENDING until it is completed */
    char *message;
    void *armed; /* the operation's state, while it waits */
    bool started, cancelled, abandoned;
    max_align_t record[];
} completion;

static completion *completion_of(void *state) {
    return *(completion **)state;
}

static wf_status status_of(completion *self) {
    pthread_mutex_lock(&self->lock);
    wf_status status = self->status;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void destroy(completion *self) {
    if (self->adapter->release) self->adapter->release(self->record);
    pthread_mutex_destroy(&self->lock);
    free(self->message);
    free(self);
}

static void start(void *state) {
    completion *self = completion_of(state);
    self->started = true;
    self->adapter->start(self->record);
}

static wf_status commit(void *state) {
    completion *self = completion_of(state);
    wf_status status = status_of(self);

    if (status == WF_PENDING) return status;
    if (status == WF_OK) return self->adapter->commit ? self->adapter->commit(self->record) : WF_OK;
    if (self->message) return wf_fail(status, "%s", self->message);
    return wf_fail(status, "%s: %s", self->adapter->name, wf_status_text(status));
}

static void arm(void *state) {
    completion *self = completion_of(state);

    pthread_mutex_lock(&self->lock);
    self->armed = state;
    if (self->status != WF_PENDING) wf_op_wake(state);
    pthread_mutex_unlock(&self->lock);
}

static void withdraw(void *state) {
    completion *self = completion_of(state);

    pthread_mutex_lock(&self->lock);
    self->armed = NULL;
    pthread_mutex_unlock(&self->lock);
}

static void cancel(void *state) {
    completion *self = completion_of(state);
    if (self->cancelled || status_of(self) != WF_PENDING) return;

    self->cancelled = true;
    self->adapter->cancel(self->record);
}

static void release(void *state) {
    completion *self = completion_of(state);

    pthread_mutex_lock(&self->lock);
    bool abandoned = self->started && self->status == WF_PENDING;
    self->abandoned = abandoned;
    pthread_mutex_unlock(&self->lock);

    if (!abandoned) destroy(self);
}

#define COMPLETION_KIND                                                                   \
    .external = true, .start = start, .commit = commit, .arm = arm, .withdraw = withdraw, \
    .release = release

static const wf_op_kind joined_kind = {
    .name = "job or callback", COMPLETION_KIND, .cancel = cancel};
static const wf_op_kind abandoned_kind = {.name = "callback", COMPLETION_KIND};

void *wf_adapt(const wf_adapter *adapter, size_t size, wf_op *op) {
    completion *self = size <= SIZE_MAX / 2 ? wf_alloc_shared(sizeof *self + size) : NULL;
    if (!self) {
        *op = wf_always(wf_fail(WF_NO_MEMORY, "%s: out of memory", adapter->name));
        return NULL;
    }

    const wf_op_kind *kind = adapter->cancel ? &joined_kind : &abandoned_kind;
    completion **state = wf_op_make(kind, sizeof(completion *), op);
    if (!state) {
        free(self);
        return NULL;
    }

    *self = (completion){.adapter = adapter, .status = WF_PENDING};
    pthread_mutex_init(&self->lock, NULL);
    *state = self;
    return memset(self->record, 0, size);
}

/* NULL if the failure has no words of its own, or there is no memory for them. */
static char *copy_message(wf_status status) {
    if (status == WF_OK) return NULL;

    const char *message = wf_message(status);
    return strcmp(message, wf_status_text(status)) == 0 ? NULL : strdup(message);
}

void wf_complete(void *record, wf_status status) {
    completion *self = WF_CONTAINER_OF(record, completion, record);
    if (status == WF_PENDING) wf_panic("%s was completed with WF_PENDING", self->adapter->name);
    char *message = copy_message(status);

    pthread_mutex_lock(&self->lock);
    if (self->status != WF_PENDING) wf_panic("%s was completed twice", self->adapter->name);
    self->status = status;
    self->message = message;
    if (self->armed) wf_op_wake(self->armed);
    bool abandoned = self->abandoned;
    pthread_mutex_unlock(&self->lock);

    if (abandoned) destroy(self);
}
