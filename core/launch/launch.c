/* A launch, as a command: it checks and sets the arguments, and enqueues the pieces of the range. */
#include "launch/launch.h"
#include "launch/large.h"
#include "launch/range.h"
#include "memory/locate.h"
#include "platform/quirks.h"
#include "types/argument.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

__attribute__((cold)) static int32_t blame(const struct ucl_signature *signature, size_t index,
                                           int32_t status) {
    const struct ucl_parameter *parameter = &signature->parameters[index];
    if (!signature->known)
        return ucl_fail(status, "argument %zu: %s", index + 1, ucl_cause());
    struct ucl_text type = {0};
    ucl_parameter_print_type(&type, parameter);
    if (*parameter->name)
        ucl_cause_set("parameter '%s' (%s): %s", parameter->name, ucl_text_string(&type), ucl_cause());
    else
        ucl_cause_set("parameter %zu (%s): %s", index + 1, ucl_text_string(&type), ucl_cause());
    free(type.data);
    return status;
}

__attribute__((cold)) static int32_t refuse_count(const struct ucl_signature *signature, size_t count) {
    struct ucl_text list = {0};
    for (uint32_t i = 0; signature->known && i < signature->count; i++) {
        ucl_text_printf(&list, i ? ", " : " (");
        ucl_parameter_print(&list, &signature->parameters[i]);
    }
    ucl_cause_set("expects %u argument%s%s%s, but got %zu", signature->count,
                  signature->count == 1 ? "" : "s", ucl_text_string(&list), list.size ? ")" : "",
                  count);
    free(list.data);
    return USMCL_ERROR_TYPE;
}

/* Sets any argument but a pointer, which has to be looked up at every launch. */
static int32_t accept(const struct ucl_memory *memory, struct ucl_instance *instance,
                      const struct ucl_parameter *parameter, cl_uint index, const usmcl_arg *arg) {
    struct ucl_setting *setting = &instance->settings[index];
    struct ucl_value value;
    int32_t status = ucl_argument_convert(parameter, arg, &value);
    if (!status && parameter->opaque)
        status = ucl_check_handle(memory, parameter->type_name, value.data);
    if (!status && arg->form != USMCL_ARG_POINTER) {
        *setting = (struct ucl_setting){0};
        status = UCL_DRIVER(clSetKernelArg, instance->raw, index, value.size, value.data);
    }
    if (value.heap)
        free(value.heap);
    /* The bytes behind these may differ next time. */
    if (!status && arg->form != USMCL_ARG_VECTOR && arg->form != USMCL_ARG_BYTES &&
        arg->form != USMCL_ARG_LIST)
        setting->accepted = *arg;
    return status;
}

static int32_t check_stored(const void *pointer, void *memory) {
    struct ucl_target target;
    UCL_TRY(ucl_locate(memory, "the field's pointer ", pointer, 0, UCL_POINTER_MEMORY, &target));
    if (!(target.place.region->backend->features & USMCL_FEATURE_STORABLE))
        return ucl_fail(USMCL_ERROR_UNSUPPORTED,
                        "a kernel cannot follow a stored pointer into the memory at %p; pass it as an "
                        "argument of its own",
                        pointer);
    return 0;
}

static bool is_repeated(const usmcl_arg *arg, const usmcl_arg *last) {
    return last->form && arg->form == last->form && arg->type == last->type &&
           arg->size == last->size && arg->value.natural == last->value.natural;
}

/* PoCL aborts the process when a launch needs more than it has. */
static int32_t take_local_memory(const struct ucl_kernel *kernel, uint64_t size, uint64_t *used) {
    uint64_t most = kernel->program->context->device->info.local_memory;
    uint64_t left = most > *used ? most - *used : 0;
    if (size > left)
        return ucl_fail(USMCL_ERROR_VALUE,
                        "%" PRIu64 " bytes of local memory are too many: %" PRIu64
                        " of the device's %" PRIu64 " are left",
                        size, left, most);
    *used += size;
    return 0;
}

