/* The way into a worker from another thread.
 *
 * Senders push onto lock-free stacks, and the worker takes each stack whole and reverses it, so
 * mail arrives in the order in which it was posted. The driver is woken only if the worker
 * sleeps. */
#ifndef WF_TASK_MAILBOX_H
#define WF_TASK_MAILBOX_H

#include <stdatomic.h>
#include <stdbool.h>

struct wf_worker;

/* Embed one in what is sent. It may be posted again once `deliver` has been entered. */
typedef struct wf_mail {
    struct wf_mail *next;
    void (*deliver)(struct wf_mail *mail);
} wf_mail;

typedef struct wf_mailbox {
    _Atomic(wf_mail *) mail;
    _Atomic(struct wf_task_node *) tasks; /* woken from elsewhere */
    _Atomic bool sleeping;
    _Atomic int senders; /* threads inside a post: the worker is not freed under them */
} wf_mailbox;

/* Has `mail` delivered on `worker`, between turns. From any thread, or a signal handler. */
void wf_mailbox_post(struct wf_worker *worker, wf_mail *mail);

/* Puts a woken task on the run queue of `worker`, from another thread. */
void wf_mailbox_post_task(struct wf_worker *worker, struct wf_task_node *task);

/* Wakes `worker` if it sleeps, and says whether it did. */
bool wf_mailbox_rouse(struct wf_worker *worker);

bool wf_mailbox_is_empty(wf_mailbox *mailbox);

/* On the worker: queues the tasks and delivers the mail. */
void wf_mailbox_drain(struct wf_worker *worker);

#endif
