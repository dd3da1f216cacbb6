/* Orders a command behind an event of another context. */
#include "queue/bridge.h"
#include "queue/failure.h"
#include "queue/pending.h"
#include "queue/watch.h"
#include <stdlib.h>

struct bridge {
    struct ucl_event *event;
    struct ucl_failure command;
    cl_event raw;
};

/* What runs on a peer queue is a part of a copy that another context was asked for. Its failure is that
 * copy's. Any other failure stays where it is, as between the queues of one context. */
static void pass_failure(const struct ucl_event *event, struct ucl_failure command) {
    if (!event->work.queue || event->work.queue != event->all->peer)
        return;
    command.outcome = (struct ucl_outcome){ucl_failure_report(event->all, event->work, event, true),
                                           .name = "a copy between contexts"};
    if (command.outcome.status)
        ucl_failure_note(command.queue->all, command);
}

static void cross(void *data) {
    struct bridge *bridge = data;
    pass_failure(bridge->event, bridge->command);
    /* Nothing else can let the queue go on, so a hiccup gets more tries. */
    for (int tries = 0; tries < 3 && ucl_cl.clSetUserEventStatus(bridge->raw, CL_COMPLETE); tries++)
        ;
    ucl_cl.clReleaseEvent(bridge->raw);
    ucl_release(bridge->command.queue->all->owner);
    free(bridge);
}

int32_t ucl_bridge(struct ucl_event *event, struct ucl_failure command, cl_event *raw) {
    struct ucl_queues *all = command.queue->all;
    *raw = NULL;
    if (ucl_work_ended(event->all, event->work)) {
        pass_failure(event, command);
        return 0;
    }
    cl_int code = 0;
    cl_event made = ucl_cl.clCreateUserEvent(all->raw, &code);
    UCL_TRY(ucl_driver(code, "clCreateUserEvent"));
    struct bridge *bridge = malloc(sizeof *bridge);
    if (bridge)
        *bridge = (struct bridge){event, command, made};
    ucl_cl.clRetainEvent(made);
    ucl_retain(all->owner);
    int32_t status = bridge ? ucl_watch(event, cross, bridge, false) : ucl_fail_memory();
    if (!status) {
        *raw = made;
        return 0;
    }
    ucl_release(all->owner);
    ucl_cl.clSetUserEventStatus(made, CL_COMPLETE);
    ucl_cl.clReleaseEvent(made);
    ucl_cl.clReleaseEvent(made);
    free(bridge);
    return status;
}
