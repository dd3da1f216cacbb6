/* Commands, and the one way in which they reach a queue. */
#include "queue/submit.h"
#include "platform/quirks.h"
#include "queue/bridge.h"
#include "queue/settle.h"
#include <stdlib.h>

/* It releases the event. */
static int32_t add_barrier(struct ucl_queue *queue, cl_event event) {
    int32_t status = UCL_DRIVER(clEnqueueBarrierWithWaitList, queue->raw, 1, &event, NULL);
    ucl_cl.clReleaseEvent(event);
    queue->unflushed = true;
    return status;
}

/* Commands that have ended are left out, since drivers differ on what follows a failed one. The others
 * are flushed: some drivers start nothing before that, and would wait for ever. */
int32_t ucl_queue_follow(struct ucl_queue *queue, struct ucl_work work) {
    for (struct ucl_queue *other = queue->all->first; other; other = other->next) {
        cl_event event = NULL;
        if (other != queue)
            UCL_TRY(ucl_pending_pick(other, work, UCL_PICK_TO_FOLLOW, &event));
        if (!event)
            continue;
        UCL_TRY(add_barrier(queue, event));
    }
    return 0;
}

/* ---- Pieces ---- */

/* On a shared queue, an event that comes later might wait for other people's work too.
 *
 * A program that dropped its last event will probably drop this one, so that is lazy: it gets a marker if
 * it is used, or still held when the next command comes. */
bool ucl_command_spares_events(const struct ucl_command *command) {
    struct ucl_queue *queue = command->queue;
    const struct ucl_order *order = command->order;
    if (!(queue->all->device->quirks & UCL_QUIRK_SPARE_EVENTS) || queue->shared || queue->all->profile)
        return false;
    if (!order->event)
        return true;
    if (queue->timing || order->label || command->epilogue || command->number == 1 ||
        queue->dropped != command->number - 1)
        return false;
    queue->lazy = command->number;
    return true;
}

int32_t ucl_command_reserve(struct ucl_command *command) {
    return ucl_pending_reserve(command->queue, UCL_MAX_PIECES);
}

static void record(const struct ucl_command *command, struct ucl_pending piece, const char *name) {
    piece.number = command->number;
    piece.time = command->time;
    piece.event = command->order->event;
    for (size_t i = 0; i < UCL_NAME_SIZE - 1 && name[i]; i++)
        piece.outcome.name[i] = name[i];
    if (piece.event)
        atomic_fetch_add_explicit(&piece.event->holders, 1, memory_order_relaxed);
    ucl_pending_add(command->queue, &piece);
}

static void add(struct ucl_command *command, struct ucl_pending piece) {
    /* The event takes its reference first: another thread may reap a piece as soon as it is recorded. */
    struct ucl_event *event = command->order->event;
    if (event && piece.raw)
        ucl_event_extend(event, piece.raw);
    piece.role = command->role;
    record(command, piece, command->name);
    command->queued = true;
}

void ucl_command_add(struct ucl_command *command, cl_event piece) {
    const struct ucl_label *label = command->order->label ? command->order->label : &command->label;
    uint64_t bytes = 0;
    if (command->queue->all->profile && !command->row && label->category) {
        command->row = ucl_profile_count(command->queue->all, *label);
        bytes = label->bytes;
    }
    add(command, (struct ucl_pending){.raw = piece, .row = command->row, .bytes = bytes});
}

int32_t ucl_command_add_marker(struct ucl_command *command) {
    cl_event marker = NULL;
    UCL_TRY(UCL_DRIVER(clEnqueueMarkerWithWaitList, command->queue->raw, 0, NULL, &marker));
    add(command, (struct ucl_pending){.raw = marker});
    return 0;
}

/* The event of a piece on another raw queue says nothing of earlier pieces that have none. */
int32_t ucl_command_reserve_aside(struct ucl_command *command) {
    if (command->queue->issued != command->number &&
        (command->queue->all->device->quirks & UCL_QUIRK_SPARE_EVENTS || command->queue->shared))
        UCL_TRY(ucl_pending_flush(command->queue));
    return ucl_pending_reserve(command->queue, 1 + UCL_MAX_PIECES);
}

