/* Commands that the program's user events may hold back. */
#include "gates.h"
#include "queue/settle.h"
#include "support/text.h"
#include <stdlib.h>

/* Such a command. Its context lists it while a user event is unset, and its gate keeps it until opened. */
struct held {
    struct ucl_object object;
    struct held *next, *next_due;
    cl_event event, gate;
    struct queue *queue;   /* retained until the gate opens */
    atomic_size_t awaited; /* events that its turn needs, and one for the thread that queues it */
    int32_t status;        /* a failure to watch one of them */
    struct held *riders;   /* later commands that its gate serves too, linked by next_due */
    struct uses uses;
    const void *pointers[];
};

atomic_size_t unset_user_events;

static void destroy(struct ucl_object *object) {
    struct held *held = (struct held *)object;
    if (held->event)
        ucl_cl.clReleaseEvent(held->event);
    if (held->gate)
        ucl_cl.clReleaseEvent(held->gate);
    free(held);
}

/* ---- Handing memory over ---- */

/* It goes on core's default queue, which nothing else uses, and which no user event can hold back. */
struct handover {
    struct ucl_command command;
    cl_event event; /* of the command that it stands for; NULL if that cannot start yet */
};

/* It needs a piece, or a touch would wait for another command in its place. */
static int32_t stand_in(struct ucl_command *command) {
    cl_event event = ((struct handover *)command)->event;
    if (!event)
        UCL_TRY(ucl_command_add_marker(command));
    UCL_TRY(UCL_DRIVER(clFinish, command->queue->raw));
    if (event) {
        ucl_cl.clRetainEvent(event);
        ucl_command_add(command, event);
    }
    return 0;
}

static int32_t hand_over(struct context *context, const struct held *held) {
    struct handover handover = {
        {.name = "a held command", .enqueue = stand_in, .touches = touches_of(&held->uses)},
        held->event};
    return ucl_submit(&context->core->queues, &handover.command, &(struct ucl_order){0});
}

static int32_t hand_over_with_riders(struct held *held) {
    struct context *context = held->queue->context;
    int32_t status = held->status ? held->status : hand_over(context, held);
    for (struct held *rider; (rider = held->riders); ucl_release(&rider->object)) {
        held->riders = rider->next_due;
        status = status ? status : hand_over(context, rider);
    }
    return status;
}

static void open_gate(struct held *held) {
    int32_t status = hand_over_with_riders(held);
    if (status)
        ucl_log(UCL_LOG_ERROR, "a command fails, as its shared memory cannot move: %s", ucl_cause());
    context_at_gate = held->queue->context;
    ucl_cl.clSetUserEventStatus(held->gate, status ? CL_OUT_OF_RESOURCES : CL_COMPLETE);
    ucl_cl.clFlush(held->queue->use->queue->raw);
    record_release(held->queue);
    ucl_release(&held->object);
    context_at_gate = NULL;
}

/* ---- The thread that opens gates. A driver's callback must not wait for a move. ---- */

static struct ucl_mutex lock;
static struct ucl_condition changed;
static struct held *due, **due_end = &due;

static void run_opener(void *unused) {
    (void)unused;
    for (;;) {
        ucl_mutex_lock(&lock);
        while (!due)
            ucl_condition_wait(&changed, &lock, USMCL_FOREVER);
        struct held *held = due;
        if (!(due = held->next_due))
            due_end = &due;
        ucl_mutex_unlock(&lock);
        open_gate(held);
    }
}

static int32_t start_opener(void) {
    static struct ucl_thread thread;
    static bool started;
    ucl_mutex_lock(&lock);
    if (!started) {
        ucl_condition_init(&changed);
        started = ucl_thread_start(&thread, run_opener, NULL);
    }
    bool runs = started;
    ucl_mutex_unlock(&lock);
    return runs ? 0 : ucl_fail(CL_OUT_OF_HOST_MEMORY, "the system has no room for another thread");
}

static void CL_CALLBACK on_ended(cl_event event, cl_int status, void *data) {
    (void)event, (void)status;
    struct held *held = data;
    if (--held->awaited)
        return;
    ucl_mutex_lock(&lock);
    *due_end = held;
    due_end = &held->next_due;
    ucl_condition_wake_all(&changed);
    ucl_mutex_unlock(&lock);
}

/* ---- The context's list, under its gate lock ---- */

