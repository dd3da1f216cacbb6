/* Commands that the program's user events may hold back.
 *
 * Core sends shared memory to the device when a command is queued, and a touch waits for the commands that
 * may use it. But a program may queue a command behind a user event, fill the memory, and only then set the
 * event. So while any user event of a context is unset, a command that uses migrating memory also waits for a
 * gate, which is a user event of ours. When its wait list and a marker just ahead of it have ended, a thread
 * hands the memory over and opens the gate. Only from then on does a touch wait for the command.
 *
 * NVIDIA's driver all but stops under a thousand unset user events. So a command that itself waits for the
 * program's only one leads its in-order queue: nothing can hold the later commands once it may start, and
 * they ride through its gate. */
#ifndef UCL_LAYER_GATES_H
#define UCL_LAYER_GATES_H

#include "queues.h"

/* The allocations that a command may use. */
struct uses {
    const void *const *pointers;
    size_t count;
    size_t migrating; /* no pointer beyond this many is into migrating memory */
    uint32_t kinds;   /* all memory of a kind, for each bit 1 << kind */
};

static inline struct ucl_touches touches_of(const struct uses *uses) {
    return (struct ucl_touches){.pointers = uses->pointers,
                                .pointer_count = uses->migrating,
                                .any = uses->kinds >> USMCL_KIND_SHARED & 1};
}

/* In all contexts. */
extern atomic_size_t unset_user_events;

/* For the making of a user event, and for its setting. */
int32_t gates_begin(struct context *context);
void gates_end(struct context *context);

/* Gives true if no user event can hold a command back until gates_leave. */
static inline bool gates_enter(struct context *context) {
    context->entering++;
    if (!context->user_events)
        return true;
    context->entering--;
    return false;
}

static inline void gates_leave(struct context *context) {
    context->entering--;
}

/* Queues a command with that order. It gives the command's event, which stays its own. */
typedef int32_t submitter(void *data, const struct ucl_order *order, cl_event *event);
/* For a command that may be held back. */
int32_t gates_submit(struct queue *queue, const struct uses *uses, struct ucl_order order,
                     submitter *submit, void *data);

/* For one that the driver has been given directly, and that uses an allocation which does not migrate. */
void gates_note(struct context *context, const void *pointer, cl_event event);

/* Waits for the commands so far that may use an allocation, and for no other that may be held back. */
int32_t gates_outlast(struct context *context, const struct ucl_found *allocation);

#endif
