/* The table of character classes (RFC 9110 sections 5.5 and 5.6.2, RFC 3986 section 3.2.2). */
#include "message/syntax.h"

enum {
    V = WF_IN_VALUE,
    T = WF_IN_VALUE | WF_IN_TOKEN,
    H = WF_IN_VALUE | WF_IN_HOST,
    A = WF_IN_VALUE | WF_IN_TOKEN | WF_IN_HOST
};

const uint8_t wf_character_classes[256] = {
    0, 0, 0, 0, 0, 0, 0, 0, 0, V, 0, 0, 0, 0, 0, 0, /* controls, and the tab */
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, /* controls */
    V, A, V, T, A, A, A, A, H, H, A, A, H, A, A, V, /*  !"#$%&'()*+,-./ */
    A, A, A, A, A, A, A, A, A, A, H, H, V, H, V, V, /* 0123456789:;<=>? */
    V, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, /* @ABCDEFGHIJKLMNO */
    A, A, A, A, A, A, A, A, A, A, A, H, V, H, T, A, /* PQRSTUVWXYZ[\]^_ */
    T, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, /* `abcdefghijklmno */
    A, A, A, A, A, A, A, A, A, A, A, V, T, V, A, 0, /* pqrstuvwxyz{|}~  */
    V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, /* beyond ASCII */
    V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, /**/
    V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, /**/
    V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, /**/
    V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, /**/
    V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, /**/
    V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, /**/
    V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, /**/
};
