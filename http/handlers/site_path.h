/* Which paths a site serves. */
#ifndef WF_HANDLERS_SITE_PATH_H
#define WF_HANDLERS_SITE_PATH_H

#include <weft/base.h>

/* False if a name in the decoded `path` is hidden, or could be another spelling of one that is. */
bool wf_site_path_is_public(const char *path, bool dotfiles);

#endif
