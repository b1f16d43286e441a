/* A small tree, for the tests of paths beneath a root on every system. */
#ifndef WF_TESTS_BENEATH_H
#define WF_TESTS_BENEATH_H

#include "scratch.h"

/* A list of these ends with one that has no path. */
typedef struct path_case {
    const char *path;
    wf_status status;
} path_case;

/* Makes "root/folder/page" and "outside", and gives the waiting task "root". */
WF_MUST_USE wf_op make_root(wf_file *root);

/* Expects each status of the cases that hold on every system, and then of `cases`. It asks both
 * wf_file_open_beneath(), where the kernel may answer, and the portable walk. */
WF_MUST_USE wf_op expect_beneath(wf_file root, const path_case *cases);

#endif
