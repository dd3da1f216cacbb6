/* One command, from the call that queues it to its end: its order, and the memory that it uses. */
#include "layer.h"

static void drop_event(struct object *object) {
    if (!((struct command *)object)->queue)
        free(object);
}

static void follow(struct command *command, const cl_event *waits, cl_uint count) {
    command->waits = (cl_event *)must(calloc(count + 1, sizeof(cl_event)));
    for (cl_uint at = 0; at < count; at++) {
        struct command *earlier = object_get(EVENT, waits[at], command->function);
        if (!earlier) {
            command->status = CL_INVALID_EVENT_WAIT_LIST;
            return;
        }
        for (size_t slot = 0; slot < CLOCKED_QUEUES; slot++)
            if (command->clock.last[slot] < earlier->clock.last[slot])
                command->clock.last[slot] = earlier->clock.last[slot];
        command->waits[command->wait_count++] = waits[at];
    }
}

struct command *command_begin(const char *function, unsigned needs, cl_command_queue raw,
                              cl_uint wait_count, const cl_event *waits) {
    static uint64_t numbers;
    struct command *command = must(calloc(1, sizeof *command));
    block_if_named(function);
    lock();
    queues_reap();
    command->function = function;
    command->number = ++numbers;
    command->has_wait_list = wait_count;
    command->status = admit(function, needs);
    struct queue *queue = command->queue = object_get(QUEUE, raw, function);
    if (!queue)
        command->status = CL_INVALID_COMMAND_QUEUE;
    else if (!wait_count != !waits)
        command->status = CL_INVALID_EVENT_WAIT_LIST;
    if (command->status)
        return command;

    command->clock = queue->clock;
    if (queue->slot < CLOCKED_QUEUES)
        command->clock.last[queue->slot] = command->number;
    follow(command, waits, wait_count);
    if (!queue->gate && settings.hold != HOLD_NONE) {
        queue->gate = must(next.clCreateUserEvent(queue->context, NULL));
        queue->first_held = command->number;
    }
    if (queue->gate)
        command->waits[command->wait_count++] = queue->gate;
    if (!command->wait_count) {
        free((void *)command->waits);
        command->waits = NULL;
    }
    return command;
}

/* ---- Memory ---- */

void command_hold(struct command *command, struct allocation *allocation, bool by_address) {
    if (command->status)
        return;
    if (!allocation_charge(allocation)) {
        command->status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return;
    }
    /* A buffer does not keep the pointer memory under it alive. */
    by_address |= !allocation->buffer;
    command->uses = must(reallocarray(command->uses, command->use_count + 1, sizeof *command->uses));
    command->uses[command->use_count++] = (struct use){allocation, by_address};
    allocation->commands++;
    allocation->by_address += by_address;
}

/* True if another queue has yet to unmap some of the bytes, and the command does not wait for it. */
static bool overtakes_unmap(struct command *command, struct allocation *allocation, size_t offset,
                            size_t size) {
    for (struct queue *queue = queues; queue && allocation->unmaps; queue = queue->next) {
        if (queue->slot == CLOCKED_QUEUES || queue == command->queue)
            continue;
        for (struct command *other = queue->oldest; other; other = other->next)
            if (other->number > command->clock.last[queue->slot] && other->unmapped.size &&
                other->uses[0].allocation == allocation && other->unmapped.offset < offset + size &&
                offset < other->unmapped.offset + other->unmapped.size)
                return true;
    }
    return false;
}

void command_touch(struct command *command, struct allocation *allocation, size_t offset, size_t size,
                   bool by_address) {
    if (command->status)
        return;
    if (follows(ONE_COPY) && allocation->kind == COARSE_SVM) {
        offset = 0;
        size = allocation->size;
        move_for_use(command, allocation);
    }
    bool coherent = allocation->kind & (FINE_GRAINED_SVM | PINNED_BUFFER);
    if (!coherent && region_over(allocation, offset, size))
        report("mapped memory: %s uses byte %zu of the allocation at %p, which the host has mapped",
               command->function, offset, (void *)allocation->base);
    else if (!coherent && overtakes_unmap(command, allocation, offset, size))
        report("mapped memory: %s uses byte %zu of the allocation at %p, and does not wait for its "
               "unmap on another queue",
               command->function, offset, (void *)allocation->base);
    command_hold(command, allocation, by_address);
}

void command_touch_pointer(struct command *command, const void *pointer, size_t size, unsigned kinds) {
    struct allocation *allocation = allocation_at(pointer);
    if (command->status || !allocation)
        return;
    size_t offset = (size_t)((const char *)pointer - allocation->base);
    if (size > allocation->size - offset) {
        report("%s runs past the end of the allocation at %p", command->function,
               (void *)allocation->base);
        command->status = CL_INVALID_VALUE;
    } else if ((allocation->kind & kinds) && allocation->context == command->queue->context) {
        command_touch(command, allocation, offset, size, true);
    } else {
        if (allocation->device_only && !region_over(allocation, offset, size))
            report("%s takes %p for host memory, but it is device memory that is not mapped",
                   command->function, pointer);
        command_hold(command, allocation, true);
    }
}

/* NULL stands for a buffer. */
static bool is_ordinary(const void *pointer) {
    return pointer && !allocation_at(pointer);
}

