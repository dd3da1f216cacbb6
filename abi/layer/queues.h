/* The program's queues. Core adopts each at its first use of USM, as one that other code uses too. */
#ifndef UCL_LAYER_QUEUES_H
#define UCL_LAYER_QUEUES_H

#include "contexts.h"
#include "queue/queue.h"

struct queue {
    struct record record;
    struct context *context; /* which is open */
    struct ucl_queue_use *use;

    /* See gates.h. The context's gate lock guards these. */
    struct held *leader; /* the last one, retained */
    struct held **riders_end;
    uint64_t led_since; /* the context's user_events_made when the leader came */
};

extern struct records queues;

/* Gives a retained record. */
int32_t queue_get(cl_command_queue raw, struct queue **queue);
/* Gives the retained record of the queue's context, or NULL. It adopts and opens nothing. */
struct context *queue_context(cl_command_queue raw);
/* Queues a command that does nothing, and that waits for no more than any other with that wait list would. */
int32_t queue_mark(const struct ucl_queue *queue, struct ucl_waits waits, cl_event *event);
/* Call it once a wait of the program's has ended, on an open context. */
void context_waited(struct context *context);

/* Whether USMCL_PROFILE is set. */
extern bool profiling;

void hook_queues(cl_icd_dispatch *table);

#endif
