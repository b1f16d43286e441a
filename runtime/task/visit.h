/* Calls that run on another worker.
 *
 * No link of the tree crosses a thread. The call's node stays with its parent as a *proxy*, and is
 * cancelled and joined like any child. The other worker, the *host*, runs a copy of the frame as a
 * *guest*. The two share a visit: mail goes out to start and to cancel the guest, and comes back
 * with its result.
 *
 * A portable call waits both in its worker's run queue and among its offers. Whoever takes it off
 * the offers, under that worker's lock, runs it. */
#ifndef WF_TASK_VISIT_H
#define WF_TASK_VISIT_H

#include "task/task.h"

/* The proxy has started, and is about to be queued. */
void wf_visit_start(wf_worker *worker, wf_task_node *proxy);

/* At the end of a turn: offers the portable calls that it started. */
void wf_visit_publish(wf_worker *worker);

/* On an idle worker: starts one offered call, if there is any. */
bool wf_visit_steal(wf_worker *thief);

/* Makes a portable call an ordinary one. False if it has gone elsewhere, or must. */
bool wf_visit_take_back(wf_task_node *proxy);

/* The turn of a proxy that was not taken back: gives the guest's status, or parks. */
wf_status wf_visit_follow(wf_task_node *proxy);

void wf_visit_release(wf_visit *visit);

#endif