void ucl_command_add_move(struct ucl_command *command, cl_event raw, struct ucl_label label,
                          bool aside) {
    struct ucl_queues *all = command->queue->all;
    const struct ucl_pending piece = {.raw = raw,
                                      .role = UCL_ASIDE,
                                      .row = all->profile ? ucl_profile_count(all, label) : NULL,
                                      .bytes = label.bytes};
    if (aside) {
        all->service->unflushed = true;
        record(command, piece, "a move of shared memory");
    } else {
        add(command, piece);
    }
}

/* ---- Submitting ---- */

static int32_t follow_event(const struct ucl_command *command, struct ucl_event *event) {
    struct ucl_queue *queue = command->queue;
    cl_event bridge = NULL;
    if (event->all == queue->all)
        return ucl_queue_follow(queue, event->work);
    UCL_TRY(ucl_bridge(event, (struct ucl_failure){queue, command->number, .time = command->time},
                       &bridge));
    if (!bridge)
        return 0;
    queue->host_write = command->number;
    return add_barrier(queue, bridge);
}

static int32_t enqueue(struct ucl_command *command) {
    const struct ucl_order *order = command->order;
    for (size_t i = 0; i < order->after_count; i++)
        UCL_TRY(follow_event(command, order->after[i]));
    if (command->enqueue)
        UCL_TRY(command->enqueue(command));
    return !command->queued && (order->event || order->after_count) ? ucl_command_add_marker(command)
                                                                    : 0;
}

/* From here on, a free waits for this command. */
static void begin(struct ucl_command *command) {
    /* A program that never waits still holds few events. */
    enum { COMMANDS_PER_REAP = 64 };
    struct ucl_queue *queue = command->queue;
    if (++queue->unreaped == COMMANDS_PER_REAP) {
        queue->unreaped = 0;
        ucl_pending_poll(queue, true);
    }
    queue->all->busy++;
    queue->submitting = ucl_clock + 1;
    command->time = ++ucl_clock;
    command->number = queue->issued + 1;
}

static void end(struct ucl_command *command) {
    struct ucl_queue *queue = command->queue;
    struct ucl_event *event = command->order->event;
    if (event) {
        event->work = (struct ucl_work){queue, command->number};
        event->time = command->time;
        event->timing = queue->timing;
    }
    if (command->scratch && command->queued)
        ucl_pending_free_later(queue, command->scratch);
    else
        free(command->scratch);
    atomic_store_explicit(&queue->submitting, UCL_NO_TIME, memory_order_release);
    queue->all->busy--;
    ucl_queue_unlock(queue, &queue->submit_lock);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each hook
static int32_t run(struct ucl_hook *hook, struct ucl_command *command, int32_t status) {
    if (!status && hook)
        return hook->after(hook, command,
                           run(hook->next, command, hook->before ? hook->before(hook, command) : 0));
    if (!status)
        status = enqueue(command);
    int32_t last = command->epilogue ? command->epilogue(command) : 0;
    end(command);
    return status ? status : last;
}

/* Oclgrind runs a queue inside the call that waits for it, so no other thread could end a bridge. */
static int32_t settle_foreign(const struct ucl_queues *all, const struct ucl_order *order) {
    for (size_t i = 0; all->device->quirks & UCL_QUIRK_NOT_THREAD_SAFE && i < order->after_count; i++)
        if (order->after[i]->all != all)
            UCL_TRY(ucl_settle(order->after[i]->all, order->after[i]->work, NULL));
    return 0;
}

int32_t ucl_submit(struct ucl_queues *all, struct ucl_command *command, const struct ucl_order *order) {
    struct ucl_queue *queue = command->queue = order->queue ? order->queue : all->main;
    command->order = order;
    int32_t status = order->after_count ? settle_foreign(all, order) : 0;
    if (status || !ucl_queue_lock(queue, &queue->submit_lock, !order->hurried)) {
        free(command->scratch);
        return status ? status : USMCL_AGAIN;
    }
    if (queue->lazy && queue->lazy == queue->issued && queue->lazy != queue->dropped)
        status = ucl_pending_flush(queue);
    begin(command);
    if (!status && command->prepare)
        status = command->prepare(command);
    if (!status)
        status = ucl_command_reserve(command);
    return run(command->role == UCL_FENCE || order->held ? NULL : all->hooks, command, status);
}

int32_t ucl_submit_marker(struct ucl_queues *all, const struct ucl_order *order) {
    return ucl_submit(all, &(struct ucl_command){.name = "a marker"}, order);
}
