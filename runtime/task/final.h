/* Task memory for the runtime's own calls. */
#ifndef WF_TASK_FINAL_H
#define WF_TASK_FINAL_H

#include <weft/resource.h>

/* wf_task_alloc(), for what a call only reads. The call that is given it may still run on another
 * worker, or on every one: the memory stays here until they have ended. */
void *wf_arguments_alloc(size_t size, wf_resource *resource);

#endif
