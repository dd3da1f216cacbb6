/* Launches. One goes straight to the driver unless core has to move memory for it, declare blocks to it or
 * time it. A free needs no more than a fence on its queue. */
#include "launch.h"
#include "foreign.h"
#include "gates.h"
#include "kernels.h"
#include <stdlib.h>
#include <string.h>

struct range {
    cl_uint dimensions;
    const size_t *offset, *size, *local;
};

struct launch {
    struct ucl_command command;
    struct kernel *kernel;
    struct range range;
    struct uses uses;
    size_t listed; /* the first of those pointers are the declared ones */
    bool needs_event;
    cl_event event;
};

/* ---- As a command of core's, under the kernel's lock ---- */

static int32_t prepare(struct ucl_command *command) {
    const struct launch *launch = (struct launch *)command;
    struct kernel *kernel = launch->kernel;
    const struct ucl_text *svm = &kernel->lists[LISTED_SVM];
    const struct ucl_reach reach = {launch->uses.kinds, launch->uses.pointers, launch->listed,
                                    (const void *const *)svm->data, svm->size / sizeof(void *)};
    struct ucl_memory *memory = kernel->context->core->memory;
    int32_t status = ucl_declare_reach(memory, kernel->raw, &reach, &kernel->declared);
    if (status != USMCL_AGAIN)
        return status;
    UCL_TRY(kernel_renew(kernel));
    return ucl_declare_reach(memory, kernel->raw, &reach, &kernel->declared);
}

static int32_t enqueue(struct ucl_command *command) {
    struct launch *launch = (struct launch *)command;
    const struct range *range = &launch->range;
    bool wanted = launch->needs_event || command->order->held;
    UCL_TRY(UCL_DRIVER(clEnqueueNDRangeKernel, command->queue->raw, launch->kernel->raw,
                       range->dimensions, range->offset, range->size, range->local,
                       UCL_WAITS(command->order->waits), wanted ? &launch->event : NULL));
    if (wanted)
        ucl_cl.clRetainEvent(launch->event);
    ucl_command_add(command, launch->event);
    return 0;
}

static int32_t submit(void *data, const struct ucl_order *order, cl_event *event) {
    struct launch *launch = data;
    UCL_TRY(ucl_submit(order->queue->all, &launch->command, order));
    *event = launch->event;
    return 0;
}

static size_t gather_arguments(struct kernel *kernel, size_t at, bool migrating) {
    for (const struct argument *argument = kernel->arguments;
         argument < kernel->arguments + kernel->count; argument++)
        if (argument->form == AS_USM && argument->bound.migrates == migrating)
            kernel->pointers[at++] = argument->pointer;
    return at;
}

static int32_t gather(struct launch *launch) {
    struct kernel *kernel = launch->kernel;
    const struct ucl_text *lists = kernel->lists;
    size_t room =
        1 + kernel->count + (lists[LISTED_USM].size + lists[USM_LISTED_AS_SVM].size) / sizeof(void *);
    if (room > kernel->pointer_room) {
        const void **pointers = (const void **)realloc((void *)kernel->pointers, room * sizeof(void *));
        if (!pointers)
            return ucl_fail_memory();
        kernel->pointers = pointers;
        kernel->pointer_room = room;
    }
    for (size_t i = LISTED_USM; i <= USM_LISTED_AS_SVM; i++) {
        if (lists[i].size)
            memcpy((void *)(kernel->pointers + launch->listed), lists[i].data, lists[i].size);
        launch->listed += lists[i].size / sizeof(void *);
    }
    struct uses *uses = &launch->uses;
    uses->pointers = kernel->pointers;
    uses->migrating = gather_arguments(kernel, launch->listed, true);
    uses->count = gather_arguments(kernel, uses->migrating, false);
    uses->kinds = kernel->kinds;
    if (uses->kinds >> USMCL_KIND_HOST & 1)
        uses->kinds |= 1U << context_kind(kernel->context, USMCL_KIND_HOST);
    launch->command.touches = touches_of(uses);
    return 0;
}

static bool is_stuck(const struct kernel *kernel) {
    for (cl_uint i = 0; kernel->was_stuck && i < kernel->count; i++)
        if (argument_is_stuck(&kernel->arguments[i]))
            return true;
    return false;
}

static int32_t place(struct queue *queue, struct launch *launch, struct ucl_order order) {
    struct kernel *kernel = launch->kernel;
    struct context *context = queue->context;
    if (kernel->uses_usm && is_stuck(kernel))
        UCL_TRY(kernel_renew(kernel));
    UCL_TRY(gather(launch));
    if (profiling) {
        UCL_TRY(kernel_name(kernel));
        launch->command.label = (struct ucl_label){"kernel", .name = kernel->name};
    }
    if (gates_enter(context)) {
        int32_t status = ucl_submit(order.queue->all, &launch->command, &order);
        gates_leave(context);
        return status;
    }
    return gates_submit(queue, &launch->uses, order, submit, launch);
}

