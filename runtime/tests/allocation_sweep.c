/* Fails each allocation of a task in turn. */
#include "allocation_sweep.h"

#include <weft/memory.h>

WF_TASK(sweep, {
    const wf_task_type *type;
    const void *frame;
    size_t nth;
    wf_status status;
}) {
    do {
        wf_fail_allocation(++self->nth);
        WF_RESULT(self->status, wf_call_type(self->type, self->frame));
        if (self->status != WF_OK)
            expect_status(self->status, WF_NO_MEMORY, self->type->name, (int)self->nth);
    } while (wf_fail_allocation(0) == 0);

    EXPECT_EQUAL(self->status, WF_OK);
    EXPECT(self->nth > 2);
}
WF_END;

void sweep_allocations(int workers, const wf_task_type *type, const void *frame) {
    RUN_TASK(workers, sweep, .type = type, .frame = frame);
}
