/* Copies and fills within one context, as commands. */
#include "memory/transfer.h"
#include "memory/locate.h"
#include "memory/relay.h"
#include "queue/wait.h"
#include <stdlib.h>
#include <string.h>

struct transfer {
    struct ucl_command command;
    struct ucl_memory *memory, *owners[2]; /* of a copy's sides */
    const void *sides[2];                  /* the destination; the source, or a fill's pattern */
    const enum ucl_source *sources;        /* of a copy's sides; may be NULL */
    size_t size, pattern_size;
    struct ucl_target to, from;
    size_t period;                 /* of a fill that the driver can make; otherwise 0 */
    char pattern[UCL_MAX_PATTERN]; /* one such period */
};

static int32_t submit(struct transfer *transfer, size_t sides, const struct ucl_order *order) {
    struct ucl_command *command = &transfer->command;
    if (transfer->size)
        command->touches = (struct ucl_touches){.pointers = transfer->sides, .pointer_count = sides};
    else
        command->prepare = command->enqueue = NULL;
    return order ? ucl_submit(transfer->memory->queues, command, order)
                 : ucl_submit_blocking(transfer->memory->queues, command);
}

/* ---- Copies ---- */

/* Another context's host memory is ordinary memory here. */
static int32_t locate_side(const struct transfer *copy, size_t side, struct ucl_target *target) {
    if (copy->sources && copy->sources[side]) {
        bool is_svm = copy->sources[side] == UCL_OTHERS_SVM;
        *target =
            (struct ucl_target){.place = {(char *)copy->sides[side], is_svm ? &target->foreign : NULL},
                                .foreign = {.backend = &copy->memory->providers.borrowed_svm},
                                .kind = is_svm ? USMCL_KIND_DEVICE : 0};
        return 0;
    }
    UCL_TRY(ucl_locate(copy->owners[side], side ? UCL_SOURCE : UCL_DESTINATION, copy->sides[side],
                       copy->size, UCL_OR_HOST_MEMORY, target));
    if (copy->owners[side] != copy->memory && target->kind == USMCL_KIND_HOST)
        target->place.region = NULL;
    return 0;
}

static int32_t prepare_copy(struct ucl_command *command) {
    struct transfer *copy = (struct transfer *)command;
    const void *to = copy->sides[0], *from = copy->sides[1];
    size_t size = copy->size;
    UCL_TRY(locate_side(copy, 0, &copy->to));
    UCL_TRY(locate_side(copy, 1, &copy->from));
    command->label =
        ucl_label_copy(copy->to.kind > USMCL_KIND_HOST, copy->from.kind > USMCL_KIND_HOST, size);
    if (ucl_offset(to, from) >= size && ucl_offset(from, to) >= size)
        return 0;
    return ucl_fail(USMCL_ERROR_VALUE,
                    "the %zu bytes at %p and at %p overlap; copy through another allocation", size, to,
                    from);
}

static int32_t enqueue_copy(struct ucl_command *command) {
    struct transfer *copy = (struct transfer *)command;
    UCL_TRY(ucl_relay(copy->memory, command, &copy->to, &copy->from.place, copy->size));
    if (!copy->to.place.region)
        command->queue->host_write = command->number;
    return ucl_transfer_piece(copy->memory, command, copy->to.place, copy->from.place, copy->size);
}

int32_t ucl_copy_between(struct ucl_memory *memory, struct ucl_memory *const owners[2], void *to,
                         const void *from, size_t size, const struct ucl_order *order) {
    struct transfer copy = {{.name = "a copy", .prepare = prepare_copy, .enqueue = enqueue_copy},
                            memory,
                            {owners[0], owners[1]},
                            {to, from},
                            .size = size};
    return submit(&copy, 2, order);
}

int32_t ucl_copy_known(struct ucl_memory *memory, const enum ucl_source sources[2], void *to,
                       const void *from, size_t size, const struct ucl_order *order) {
    struct transfer copy = {{.name = "a copy", .prepare = prepare_copy, .enqueue = enqueue_copy},
                            memory,
                            {memory, memory},
                            {to, from},
                            sources,
                            .size = size};
    return submit(&copy, 2, order);
}

/* ---- Fills, with a pattern of any size and at any address ---- */

