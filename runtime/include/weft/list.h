/* A circular list whose links live inside its items. */
#ifndef WF_LIST_H
#define WF_LIST_H

#include <weft/base.h>

/* Both the head of a list, which needs wf_list_init(), and an item's place in one. An item's link
 * is zero while it is in no list. */
typedef struct wf_link {
    struct wf_link *next, *previous;
} wf_link;

/* Visits each link from the front. The body may remove the link that it is given. */
#define WF_LIST_EACH(link, list)                                                  \
    for (wf_link *link = (list)->next, *link##_next = link->next; link != (list); \
         link = link##_next, link##_next = link->next)

/* Makes `list` an empty one. */
static inline void wf_list_init(wf_link *list) {
    list->next = list;
    list->previous = list;
}

/* Whether `list` has no items. */
static inline bool wf_list_is_empty(const wf_link *list) {
    return list->next == list;
}

/* Whether an item's link is in any list. */
static inline bool wf_link_is_listed(const wf_link *link) {
    return link->next != NULL;
}

/* Puts `link`, which is in no list, at the back. */
static inline void wf_list_append(wf_link *list, wf_link *link) {
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

/* Takes `link` out of its list, if it is in one. */
static inline void wf_list_remove(wf_link *link) {
    if (!link->next) return;

    link->previous->next = link->next;
    link->next->previous = link->previous;
    link->next = NULL;
}

/* Takes out the front link; NULL if there is none. */
static inline wf_link *wf_list_pop(wf_link *list) {
    wf_link *link = list->next;
    if (link == list) return NULL;

    list->next = link->next;
    link->next->previous = list;
    link->next = NULL;
    return link;
}

#endif
