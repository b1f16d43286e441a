/* The hub's half of a listener: it accepts, as far ahead of the workers as is good. */
#include <stdlib.h>

#include <weft/log.h>

#include "io/listener.h"

/* With this many connections queued the rest are left to the kernel, until half have been taken. */
enum {
    ACCEPT_AHEAD = 128
};

#define SHORTEST_BACKOFF WF_MILLIS(5)
#define LONGEST_BACKOFF WF_MILLIS(200)
#define WARNING_INTERVAL WF_SECONDS(10)

static _Atomic int closing_count;

static void submit(wf_listener_state *listener, wf_io_action action) {
    wf_io_submit((wf_io_command){.socket = &listener->io,
                                 .action = action,
                                 .is_shared = action == WF_IO_ACCEPT && listener->is_shared});
}

static void warn(wf_listener_state *listener, const char *cause, const char *remedy) {
    if (wf_recent() < listener->next_warning) return;
    listener->next_warning = wf_recent() + WARNING_INTERVAL;

    if (listener->address.family == WF_FAMILY_UNIX) {
        wf_log(WF_LOG_WARNING, "accept on %s: %s; %s", listener->address.path, cause, remedy);
    } else {
        wf_log(WF_LOG_WARNING, "accept on port %d: %s; %s", listener->address.port, cause, remedy);
    }
}

/* Starts to accept, unless the listener is closed, is retiring or has no room. */
static void accept_more(wf_listener_state *listener) {
    void *lock;
    if (!wf_listener_lock(listener->handle, &lock)) return;

    bool is_full = listener->queue.count >= ACCEPT_AHEAD;
    listener->resume_due = is_full && !listener->is_retiring;
    listener->accepting = !is_full && !listener->is_retiring;
    listener->is_retired = listener->is_retiring;
    if (listener->is_retired) wf_listener_queue_wake_all(&listener->queue);
    wf_resource_unlock(lock);

    if (listener->accepting) submit(listener, WF_IO_ACCEPT);
}

static void pause_accepting(wf_listener_state *listener) {
    if (listener->pausing) return;

    listener->pausing = true;
    submit(listener, WF_IO_CANCEL_INBOUND);
}

static void back_off(wf_listener_state *listener, const wf_io_event *event) {
    warn(listener, wf_io_cause(event), "new connections have to wait");

    wf_timer_start(&listener->backoff, listener->backoff_delay);
    listener->backoff_delay *= 2;
    if (listener->backoff_delay > LONGEST_BACKOFF) listener->backoff_delay = LONGEST_BACKOFF;
}

static void on_backoff(wf_timer *timer) {
    accept_more(WF_CONTAINER_OF(timer, wf_listener_state, backoff));
}

static void watch_for_strays(wf_listener_state *listener) {
    if (listener->queue.desk_count > 1 && !wf_link_is_listed(&listener->patience.link)) {
        wf_timer_start(&listener->patience, WF_LISTENER_PATIENCE);
    }
}

static void on_patience(wf_timer *timer) {
    wf_listener_state *listener = WF_CONTAINER_OF(timer, wf_listener_state, patience);
    void *lock;
    if (!wf_listener_lock(listener->handle, &lock)) return;

    wf_listener_queue_reassign(&listener->queue);
    bool some_wait = listener->queue.count > 0;
    wf_resource_unlock(lock);

    if (some_wait) watch_for_strays(listener);
}

static void admit(wf_listener_state *listener, wf_descriptor connection) {
    void *lock;
    if (!wf_listener_lock(listener->handle, &lock)) {
        wf_socket_system()->close(connection);
        return;
    }

    bool queued = wf_listener_queue_push(&listener->queue, connection);
    bool is_full = listener->queue.count >= ACCEPT_AHEAD;
    wf_resource_unlock(lock);

    if (!queued) {
        wf_socket_system()->close(connection);
        warn(listener, wf_status_text(WF_NO_MEMORY), "a connection was dropped");
    }
    if (is_full) pause_accepting(listener);

    listener->backoff_delay = SHORTEST_BACKOFF;
    watch_for_strays(listener);
}

static void destroy(wf_listener_state *listener) {
    wf_timer_stop(&listener->patience);
    wf_timer_stop(&listener->backoff);
    wf_listener_queue_destroy(&listener->queue, wf_socket_system());
    free(listener);

    wf_this_worker->statistics.live.sockets--;
    closing_count--;
}

static void handle(const wf_io_event *event) {
    wf_listener_state *listener = WF_CONTAINER_OF(event->socket, wf_listener_state, io);
    if (event->action == WF_IO_CLOSE) {
        destroy(listener);
        return;
    }

    if (event->status == WF_OK) admit(listener, event->accepted);
    if (event->more) return;

    listener->accepting = listener->pausing = false;
    if (event->status == WF_OK || event->status == WF_CANCELLED) {
        accept_more(listener);
    } else {
        back_off(listener, event);
    }
}

/* ---- What the workers ask of the hub ---- */

static void on_start(wf_mail *mail) {
    wf_this_worker->statistics.live.sockets++;
    accept_more(WF_CONTAINER_OF(mail, wf_listener_state, start));
}

static void on_resume(wf_mail *mail) {
    accept_more(WF_CONTAINER_OF(mail, wf_listener_state, resume));
}

static void on_retire(wf_mail *mail) {
    wf_listener_state *listener = WF_CONTAINER_OF(mail, wf_listener_state, retire);
    if (listener->accepting) {
        pause_accepting(listener);
    } else {
        accept_more(listener);
    }
}

static void on_close(wf_mail *mail) {
    submit(WF_CONTAINER_OF(mail, wf_listener_state, close), WF_IO_CLOSE);
}

void wf_listener_start(wf_listener_state *listener) {
    listener->io.handle = handle;
    listener->start.deliver = on_start;
    listener->resume.deliver = on_resume;
    listener->retire.deliver = on_retire;
    listener->close.deliver = on_close;
    listener->patience.fire = on_patience;
    listener->backoff.fire = on_backoff;
    listener->backoff_delay = SHORTEST_BACKOFF;

    /* A worker that is its own hub must count the socket before its run can end. */
    if (listener->hub == wf_this_worker) {
        on_start(&listener->start);
    } else {
        wf_mailbox_post(listener->hub, &listener->start);
    }
}

/* The lock puts this mail before the one that closes. */
void wf_listener_note_room(wf_listener_state *listener) {
    if (!listener->resume_due || listener->queue.count > ACCEPT_AHEAD / 2) return;

    listener->resume_due = false;
    wf_mailbox_post(listener->hub, &listener->resume);
}

void wf_listener_begin_to_retire(wf_listener_state *listener) {
    if (listener->is_retiring) return;

    listener->is_retiring = true;
    wf_mailbox_post(listener->hub, &listener->retire);
}

void wf_listener_stop(wf_listener_state *listener) {
    closing_count++;
    wf_mailbox_post(listener->hub, &listener->close);
}

bool wf_listeners_are_closing(void) {
    return closing_count > 0;
}