static int32_t set_arguments(struct ucl_kernel *kernel, struct ucl_instance *instance,
                             const usmcl_arg *args, size_t count) {
    const struct ucl_signature *signature = instance->signature;
    if (count != signature->count)
        return refuse_count(signature, count);
    uint64_t local = 0;
    UCL_TRY(take_local_memory(kernel, kernel->local_memory, &local));
    for (cl_uint i = 0; i < count; i++) {
        int32_t status =
            args[i].form == USMCL_ARG_LOCAL ? take_local_memory(kernel, args[i].size, &local) : 0;
        if (!status && !is_repeated(&args[i], &instance->settings[i].accepted))
            status = accept(kernel->program->context->memory, instance, &signature->parameters[i], i,
                            &args[i]);
        if (!status && args[i].form == USMCL_ARG_LIST)
            status = ucl_list_visit_pointers(&args[i], check_stored, kernel->program->context->memory);
        if (status)
            return blame(signature, i, status);
    }
    for (cl_uint i = 0; i < count; i++) {
        if (args[i].form != USMCL_ARG_POINTER)
            continue;
        struct ucl_setting *setting = &instance->settings[i];
        int32_t status = ucl_bind_pointer(kernel->program->context->memory, instance->raw, i,
                                          args[i].value.pointer, &setting->bound);
        if (status)
            return blame(signature, i, status);
        setting->had_address |= setting->bound.by_address;
    }
    return 0;
}

static bool is_stuck(const struct ucl_kernel *kernel, const struct ucl_instance *instance,
                     const usmcl_arg *args, size_t count) {
    if (!(kernel->program->context->device->quirks & UCL_QUIRK_ADDRESS_ARGUMENTS_STICK))
        return false;
    for (size_t i = 0; i < count; i++)
        if (args[i].form == USMCL_ARG_POINTER && instance->settings[i].had_address &&
            !instance->settings[i].bound.by_address)
            return true;
    return false;
}

struct launch {
    struct ucl_command command;
    struct ucl_kernel *kernel;
    struct ucl_instance *instance; /* taken from `prepare` until the last enqueue */
    const struct ucl_plan *plan;
};

static void give_instance(struct launch *launch) {
    if (launch->instance)
        ucl_instance_give(&launch->kernel->instances, launch->instance);
    launch->instance = NULL;
}

/* Gives USMCL_AGAIN if only a new cl_kernel can take these. */
static int32_t instruct(struct ucl_kernel *kernel, struct ucl_instance *instance,
                        const struct ucl_touches *touches) {
    UCL_TRY(set_arguments(kernel, instance, touches->args, touches->arg_count));
    if (is_stuck(kernel, instance, touches->args, touches->arg_count))
        return USMCL_AGAIN;
    return ucl_declare(kernel->program->context->memory, instance->raw, touches->pointers,
                       touches->pointer_count, &instance->declared);
}

static int32_t prepare(struct ucl_command *command) {
    struct launch *launch = (struct launch *)command;
    struct ucl_kernel *kernel = launch->kernel;
    const struct ucl_touches *touches = &command->touches;
    struct ucl_memory *memory = kernel->program->context->memory;
    if (ucl_limit_is_lifted(&memory->providers) && !kernel->program->reaches_large)
        UCL_TRY(ucl_refuse_large(memory, touches));
    UCL_TRY(ucl_instance_take(&kernel->instances, ucl_kernel_signature(kernel), &launch->instance));
    struct ucl_instance *instance = launch->instance;
    int32_t status = instruct(kernel, instance, touches);
    if (status != USMCL_AGAIN)
        return status;
    UCL_TRY(ucl_instance_renew(&kernel->instances, instance));
    return instruct(kernel, instance, touches);
}

