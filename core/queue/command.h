/* Putting one command on a queue, atomically:
 *
 *     ucl_command_begin    takes the timeline's lock and the command's number
 *     ...                  check pointers, bind memory: a free from now on waits for this command
 *     ucl_command_order    puts the command behind its dependencies
 *     clEnqueue..., ucl_command_add    once for each piece
 *     ucl_command_end      makes the user's event and unlocks; call it whenever begin succeeded */
#ifndef UCL_QUEUE_COMMAND_H
#define UCL_QUEUE_COMMAND_H

#include "queue/timeline.h"

enum { UCL_MAX_PIECES = 64, UCL_ALL_QUEUES = 0 };

/* One from ucl_event_of_all has no pieces, and the queue serial UCL_ALL_QUEUES. */
struct ucl_event {
    struct ucl_object object;
    struct ucl_timeline *timeline;
    cl_event first, last; /* the first piece and the last; often the same */
    uint64_t number, queue_serial;
    bool timing;
};

struct ucl_order {
    struct ucl_queue *queue; /* NULL for the default one */
    struct ucl_event *const *after;
    size_t after_count;
    struct ucl_event *event; /* from ucl_event_create, to be filled in; NULL if none is wanted */
};

struct ucl_command {
    struct ucl_timeline *timeline;
    struct ucl_queue *queue;
    const struct ucl_order *order;
    const char *label; /* names the command if it fails later: a kernel's name, "copy" */
    uint64_t number;
    cl_event first, last;
    void *scratch; /* set it to have it freed when the command ends */
    bool queued;   /* it has a piece */
    bool checked;  /* USMCL_CHECK has opened shared memory for it */
};

/* An event with no command yet. It is made beforehand so that nothing can fail after the enqueue. */
int32_t ucl_event_create(struct ucl_timeline *timeline, struct ucl_event **event);

/* An event for all the work so far. */
int32_t ucl_event_of_all(struct ucl_timeline *timeline, struct ucl_event **event);

/* Gives out the raw event, or NULL if it has none. Others may wait on it, so its command is started. */
cl_event ucl_event_lend(struct ucl_event *event);

int32_t ucl_command_begin(struct ucl_command *command, struct ucl_timeline *timeline,
                          const struct ucl_order *order, const char *label);
int32_t ucl_command_order(struct ucl_command *command);
/* Whether the pieces of a launch had better be added with a NULL event. */
bool ucl_command_spares_events(const struct ucl_command *command);
/* Takes over the reference to a piece's event, for at most UCL_MAX_PIECES pieces. */
void ucl_command_add(struct ucl_command *command, cl_event piece);
/* Returns `status`. A command with no piece becomes a marker if it needs an event. */
int32_t ucl_command_end(struct ucl_command *command, int32_t status);

/* A move of shared memory is a driver command on the service queue, within a command on any queue.
 * Commands from now on run after it. Prepare it, enqueue it, then add it; with `behind_all` it runs
 * after all earlier commands. */
int32_t ucl_move_prepare(struct ucl_command *command, bool behind_all);
void ucl_move_add(struct ucl_command *command, cl_event move);

/* A command that does nothing but keep its place. */
int32_t ucl_command_mark(struct ucl_timeline *timeline, const struct ucl_order *order);

#endif