/* The shortest size that a driver takes and at which the pattern repeats, or 0. */
static size_t native_period(const char *pattern, size_t size) {
    for (size_t period = 1; period <= UCL_MAX_PATTERN && size % period == 0; period *= 2)
        if (!memcmp(pattern, pattern + period, size - period))
            return period;
    return 0;
}

static size_t stretch_size(const struct transfer *fill) {
    return ucl_min(fill->size, ucl_max(64 * UCL_KIB / fill->pattern_size, 1) * fill->pattern_size);
}

static int32_t make_stretch(struct transfer *fill, const void *pattern, size_t pattern_size) {
    size_t size = stretch_size(fill);
    char *stretch = fill->command.scratch = malloc(size);
    if (!stretch)
        return ucl_fail_memory();
    for (size_t at = 0; at < size; at += pattern_size)
        memcpy(stretch + at, pattern, pattern_size);
    return 0;
}

/* The pattern is read now: it may lie in shared memory that the command takes from the host. */
static int32_t prepare_fill(struct ucl_command *command) {
    struct transfer *fill = (struct transfer *)command;
    UCL_TRY(ucl_locate(fill->memory, UCL_DESTINATION, fill->sides[0], fill->size, UCL_POINTER_MEMORY,
                       &fill->to));
    fill->period = native_period(fill->sides[1], fill->pattern_size);
    memcpy(fill->pattern, fill->sides[1], fill->period);
    return fill->period ? 0 : make_stretch(fill, fill->sides[1], fill->pattern_size);
}

/* Where the driver cannot fill, it copies a stretch of the pattern in, and then doubles what is there. */
static int32_t enqueue_fill(struct ucl_command *command) {
    struct transfer *fill = (struct transfer *)command;
    const struct ucl_place to = fill->to.place;
    const struct ucl_provider *provider = to.region->backend->provider;
    size_t size = fill->size, done = stretch_size(fill);
    cl_event event = NULL;
    if (fill->period && !ucl_gap_to(to.pointer, fill->period))
        UCL_TRY(ucl_provider_failed(provider,
                                    provider->fill(command->queue->raw, to, fill->pattern, fill->period,
                                                   size, ucl_command_waits(command), &event)));
    if (event) {
        ucl_command_add(command, event);
        return 0;
    }
    if (fill->period)
        UCL_TRY(make_stretch(fill, fill->pattern, fill->period));
    UCL_TRY(ucl_transfer_piece(fill->memory, command, to, (struct ucl_place){command->scratch, NULL},
                               done));
    for (; done < size; done *= 2)
        UCL_TRY(ucl_transfer_piece(fill->memory, command,
                                   (struct ucl_place){to.pointer + done, to.region}, to,
                                   ucl_min(done, size - done)));
    return 0;
}

int32_t ucl_fill(struct ucl_memory *memory, void *destination, const void *pattern, size_t pattern_size,
                 size_t size, const struct ucl_order *order) {
    if (!pattern || !pattern_size)
        return ucl_fail(USMCL_ERROR_VALUE, "the pattern is %s", pattern ? "empty" : "NULL");
    if (size % pattern_size)
        return ucl_fail(USMCL_ERROR_VALUE, "%zu bytes are not a multiple of the pattern's %zu", size,
                        pattern_size);
    struct transfer fill = {{.name = "a fill",
                             .prepare = prepare_fill,
                             .enqueue = enqueue_fill,
                             .label = {"fill", "fill", size}},
                            memory,
                            .sides = {destination, pattern},
                            .size = size,
                            .pattern_size = pattern_size};
    return submit(&fill, 1, order);
}

/* ---- Bounce buffers ---- */

void ucl_bounce_discard(struct ucl_memory *memory, struct ucl_bounce *bounce, int32_t status) {
    if (!status || ucl_queues_idle(memory->queues)) {
        free(bounce);
        return;
    }
    bounce->next = memory->orphans;
    while (!atomic_compare_exchange_weak(&memory->orphans, &bounce->next, bounce))
        ;
}

void ucl_bounces_close(struct ucl_memory *memory) {
    for (struct ucl_bounce *bounce; (bounce = memory->orphans); free(bounce))
        memory->orphans = bounce->next;
}