/* Most drivers take more constant memory than they state, so the limit only explains a failure. */
__attribute__((cold)) static int32_t explain(const struct launch *launch, int32_t status) {
    const struct ucl_context *context = launch->kernel->program->context;
    const struct ucl_signature *signature = launch->instance->signature;
    uint64_t most = context->device->info.max_constant_size;
    char *cause = strdup(ucl_cause());
    if (!cause)
        return status;
    for (uint32_t i = 0; i < signature->count; i++) {
        const void *pointer = launch->command.touches.args[i].value.pointer;
        struct ucl_target target;
        if (signature->parameters[i].space != USMCL_SPACE_CONSTANT || !pointer ||
            ucl_locate(context->memory, "", pointer, 0, UCL_POINTER_MEMORY, &target))
            continue;
        size_t size = target.found.size - ucl_offset(pointer, target.found.base);
        if (size > most) {
            ucl_cause_set("its %zu bytes are above the device's limit of %" PRIu64
                          " for constant memory, and %s",
                          size, most, cause);
            free(cause);
            return blame(signature, i, status);
        }
    }
    ucl_cause_set("%s", cause);
    free(cause);
    return status;
}

static int32_t enqueue(struct ucl_command *command) {
    struct launch *launch = (struct launch *)command;
    const struct ucl_plan *plan = launch->plan;
    bool spare = ucl_command_spares_events(command);
    for (size_t i = 0; i < plan->count; i++) {
        const struct ucl_piece *piece = &plan->pieces[i];
        bool shifted = piece->offset[0] || piece->offset[1] || piece->offset[2];
        cl_event event = NULL;
        int32_t status =
            UCL_DRIVER(clEnqueueNDRangeKernel, command->queue->raw, launch->instance->raw,
                       plan->dimensions, shifted ? piece->offset : NULL, piece->size,
                       piece->local[0] ? piece->local : NULL, 0, NULL, spare ? NULL : &event);
        if (status)
            return i ? ucl_fail(status, "%s, after a part of the range was queued", ucl_cause())
                     : explain(launch, status);
        ucl_command_add(command, event);
    }
    give_instance(launch);
    return 0;
}

static int32_t append_pointer(const void *pointer, void *uses) {
    ucl_text_append(uses, (const void *)&pointer, sizeof pointer);
    return 0;
}

/* Pointers in a list are arguments too, so `uses` need not name them. `all` holds the longer array. */
static int32_t widen_uses(struct ucl_touches *touches, struct ucl_text *all) {
    /* A malformed list is left for `prepare`, which names its parameter. */
    for (size_t i = 0; i < touches->arg_count; i++)
        if (touches->args[i].form == USMCL_ARG_LIST)
            (void)ucl_list_visit_pointers(&touches->args[i], append_pointer, all);
    if (all->size) {
        ucl_text_append(all, (const void *)touches->pointers, touches->pointer_count * sizeof(void *));
        touches->pointers = (const void *const *)all->data;
        touches->pointer_count = all->size / sizeof(void *);
    }
    return all->failed ? ucl_fail_memory() : 0;
}

static int32_t run(struct ucl_kernel *kernel, const usmcl_arg *args, size_t count,
                   const usmcl_launch *range, const struct ucl_order *order) {
    struct ucl_context *context = kernel->program->context;
    struct ucl_plan plan;
    if (range->use_count && !range->uses)
        return ucl_fail(USMCL_ERROR_VALUE, "use_count is %zu, but uses is NULL", range->use_count);
    UCL_TRY(ucl_range_plan(context->device, &kernel->limits, range, &plan));
    struct launch launch = {
        {.name = kernel->entry->name,
         .prepare = prepare,
         .enqueue = enqueue,
         .touches = {args, count, range->uses, range->use_count, .any = !range->uses},
         .label = {"kernel", .name = kernel->entry->name},
         .runs_kernel = true},
        .kernel = kernel,
        .plan = &plan};
    struct ucl_text uses = {0};
    int32_t status = range->uses ? widen_uses(&launch.command.touches, &uses) : 0;
    if (!status)
        status = ucl_submit(&context->queues, &launch.command, order);
    give_instance(&launch);
    if (uses.data)
        free(uses.data);
    return status;
}

int32_t ucl_kernel_launch(struct ucl_kernel *kernel, const usmcl_arg *args, size_t count,
                          const usmcl_launch *launch, const struct ucl_order *order) {
    int32_t status = run(kernel, args, count, launch, order);
    return status ? ucl_fail(status, "kernel '%s': %s", kernel->entry->name, ucl_cause()) : 0;
}
