/* The checks that a head or trailers must pass after llhttp's, and what they then mean. */
#ifndef WF_H1_VERDICT_H
#define WF_H1_VERDICT_H

#include "h1/parser.h"

/* Each takes the parser's finished section, and sets its stage. */
wf_status wf_h1_judge_request(wf_h1_parser *parser, wf_head *head);
wf_status wf_h1_judge_response(wf_h1_parser *parser, wf_head *head);
wf_status wf_h1_judge_trailers(wf_h1_parser *parser);

/* Ends the parse, and returns the failure that goes with the HTTP `status`. */
wf_status wf_h1_refuse(wf_h1_parser *parser, int status, const char *reason) __attribute__((cold));

#endif
