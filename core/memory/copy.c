/* Copies between pointer memory, ordinary host memory and other contexts. */
#include "memory/transfer.h"
#include <stdlib.h>

static const char *const destination_role = "the destination ", *const source_role = "the source ";

static int32_t refuse_overlap(const void *to, const void *from, size_t size) {
    if (ucl_offset(to, from) >= size && ucl_offset(from, to) >= size)
        return 0;
    return ucl_fail(USMCL_ERROR_VALUE,
                    "the %zu bytes at %p and at %p overlap; copy through another allocation", size, to,
                    from);
}

static int32_t enqueue(struct ucl_memory *memory, struct ucl_command *command, void *to,
                       const void *from, size_t size) {
    if (!size)
        return ucl_command_order(command);
    struct ucl_target destination, source;
    UCL_TRY(ucl_locate(memory, destination_role, to, size, UCL_OR_HOST_MEMORY, &destination));
    UCL_TRY(ucl_locate(memory, source_role, from, size, UCL_OR_HOST_MEMORY, &source));
    UCL_TRY(refuse_overlap(to, from, size));
    UCL_TRY(ucl_window_close(memory, command, &destination.found));
    UCL_TRY(ucl_window_close(memory, command, &source.found));
    UCL_TRY(ucl_command_order(command));
    return ucl_transfer_piece(memory, command, destination.place, source.place, size);
}

int32_t ucl_copy_directly(struct ucl_memory *memory, void *to, const void *from, size_t size,
                          const struct ucl_order *order, uint64_t *number) {
    struct ucl_command command;
    UCL_TRY(ucl_transfer_begin(memory, &command, order, "a copy"));
    *number = command.number;
    return ucl_transfer_end(memory, &command, enqueue(memory, &command, to, from, size));
}

static int32_t copy_within(struct ucl_memory *memory, void *to, const void *from, size_t size,
                           const struct ucl_order *order) {
    bool done = false;
    if (!order)
        UCL_TRY(ucl_copy_staged(memory, to, from, size, &done));
    uint64_t number = 0;
    return done ? 0 : ucl_copy_directly(memory, to, from, size, order, &number);
}

/* Two contexts share no queue, and maybe no driver, so the bytes go by way of the host. */
static int32_t copy_across(struct ucl_memory *there, char *to, struct ucl_memory *here,
                           const char *from, size_t size) {
    struct ucl_target target;
    UCL_TRY(ucl_locate(there, destination_role, to, size, UCL_OR_HOST_MEMORY, &target));
    UCL_TRY(ucl_locate(here, source_role, from, size, UCL_OR_HOST_MEMORY, &target));
    size_t step = ucl_min(size, 16 * UCL_MIB);
    struct ucl_orphan *stage = malloc(sizeof *stage + step);
    if (!stage)
        return ucl_fail_memory();
    struct ucl_memory *user = here;
    int32_t status = 0;
    for (size_t done = 0; !status && done < size; done += step) {
        size_t part = ucl_min(step, size - done);
        status = copy_within(user = here, stage->bytes, from + done, part, NULL);
        if (!status)
            status = copy_within(user = there, to + done, stage->bytes, part, NULL);
    }
    ucl_timeline_discard(user->timeline, stage, status);
    return status;
}

static int32_t wait_for_turn(struct ucl_memory *memory, const struct ucl_order *order) {
    if (!order)
        return ucl_timeline_wait(memory->timeline, USMCL_FOREVER);
    struct ucl_order quiet = *order;
    quiet.event = NULL;
    UCL_TRY(ucl_command_mark(memory->timeline, &quiet));
    return ucl_queue_wait(order->queue ? order->queue : memory->timeline->main, USMCL_FOREVER);
}

static int32_t copy_abroad(struct ucl_memory *memory, struct ucl_memory *there, void *to,
                           struct ucl_memory *here, const void *from, size_t size,
                           const struct ucl_order *order) {
    UCL_TRY(wait_for_turn(memory, order));
    UCL_TRY(here == there ? copy_within(here, to, from, size, NULL)
                          : copy_across(there, to, here, from, size));
    return order ? ucl_command_mark(memory->timeline, order) : 0;
}

int32_t ucl_copy(struct ucl_memory *memory, void *destination, const void *source, size_t size,
                 const struct ucl_order *order) {
    struct ucl_memory *there = size ? ucl_pointer_owner(destination) : NULL;
    struct ucl_memory *here = size ? ucl_pointer_owner(source) : NULL;
    int32_t status = 0;
    if ((!there || there == memory) && (!here || here == memory))
        status = copy_within(memory, destination, source, size, order);
    else
        status = copy_abroad(memory, there ? there : memory, destination, here ? here : memory, source,
                             size, order);
    if (there)
        ucl_release(there->timeline->owner);
    if (here)
        ucl_release(here->timeline->owner);
    return status;
}