static bool is_on_host(const void *pointer) {
    return is_ordinary(pointer) || (pointer && allocation_at(pointer)->kind == PINNED_BUFFER);
}

const void *command_stage(struct command *command, const void *to, const void *from, size_t size,
                          cl_bool *blocking) {
    if (command->status)
        return from;
    bool stages =
        follows(STAGED_COPIES) && !command->has_wait_list && is_ordinary(to) != is_ordinary(from);
    bool hurries = follows(EARLY_COPIES) && !is_on_host(to) && size <= 64 << 10;
    if (is_ordinary(from) && (stages || hurries))
        return command->staged = memcpy(must(malloc(size + 1)), from, size);
    if (stages)
        *blocking = CL_TRUE;
    return from;
}

void command_map(struct command *command, struct allocation *allocation, struct region region) {
    if (command->status)
        return;
    struct region *other = region_over(allocation, region.offset, region.size);
    if (other && (other->flags | region.flags) != CL_MAP_READ)
        report("%s maps byte %zu of the allocation at %p for writing while it is mapped already",
               command->function, region.offset, (void *)allocation->base);
    poison_set(allocation, false);
    allocation->mapped =
        must(reallocarray(allocation->mapped, allocation->mapped_count + 1, sizeof region));
    allocation->mapped[allocation->mapped_count++] = region;
}

void command_unmap(struct command *command, struct allocation *allocation, const void *pointer) {
    if (command->status)
        return;
    struct region *region = region_at(allocation, pointer);
    if (region) {
        command->unmapped = *region;
        allocation->unmaps++;
        command_hold(command, allocation, !allocation->buffer);
    } else {
        report("%s got %p, which no map returned", command->function, pointer);
        command->status = CL_INVALID_VALUE;
    }
}

void command_reach_indirectly(struct command *command) {
    command->indirect = !command->status;
    if (command->indirect)
        command->queue->indirect_commands++;
}

unsigned commands_reach(cl_context context) {
    for (struct queue *queue = queues; queue; queue = queue->next)
        if (queue->context == context && queue->indirect_commands)
            return INDIRECT;
    return 0;
}

/* ---- Queueing and ending ---- */

void command_follow_all(struct command *command) {
    if (command->status || command->has_wait_list || command->queue->in_order)
        return;
    for (struct command *earlier = command->queue->oldest; earlier; earlier = earlier->next) {
        command->waits = (cl_event *)must(
            reallocarray((void *)command->waits, command->wait_count + 1, sizeof(cl_event)));
        command->waits[command->wait_count++] = earlier->raw;
    }
}

void command_mark(struct command *command) {
    if (!command->status)
        command->status = next.clEnqueueMarkerWithWaitList(
            command->queue->object.raw, command->wait_count, command->waits, &command->raw);
}

bool command_ready(struct command *command) {
    if (command->status)
        return false;
    allocations_settle();
    /* The application may have closed pages after their unmap, while other work kept the rest open. */
    for (size_t at = 0; at < command->use_count; at++)
        if (command->uses[at].allocation->ever_unmapped)
            poison_extend(command->uses[at].allocation);
    command->failure = injected_failure(command->function);
    if (command->failure)
        command_mark(command);
    return !command->failure;
}

void command_retire(struct command *command) {
    if (command->indirect)
        command->queue->indirect_commands--;
    if (command->unmapped.size)
        command->uses[0].allocation->unmaps--;
    for (size_t at = 0; at < command->use_count; at++) {
        struct allocation *allocation = command->uses[at].allocation;
        allocation->commands--;
        allocation->by_address -= command->uses[at].by_address;
        allocation_collect(allocation);
    }
    free(command->uses);
    free(command->staged);
    if (command->raw)
        next.clReleaseEvent(command->raw);
    command->queue = NULL;
    if (!command->object.references)
        free(command);
}

void command_await(struct command *command, const char *function) {
    cl_event raw = command->raw;
    next.clRetainEvent(raw);
    queue_demand(command->queue, command->clock, function);
    unlock();
    next.clWaitForEvents(1, &raw);
    next.clReleaseEvent(raw);
    lock();
    queues_observe();
}

cl_int command_end(struct command *command, cl_bool blocking, cl_event *event) {
    cl_int status = command->status;
    free((void *)command->waits);
    if (status) {
        command_retire(command);
        unlock();
        return status;
    }
    if (command->unmapped.size) {
        struct allocation *allocation = command->uses[0].allocation;
        region_remove(allocation, region_at(allocation, command->unmapped.pointer));
        poison_extend(allocation);
        allocation->ever_unmapped = settings.device == AS_NVIDIA;
    }
    struct queue *queue = command->queue;
    queue->clock = command->clock;
    *queue->end = command;
    queue->end = &command->next;

    cl_event raw = command->raw;
    if (settings.device == AS_NVIDIA) {
        if (event || blocking) {
            command->failure = command->failure ? command->failure : queue->unseen;
            queue->unseen = 0;
        } else if (command->indirect && command->failure) {
            queue->unseen = command->failure;
        }
    }
    if (blocking && command->failure)
        status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (event && !status) {
        command->object = (struct object){.raw = raw, .type = EVENT, .drop = drop_event};
        object_enter(&command->object);
        next.clRetainEvent(*event = raw);
    }
    if (blocking)
        command_await(command, command->function);
    unlock();
    return status;
}
