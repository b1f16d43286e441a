/* Opening files below a root directory that is known by its name. */
#ifndef WF_HANDLERS_SITE_ROOT_H
#define WF_HANDLERS_SITE_ROOT_H

#include <weft/file.h>

/* wf_file_open_beneath(), for a root that is named by `root`. Both strings must outlast the wait. A
 * root that cannot be opened is WF_BAD_SETTING, unless memory or descriptors have run out. */
WF_MUST_USE wf_op wf_open_in_site(const char *root, const char *path, wf_file *file,
                                  wf_metadata *metadata);

#endif
