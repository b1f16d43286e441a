/* The handlers that the router puts into chains by itself. */
#ifndef WF_SERVER_BUILTIN_HANDLERS_H
#define WF_SERVER_BUILTIN_HANDLERS_H

#include <weft/http_route.h>

wf_handler wf_start_task_handler;    /* continues as the task that its step names */
wf_handler wf_read_body_and_pass;    /* stands before a handler with `reads_body` */
wf_handler wf_answer_not_found;      /* follows a route's handler, in case that passes */
wf_handler wf_answer_unrouted;       /* no pattern matched, or the target is not a path */
wf_handler wf_answer_other_method;   /* a pattern matched, but not with this method */
wf_handler wf_answer_malformed_path; /* a bad escape, or a parameter that climbs */

#endif
