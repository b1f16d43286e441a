/* A run's settings. */
#ifndef WF_TASK_CONFIG_H
#define WF_TASK_CONFIG_H

#include <weft/run.h>

/* Lays the environment over `config`, checks it, and fills in the defaults; `io` is then "thread"
 * or "inline". Fails with WF_BAD_SETTING. */
wf_status wf_config_resolve(wf_config *config, int cores);

#endif