static bool has_ended(cl_event event) {
    cl_int state = CL_QUEUED;
    ucl_cl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

static void prune(struct context *context, bool all) {
    for (struct held **link = &context->held, *held; (held = *link);) {
        if (all || has_ended(held->event)) {
            *link = held->next;
            context->held_count--;
            ucl_release(&held->object);
        } else {
            link = &held->next;
        }
    }
    context->held_limit = 2 * context->held_count + 64;
}

/* A launch may have no event of its own, and a later marker would be held back with what follows it. */
int32_t gates_begin(struct context *context) {
    struct ucl_work so_far = {0};
    int32_t status = 0;
    ucl_mutex_lock(&context->gate_lock);
    context->user_events_made++;
    if (!context->user_events++) {
        while (context->entering)
            ucl_yield();
        status = context->core ? ucl_work_so_far(&context->core->queues, NULL, &so_far) : 0;
        context->fenced_at = so_far.last;
    }
    context->user_events -= status != 0;
    unset_user_events += !status;
    ucl_mutex_unlock(&context->gate_lock);
    return status;
}

void gates_end(struct context *context) {
    ucl_mutex_lock(&context->gate_lock);
    unset_user_events--;
    if (!--context->user_events)
        prune(context, true);
    ucl_mutex_unlock(&context->gate_lock);
}

/* ---- Queueing ---- */

static int32_t submit_held(struct held *held, const struct ucl_order *order, submitter *submit,
                           void *data) {
    cl_event event = NULL;
    UCL_TRY(submit(data, order, &event));
    ucl_cl.clRetainEvent(held->event = event);
    return 0;
}

static int32_t submit_behind(cl_event event, struct held *held, struct ucl_order order,
                             submitter *submit, void *data) {
    cl_event *events = (cl_event *)malloc((order.waits.count + 1) * sizeof(cl_event));
    if (!events)
        return ucl_fail_memory();
    for (cl_uint i = 0; i < order.waits.count; i++)
        events[i] = order.waits.events[i];
    events[order.waits.count++] = event;
    order.waits.events = events;
    int32_t status = submit_held(held, &order, submit, data);
    free((void *)events);
    return status;
}

static void watch(struct held *held, cl_event event) {
    if (held->status)
        return;
    held->awaited++;
    if ((held->status = UCL_DRIVER(clSetEventCallback, event, CL_COMPLETE, on_ended, held)))
        held->awaited--;
}

static bool waits_for_every_user_event(const struct context *context, struct ucl_waits waits) {
    for (cl_uint i = 0; context->user_events == 1 && i < waits.count; i++) {
        cl_command_type type = 0;
        ucl_cl.clGetEventInfo(waits.events[i], CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
        if (type == CL_COMMAND_USER && !has_ended(waits.events[i]))
            return true;
    }
    return false;
}

/* Keeps the leader's gate from falling due until on_ended. It gives false if it is too late for that. */
static bool delay_leader(struct queue *queue) {
    struct held *leader = queue->led_since == queue->context->user_events_made ? queue->leader : NULL;
    size_t awaited = leader ? leader->awaited : 0;
    while (awaited && !atomic_compare_exchange_weak(&leader->awaited, &awaited, awaited + 1))
        ;
    return awaited;
}

/* It names the leader's event, so that it fails with a gate that fails. */
static int32_t submit_rider(struct queue *queue, struct held *held, struct ucl_order order,
                            submitter *submit, void *data) {
    int32_t status = submit_behind(queue->leader->event, held, order, submit, data);
    if (!status) {
        ucl_retain(&held->object);
        *queue->riders_end = held;
        queue->riders_end = &held->next_due;
    }
    on_ended(NULL, 0, queue->leader);
    return status;
}

/* The marker has no wait list, so it holds nothing back if the driver refuses the command. */
static int32_t submit_gated(struct queue *queue, struct held *held, struct ucl_order order,
                            submitter *submit, void *data) {
    if (delay_leader(queue))
        return submit_rider(queue, held, order, submit, data);
    cl_int code = 0;
    cl_event marker = NULL;
    held->gate = ucl_cl.clCreateUserEvent(queue->context->raw, &code);
    UCL_TRY(ucl_driver(code, "clCreateUserEvent"));
    int32_t status = queue_mark(order.queue, UCL_NO_WAITS, &marker);
    if (!status)
        status = submit_behind(held->gate, held, order, submit, data);
    if (status) {
        ucl_cl.clSetUserEventStatus(held->gate, CL_COMPLETE);
    } else {
        ucl_retain(&held->object);
        ucl_retain(&(held->queue = queue)->record.object);
        if (!order.queue->out_of_order && waits_for_every_user_event(queue->context, order.waits)) {
            record_release(queue->leader);
            ucl_retain(&(queue->leader = held)->object);
            queue->riders_end = &held->riders;
            queue->led_since = queue->context->user_events_made;
        }
        held->awaited = 1;
        watch(held, marker);
        for (cl_uint i = 0; i < order.waits.count; i++)
            watch(held, order.waits.events[i]);
        status = held->status;
        on_ended(NULL, 0, held);
    }
    if (marker)
        ucl_cl.clReleaseEvent(marker);
    return status;
}

static bool may_migrate(const struct context *context, const struct uses *uses) {
    struct ucl_found found;
    if (!context->core->memory->migration.memory)
        return false;
    for (size_t i = 0; i < uses->migrating; i++)
        if (context_has(context, uses->pointers[i], &found) && found.kind == USMCL_KIND_SHARED)
            return true;
    return touches_of(uses).any;
}

static struct held *make(const struct uses *uses) {
    struct held *held = calloc(1, sizeof *held + uses->count * sizeof(void *));
    if (!held)
        return NULL;
    ucl_object_init(&held->object, destroy);
    for (size_t i = 0; i < uses->count; i++)
        held->pointers[i] = uses->pointers[i];
    held->uses = *uses;
    held->uses.pointers = held->pointers;
    return held;
}

/* The last user event may have been set meanwhile. */
static void list(struct context *context, struct held *held) {
    if (!context->user_events)
        return;
    ucl_retain(&held->object);
    held->next = context->held;
    context->held = held;
    if (++context->held_count > context->held_limit)
        prune(context, false);
}

int32_t gates_submit(struct queue *queue, const struct uses *uses, struct ucl_order order,
                     submitter *submit, void *data) {
    struct context *context = queue->context;
    struct held *held = make(uses);
    if (!held)
        return ucl_fail_memory();
    bool gated = may_migrate(context, uses);
    int32_t status = gated ? start_opener() : 0;
    /* The memory goes to the device now too, since a driver may look at its state in the enqueue. */
    if (gated && !status)
        status = hand_over(context, held);
    order.held = true;
    /* The lock keeps a marker and its command together. */
    ucl_mutex_lock(&context->gate_lock);
    if (!status)
        status = gated ? submit_gated(queue, held, order, submit, data)
                       : submit_held(held, &order, submit, data);
    if (!status)
        list(context, held);
    ucl_mutex_unlock(&context->gate_lock);
    ucl_release(&held->object);
    return status;
}

/* Without the memory for this, a blocking free returns early, and the pool still waits. */
void gates_note(struct context *context, const void *pointer, cl_event event) {
    struct held *held = make(&(struct uses){&pointer, .count = 1});
    if (!held)
        return;
    ucl_cl.clRetainEvent(held->event = event);
    ucl_mutex_lock(&context->gate_lock);
    list(context, held);
    ucl_mutex_unlock(&context->gate_lock);
    ucl_release(&held->object);
}

/* ---- Waiting ---- */

static bool may_use(const struct uses *uses, const struct ucl_found *allocation) {
    for (size_t i = 0; i < uses->count; i++)
        if (ucl_offset(uses->pointers[i], allocation->base) < allocation->size)
            return true;
    return uses->kinds >> allocation->kind & 1;
}

int32_t gates_outlast(struct context *context, const struct ucl_found *allocation) {
    struct ucl_queues *all = &context->core->queues;
    struct ucl_text users = {0};
    struct ucl_work work = {0};
    ucl_mutex_lock(&context->gate_lock);
    int32_t status = context->user_events ? 0 : ucl_work_so_far(all, NULL, &work);
    if (context->user_events)
        work.last = context->fenced_at;
    for (struct held *held = context->held; held; held = held->next) {
        if (!may_use(&held->uses, allocation))
            continue;
        ucl_text_append(&users, (const void *)&held->event, sizeof(cl_event));
        if (!users.failed)
            ucl_cl.clRetainEvent(held->event);
    }
    ucl_mutex_unlock(&context->gate_lock);
    /* A command that fails has ended too. */
    for (size_t i = 0; i < users.size / sizeof(cl_event); i++) {
        ucl_cl.clWaitForEvents(1, (cl_event *)users.data + i);
        ucl_cl.clReleaseEvent(((cl_event *)users.data)[i]);
    }
    free(users.data);
    if (users.failed)
        return ucl_fail_memory();
    return status ? status : ucl_settle(all, work, NULL);
}
