/* The way into a worker from another thread.
 *
 * A sender pushes and then reads `sleeping`; the worker sets `sleeping` and then looks at its
 * stacks. Both use sequentially consistent order, so at least one of them sees the other. */
#include "task/mailbox.h"

#include "task/task.h"

static bool rouse(wf_worker *worker) {
    wf_mailbox *mailbox = &worker->mailbox;
    if (!mailbox->sleeping || !atomic_exchange(&mailbox->sleeping, false)) return false;

    worker->driver->wake(worker->driver);
    return true;
}

bool wf_mailbox_rouse(wf_worker *worker) {
    worker->mailbox.senders++;
    bool slept = rouse(worker);
    worker->mailbox.senders--;
    return slept;
}

void wf_mailbox_post(wf_worker *worker, wf_mail *mail) {
    wf_mailbox *mailbox = &worker->mailbox;
    mailbox->senders++;

    mail->next = atomic_load_explicit(&mailbox->mail, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&mailbox->mail, &mail->next, mail)) {
    }

    rouse(worker);
    mailbox->senders--;
}

void wf_mailbox_post_task(wf_worker *worker, wf_task_node *task) {
    wf_mailbox *mailbox = &worker->mailbox;
    mailbox->senders++;

    task->queued_next = atomic_load_explicit(&mailbox->tasks, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&mailbox->tasks, &task->queued_next, task)) {
    }

    rouse(worker);
    mailbox->senders--;
}

bool wf_mailbox_is_empty(wf_mailbox *mailbox) {
    return !mailbox->mail && !mailbox->tasks;
}

static void queue_tasks(wf_worker *worker, wf_task_node *newest) {
    wf_task_node *oldest = NULL;
    for (wf_task_node *task = newest, *older; task; task = older) {
        older = task->queued_next;
        task->queued_next = oldest;
        oldest = task;
    }

    *worker->queue_back = oldest;
    worker->queue_back = &newest->queued_next;
    worker->was_handed_tasks = true;
}

static void deliver_mail(wf_mail *newest) {
    wf_mail *oldest = NULL;
    for (wf_mail *mail = newest, *older; mail; mail = older) {
        older = mail->next;
        mail->next = oldest;
        oldest = mail;
    }

    for (wf_mail *mail = oldest, *newer; mail; mail = newer) {
        newer = mail->next;
        mail->deliver(mail);
    }
}

void wf_mailbox_drain(wf_worker *worker) {
    wf_mailbox *mailbox = &worker->mailbox;

    if (mailbox->tasks) queue_tasks(worker, atomic_exchange(&mailbox->tasks, NULL));
    if (mailbox->mail) deliver_mail(atomic_exchange(&mailbox->mail, NULL));
}
