/* Chat rooms over WebSocket, whose members may be on any worker.
 *
 * A client connects to /rooms/ROOM?name=NAME and sends lines of text. It receives JSON: each line
 * of the room as {"from", "text"}, and {"members"} when their number has changed. */
#include <stdlib.h>

#include <jansson.h>

#include "support/chat_page.h"
#include "support/http_program.h"

enum {
    MOST_ROOMS = 1024,
    LONGEST_NAME = 64,
    LONGEST_LINE = 4096
};

/* ---- Rooms: the first to join one opens it, and the last to leave closes it ---- */

typedef struct chat_room {
    char name[LONGEST_NAME + 1];
    size_t members; /* 0 if this place is free */
    wf_topic topic;
} chat_room;

typedef struct chat_rooms {
    wf_mutex lock;
    chat_room all[MOST_ROOMS];
} chat_rooms;

/* The room called `name`, or else a free place, or else NULL. */
static chat_room *find_room(chat_rooms *rooms, const char *name) {
    chat_room *free_place = NULL;
    for (chat_room *room = rooms->all; room < rooms->all + MOST_ROOMS; room++) {
        if (room->members == 0) free_place = room;
        if (room->members > 0 && strcmp(room->name, name) == 0) return room;
    }
    return free_place;
}

WF_TASK(join, {
    wf_request *request;
    const char *name;
    chat_room **joined;
}) {
    WF_TRY(wf_mutex_lock(((chat_rooms *)wf_app_state(self->request))->lock, NULL));

    chat_room *room = find_room(wf_app_state(self->request), self->name);
    if (!room) WF_RETURN(wf_refuse(self->request, 503, "there are too many rooms"));

    if (room->members == 0) {
        /* The room must outlive the connection that opens it. */
        wf_status status = wf_topic_open(NULL, &room->topic);
        if (status == WF_OK) status = wf_give(wf_service(), room->topic);
        if (status != WF_OK) WF_RETURN(status);

        memcpy(room->name, self->name, strlen(self->name) + 1);
    }
    room->members++;
    *self->joined = room;
}
WF_END;

WF_TASK(leave, {
    chat_rooms *rooms;
    chat_room *const *joined;
}) {
    if (!*self->joined) WF_RETURN(WF_OK);

    WF_TRY(wf_mutex_lock(self->rooms->lock, NULL));
    if (--(*self->joined)->members == 0) wf_close((*self->joined)->topic);
}
WF_END;

/* ---- A member ---- */

static wf_status say(wf_topic topic, const char *name, wf_bytes line) {
    json_t *object = json_pack("{s:s, s:s%}", "from", name, "text", line.data, line.size);
    char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    if (!text) return wf_fail(WF_NO_MEMORY, "serialise a line: out of memory");

    wf_status status = wf_topic_publish(topic, WF_WEBSOCKET_TEXT, wf_string(text));
    free(text);
    return status;
}

/* Tells the member how many are in the room, unless it knows. */
static wf_op count_members(wf_websocket socket, wf_topic topic, size_t *known) {
    size_t members = wf_topic_subscribers(topic);
    if (members == *known) return wf_always(WF_OK);

    char text[48];
    (void)snprintf(text, sizeof text, "{\"members\":%zu}", members);
    *known = members;
    return wf_websocket_send(socket, WF_WEBSOCKET_TEXT, wf_string(text));
}

enum {
    SPOKE,
    HEARD,
    TICKED
};

WF_TASK(converse, {
    wf_websocket socket;
    wf_topic topic;
    const char *name;
    wf_subscription subscription;
    wf_interval clock;
    wf_websocket_message line;
    wf_bytes post;
    size_t members;
    wf_status status;
    int event;
}) {
    WF_TRY(wf_topic_subscribe(self->topic, &self->subscription));
    WF_TRY(wf_interval_open(WF_SECONDS(1), &self->clock));
    WF_TRY(count_members(self->socket, self->topic, &self->members));

    for (;;) {
        WF_AWAIT(self->status,
                 wf_first_fair(&self->event, wf_websocket_receive(self->socket, &self->line),
                               wf_subscription_receive(self->subscription, &self->post),
                               wf_interval_tick(self->clock, NULL)));
        if (self->status == WF_LAGGED)
            WF_RETURN(wf_websocket_close(self->socket, WF_WEBSOCKET_TRY_LATER, "too far behind"));
        if (self->status != WF_OK) WF_RETURN(self->status);

        if (self->event == HEARD) {
            WF_TRY(wf_websocket_forward(self->socket, self->post));
        } else if (self->event == TICKED) {
            WF_TRY(count_members(self->socket, self->topic, &self->members));
        } else if (self->line.kind == WF_WEBSOCKET_TEXT) {
            WF_TRY(say(self->topic, self->name, self->line.data));
        } else if (self->line.kind == WF_WEBSOCKET_BINARY) {
            WF_RETURN(wf_websocket_close(self->socket, WF_WEBSOCKET_UNACCEPTABLE, "text only"));
        } else {
            break;
        }
    }
}
WF_END;

static wf_status check_name(wf_request *request, const char *what, const char *name) {
    json_t *text = json_string(name); /* which takes only UTF-8 */
    bool is_valid = text && strlen(name) <= LONGEST_NAME;
    json_decref(text);
    if (is_valid) return WF_OK;

    return wf_refuse(request, 400, "%s must be at most %d bytes of UTF-8", what, LONGEST_NAME);
}

WF_TASK(member, {
    wf_request *request;
    const char *name;
    chat_room *room;
    wf_websocket socket;
}) {
    self->name = wf_query(self->request, "name");
    if (!self->name || !*self->name) self->name = "anonymous";
    WF_TRY(check_name(self->request, "a name", self->name));
    WF_TRY(check_name(self->request, "a room's name", wf_param(self->request, "room")));

    WF_TRY(wf_finally(wf_call(leave, .rooms = wf_app_state(self->request), .joined = &self->room)));
    WF_TRY(wf_call(join, .request = self->request, .name = wf_param(self->request, "room"),
                   .joined = &self->room));

    WF_TRY(wf_websocket_accept(
        self->request, &(wf_websocket_options){.max_message_size = LONGEST_LINE}, &self->socket));
    WF_TRY(
        wf_call(converse, .socket = self->socket, .topic = self->room->topic, .name = self->name));
}
WF_END;

/* ---- The program ---- */

static wf_status page(wf_request *request) {
    wf_set_header(request, "Content-Type", "text/html; charset=utf-8");
    return wf_reply(request, 200, wf_string(chat_page));
}

static const wf_route routes[] = {
    WF_ROUTE("GET /", page),
    WF_ROUTE("GET /rooms/{room}", WF_TASK_HANDLER(member)),
    {0},
};

WF_TASK(serve, {
    example_http *server;
    chat_rooms *rooms;
}) {
    WF_TRY(wf_mutex_open(&self->rooms->lock));
    self->server->options.state = self->rooms;
    WF_TRY(example_http_serve(self->server, routes));
}
WF_END;

int main(int argc, char **argv) {
    static chat_rooms rooms;
    example_http server = {
        .program = {.name = "chat", .summary = "Serves chat rooms and their page."}};
    example_http_parse(&server, argc, argv);
    return wf_main(NULL, serve, .server = &server, .rooms = &rooms);
}