static const size_t *copy_axes(size_t *copy, const size_t *axes, cl_uint dimensions) {
    for (cl_uint i = 0; axes && i < dimensions; i++)
        copy[i] = axes[i];
    return axes ? copy : NULL;
}

/* The range is read first: it may lie in shared memory that the launch takes from the host. */
static int32_t launch_on(struct queue *queue, struct kernel *kernel, struct range range,
                         ORDER_PARAMETERS) {
    size_t axes[3][3];
    struct ucl_waits waits = {wait_count, wait_list};
    cl_event *copy = NULL;
    struct ucl_queue *ours = queue->use->queue;
    if (queue->context != kernel->context)
        return ucl_fail(CL_INVALID_CONTEXT, "the kernel and the queue belong to different contexts");
    if (range.dimensions > 3)
        return ucl_fail(CL_INVALID_WORK_DIMENSION, "the range has %u dimensions", range.dimensions);
    UCL_TRY(take_waits(queue->context, &waits, &copy));
    struct launch launch = {
        {.name = "kernel", .prepare = kernel->declares ? prepare : NULL, .enqueue = enqueue},
        kernel,
        {range.dimensions, copy_axes(axes[0], range.offset, range.dimensions),
         copy_axes(axes[1], range.size, range.dimensions),
         copy_axes(axes[2], range.local, range.dimensions)},
        .needs_event = event || profiling || ours->out_of_order};
    ucl_mutex_lock(&kernel->lock);
    int32_t status = place(queue, &launch, (struct ucl_order){ours, .waits = waits});
    ucl_mutex_unlock(&kernel->lock);
    free((void *)copy);
    if (event && !status)
        *event = launch.event;
    else if (launch.event)
        ucl_cl.clReleaseEvent(launch.event);
    return status;
}

/* ---- The program's calls ---- */

static bool needs_core(const struct kernel *kernel, cl_command_queue queue) {
    return profiling || (kernel->uses_usm && (kernel->declares || kernel->migrating ||
                                              kernel->was_stuck || !record_find(&queues, queue)));
}

static void bring_operands(struct range range, struct ucl_waits waits) {
    const size_t *const axes[] = {range.offset, range.size, range.local};
    for (size_t i = 0; i < 3; i++)
        bring_for_driver(axes[i], ucl_min(range.dimensions, 3) * sizeof(size_t));
    bring_for_driver((const void *)waits.events, waits.count * sizeof(cl_event));
}

static cl_int launch_through_core(cl_command_queue raw, struct kernel *kernel, struct range range,
                                  ORDER_PARAMETERS) {
    struct queue *queue = NULL;
    int32_t status = queue_get(raw, &queue);
    if (!status)
        status = launch_on(queue, kernel, range, ORDER);
    record_release(queue);
    return conclude("clEnqueueNDRangeKernel", status);
}

static cl_int CL_API_CALL on_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel raw,
                                                    cl_uint dimensions, const size_t *offset,
                                                    const size_t *size, const size_t *local,
                                                    ORDER_PARAMETERS) {
    struct kernel *kernel = record_find(&kernels, raw);
    const bool uses_usm = kernel && kernel->uses_usm;
    const struct range range = {dimensions, offset, size, local};
    if (uses_usm && kernel->context->core->memory->migration.blocks)
        bring_operands(range, (struct ucl_waits){wait_count, wait_list});
    if ((kernel && needs_core(kernel, queue)) || (uses_usm && !gates_enter(kernel->context)))
        return launch_through_core(queue, kernel, range, ORDER);
    cl_int code = ucl_cl.clEnqueueNDRangeKernel(queue, raw, dimensions, offset, size, local, ORDER);
    if (uses_usm)
        gates_leave(kernel->context);
    return code;
}

static cl_int CL_API_CALL on_clEnqueueTask(cl_command_queue queue, cl_kernel raw, ORDER_PARAMETERS) {
    static const size_t one = 1;
    struct kernel *kernel = record_find(&kernels, raw);
    if (kernel && (kernel->uses_usm || profiling))
        return launch_through_core(queue, kernel, (struct range){1, NULL, &one, &one}, ORDER);
    return ucl_cl.clEnqueueTask(queue, raw, ORDER);
}

void hook_launches(cl_icd_dispatch *table) {
    HOOK(clEnqueueNDRangeKernel);
    HOOK(clEnqueueTask);
}
