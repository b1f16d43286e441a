/* Opening paths beneath a root in tests. */
#include "beneath.h"

#include "os/open_file.h"

static const path_case everywhere[] = {
    {"", WF_OK},
    {"folder/", WF_OK},
    {"folder/..", WF_OK},
    {"folder/page", WF_OK},
    {"./folder//../folder/./page", WF_OK},
    {"absent", WF_NOT_FOUND},
    {"folder/page/", WF_NOT_FOUND},
    {"..", WF_DENIED},
    {"../outside", WF_DENIED},
    {"../root/folder/page", WF_DENIED},
    {"/", WF_DENIED},
    {0},
};

WF_TASK(make_tree, { wf_file *root; }) {
    WF_TRY(wf_make_directory("root"));
    WF_TRY(wf_make_directory("root/folder"));
    make_numbered_file("root/folder/page", 5, false);
    make_numbered_file("outside", 5, false);

    WF_TRY(wf_file_open("root", WF_FILE_READ, self->root));
    wf_give_back(*self->root);
}
WF_END;

wf_op make_root(wf_file *root) {
    return wf_call(make_tree, .root = root);
}

static wf_status walk_to(wf_file root, const char *path) {
    wf_open_file *held = wf_file_hold(root);

    wf_descriptor file;
    wf_status status = wf_os_open_beneath(held->descriptor, path, &file);
    if (status == WF_OK) wf_os_close(file);

    wf_open_file_let_go(held);
    return status;
}

WF_TASK(open_each, {
    wf_file root;
    const path_case *each;
    wf_file file;
    wf_status status;
}) {
    for (; self->each->path; self->each++) {
        WF_RESULT(self->status,
                  wf_file_open_beneath(self->root, self->each->path, &self->file, NULL));
        expect_status(self->status, self->each->status, self->each->path, 0);
        expect_status(walk_to(self->root, self->each->path), self->each->status, self->each->path,
                      0);
    }
}
WF_END;

wf_op expect_beneath(wf_file root, const path_case *cases) {
    return wf_all(wf_call(open_each, .root = root, .each = everywhere),
                  wf_call(open_each, .root = root, .each = cases));
}
