/* The hook that sends the host's parts of shared memory to the device. */
#include "memory/migration.h"
#include "memory/mapping.h"
#include "memory/scatter.h"
#include "memory/trial.h"
#include "memory/usage.h"
#include "os/signals.h"
#include "queue/wait.h"
#include "support/switch.h"
#include <stdlib.h>

/* An allocation that a command names. */
struct target {
    struct ucl_range extent;
    struct ucl_block *block;
    bool in_slot;
};

/* ---- What a command does to one allocation ---- */

static struct ucl_range pages_of(const struct target *target) {
    return target->in_slot ? ucl_pages_around(target->extent) : target->extent;
}

static bool has_pinned_neighbour(const struct ucl_migration *migration, const struct target *target) {
    if (!target->in_slot || !ucl_page_is_split(migration, target->extent))
        return false;
    const struct ucl_range page = ucl_pages_around(target->extent);
    size_t at = ucl_mapping_position(migration, page.start);
    for (const struct ucl_mapping *mapping; (mapping = ucl_mapping_in(migration, at, page)); at++)
        if (mapping->pinned)
            return true;
    return false;
}

/* An allocation whose page must stay open cannot fault, so it goes out before the command and comes back behind
 * it. No other command may come between, so the lock is held until then. */
static int32_t return_slots(struct ucl_command *command) {
    struct ucl_migration *migration = (struct ucl_migration *)command->hook;
    int32_t status = 0;
    for (size_t i = 0; !status && i < migration->count; i++)
        if (migration->mappings[i].open && !migration->mappings[i].present)
            status = ucl_mapping_queue(migration, &migration->mappings[i], true, command);
    ucl_migration_unlock(migration);
    return status;
}

static int32_t send(struct ucl_migration *migration, const struct target *target,
                    struct ucl_command *command) {
    const struct ucl_range range = pages_of(target);
    if (!has_pinned_neighbour(migration, target) &&
        !ucl_scatter_keeps_open(migration, target->extent)) {
        UCL_TRY(ucl_usage_note(migration, ucl_mappings_around(migration, range), command));
        return ucl_mappings_evict(migration, range, command);
    }
    UCL_TRY(ucl_usage_note(migration, range, command));
    command->epilogue = return_slots;
    return ucl_mapping_queue(
        migration, &migration->mappings[ucl_mapping_position(migration, target->extent.start)], false,
        command);
}

/* The pages stay protected, and the first touch opens them. */
static int32_t prefetch(struct ucl_migration *migration, const struct target *target,
                        struct ucl_command *command) {
    const struct ucl_range range = pages_of(target);
    if (migration->protection == UCL_OPEN_FOR_MOVES)
        return 0;
    UCL_TRY(ucl_usage_note(migration, range, command));
    UCL_TRY(ucl_queue_follow(command->queue, (struct ucl_work){NULL, ucl_clock}));
    /* The next command would wait in its call for this move, which saves no more than one fault. */
    if ((ucl_unmaps_read_pages(migration) || ucl_moves_read_early(migration)) &&
        ucl_range_size(range) <= 64 * UCL_KIB)
        return 0;
    UCL_TRY(ucl_mappings_plan(migration, target->block, range, SIZE_MAX));
    size_t at = ucl_mapping_position(migration, range.start);
    for (struct ucl_mapping *mapping; (mapping = ucl_mapping_in(migration, at, range)); at++)
        UCL_TRY(ucl_mapping_queue(migration, mapping, true, command));
    return 0;
}

/* ---- The hook ---- */

static int32_t follow_moves(struct ucl_migration *migration, struct ucl_queue *queue) {
    struct ucl_queue *service = queue->all->service;
    if (queue->moves_seen == migration->moves)
        return 0;
    if (migration->queued.queue)
        UCL_TRY(ucl_queue_follow(queue, migration->queued));
    cl_event marker = NULL;
    if (queue != service) {
        UCL_TRY(UCL_DRIVER(clEnqueueMarkerWithWaitList, service->raw, 0, NULL, &marker));
        int32_t status = UCL_DRIVER(clFlush, service->raw);
        if (!status)
            status = UCL_DRIVER(clEnqueueBarrierWithWaitList, queue->raw, 1, &marker, NULL);
        ucl_cl.clReleaseEvent(marker);
        UCL_TRY(status);
    }
    queue->moves_seen = migration->moves;
    return 0;
}

static struct ucl_range all_mappings(const struct ucl_migration *migration) {
    return migration->count ? (struct ucl_range){migration->mappings[0].range.start,
                                                 migration->mappings[migration->count - 1].range.end}
                            : (struct ucl_range){0};
}

/* Ends the promise of the targets' views, and says whether their pages can close now. */
static bool unpin(struct ucl_migration *migration, bool any, const struct target *targets,
                  size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t at = ucl_mapping_position(migration, targets[i].extent.start);
        if (ucl_mapping_in(migration, at, targets[i].extent))
            migration->mappings[at].pinned = false;
    }
    for (size_t i = 0; i < count; i++)
        if ((ucl_moves_read_early(migration) || !has_pinned_neighbour(migration, &targets[i])) &&
            ucl_mappings_are_busy(migration, pages_of(&targets[i])))
            return false;
    return !any || !ucl_mappings_are_busy(migration, all_mappings(migration));
}

static int32_t hand_over(struct ucl_migration *migration, struct ucl_command *command, bool any,
                         const struct target *targets, size_t count) {
    if (!any && command->touches.by_host) {
        int32_t status = 0;
        for (int64_t patience = 0;
             (status = ucl_usage_halt(migration, NULL, &patience)) == USMCL_AGAIN;)
            ;
        UCL_TRY(status);
        UCL_TRY(follow_moves(migration, command->queue));
        return prefetch(migration, targets, command);
    }
    while (!unpin(migration, any, targets, count)) {
        const struct ucl_work moves = migration->queued;
        ucl_mutex_unlock(&migration->lock);
        int32_t status = ucl_settle(command->queue->all, moves, NULL);
        ucl_mutex_lock(&migration->lock);
        UCL_TRY(status);
    }
    /* A thread that has just been given a page must get the time to touch it. */
    while (migration->count && ucl_now() - migration->opened_at < 10 * UCL_MICROSECOND)
        ucl_yield();
    if (any)
        UCL_TRY(ucl_mappings_evict(migration, all_mappings(migration), command));
    for (size_t i = 0; i < count; i++)
        UCL_TRY(send(migration, &targets[i], command));
    return follow_moves(migration, command->queue);
}

static int32_t pass(struct ucl_migration *migration, struct ucl_command *command, bool any,
                    const struct target *targets, size_t count) {
    ucl_mutex_lock(&migration->lock);
    command->hook = &migration->hook;
    int32_t status = hand_over(migration, command, any, targets, count);
    migration->passing++;
    if (!command->epilogue)
        ucl_migration_unlock(migration);
    return status;
}

/* The operands are read with no lock held, since they may lie in shared memory themselves. */
static size_t find_targets(struct ucl_memory *memory, const struct ucl_touches *touches,
                           struct target *targets) {
    size_t count = 0;
    for (size_t i = 0; i < touches->arg_count + touches->pointer_count; i++) {
        struct ucl_found found = {0};
        if (i >= touches->arg_count)
            ucl_pool_find(&memory->pool, touches->pointers[i - touches->arg_count], &found);
        else if (touches->args[i].form == USMCL_ARG_POINTER)
            ucl_pool_find(&memory->pool, touches->args[i].value.pointer, &found);
        if (found.kind == USMCL_KIND_SHARED && found.size)
            targets[count++] = (struct target){ucl_extent_of(memory, &found), found.block,
                                               found.slot->span->slot_size < UCL_PAGE};
    }
    return count;
}

static int32_t pass_named(struct ucl_migration *migration, struct ucl_command *command) {
    struct target few[8], *targets = few;
    size_t most = command->touches.arg_count + command->touches.pointer_count;
    if (most > sizeof few / sizeof *few && !(targets = malloc(most * sizeof *targets)))
        return ucl_fail_memory();
    size_t count = find_targets(migration->memory, &command->touches, targets);
    int32_t status = count ? pass(migration, command, false, targets, count) : 0;
    if (targets != few)
        free(targets);
    return status;
}

static int32_t before(struct ucl_hook *hook, struct ucl_command *command) {
    struct ucl_migration *migration = (struct ucl_migration *)hook;
    if (!migration->blocks)
        return 0;
    if (!command->touches.any || !migration->storable)
        return pass_named(migration, command);
    /* While the host has nothing, a launch takes no lock and looks at no allocation. */
    int32_t status = 0;
    migration->passing++;
    if (migration->halted || migration->count || command->queue->moves_seen != migration->moves) {
        migration->passing--;
        status = pass(migration, command, true, NULL, 0);
    }
    command->hook = hook;
    command->queue->last_any = command->number;
    return status;
}

static int32_t after(struct ucl_hook *hook, struct ucl_command *command, int32_t status) {
    if (command->hook == hook)
        ((struct ucl_migration *)hook)->passing--;
    return status;
}

/* ---- The context, its allocations and its blocks ---- */

int32_t ucl_migration_open(struct ucl_memory *memory) {
    const struct ucl_backend *backend = ucl_backend_of(memory, USMCL_KIND_SHARED);
    struct ucl_migration *migration = &memory->migration;
    bool by_fault = true;
    int32_t status = ucl_switch_read("USMCL_FAULTS", &by_fault);
    if (status && !memory->of_layer)
        return status;
    if (status) /* its program would get a bare code for a query of the device */
        ucl_warn("%s", ucl_cause());
    if (!(backend->features & USMCL_FEATURE_MAPPED))
        return 0;
    if (by_fault && ucl_vm_page_size() != UCL_PAGE) {
        by_fault = false;
        ucl_warn("this system's pages have %zu bytes, not %d, so shared memory cannot be moved by page "
                 "fault; call usmcl_host_access after each command that may use it",
                 ucl_vm_page_size(), UCL_PAGE);
    }
    memory->providers.protects = by_fault;
    migration->hook = (struct ucl_hook){.before = before, .after = after};
    migration->memory = memory;
    migration->storable = backend->features & USMCL_FEATURE_STORABLE;
    migration->protection = by_fault ? UCL_PROTECTED : UCL_UNPROTECTED;
    /* The buffer provider moves its memory through other addresses than the host's. */
    migration->tried = backend->provider != &ucl_svm_provider;
    ucl_hook_add(memory->queues, &migration->hook);
    return 0;
}

void ucl_migration_close(struct ucl_memory *memory) {
    struct ucl_migration *migration = &memory->migration;
    if (migration->trial.origin)
        migration->trial.backend->provider->release(&migration->trial);
    free(migration->mappings);
    free(migration->usages);
}

int32_t ucl_migration_try(struct ucl_migration *migration) {
    ucl_mutex_lock(&migration->lock);
    int32_t status = migration->tried ? 0 : ucl_trial_run(migration);
    migration->tried = !status;
    ucl_mutex_unlock(&migration->lock);
    return status;
}

int32_t ucl_migration_shape(struct ucl_migration *migration, struct ucl_want *want) {
    /* A split page costs a move for each slot, so slots are not tiny, and only a crowd gets them. Other
     * code's commands would not know that a slot goes to the host with its neighbours. */
    enum { SMALLEST_SLOT = 128, MOST_SPREAD = 1024 };
    int32_t status = migration->tried ? 0 : ucl_migration_try(migration);
    /* The layer's program may give a kernel only a pointer to the end, which must find no neighbour. */
    want->bytes +=
        migration->memory->of_layer && want->bytes < migration->memory->providers.max_allocation;
    size_t bytes = ucl_max(ucl_max(want->bytes, want->alignment), SMALLEST_SLOT);
    if (bytes <= UCL_PAGE / 2 && !migration->memory->guard_size && !migration->memory->moves_whole &&
        !ucl_wants_block(want) && !ucl_has_unseen_users(migration->memory) &&
        ucl_pool_class_bytes(&migration->memory->pool, want->heap, UCL_PAGE) >=
            MOST_SPREAD * (size_t)UCL_PAGE) {
        want->bytes = (size_t)2 << ucl_magnitude(bytes - 1);
    } else {
        want->alignment = ucl_max(want->alignment, UCL_PAGE);
        want->bytes = ucl_round_up(want->bytes, UCL_PAGE);
    }
    return status;
}

int32_t ucl_migration_reset(struct ucl_migration *migration, struct ucl_range range) {
    if (!migration->count || ucl_range_size(range) < UCL_PAGE)
        return 0;
    ucl_mutex_lock(&migration->lock);
    int32_t status =
        ucl_scatter_keeps_open(migration, range) ? 0 : ucl_mappings_evict(migration, range, NULL);
    ucl_mutex_unlock(&migration->lock);
    return status;
}

int32_t ucl_migration_adopt(struct ucl_migration *migration, struct ucl_block *block) {
    migration->blocks++;
    block->forget = ucl_mappings_forget;
    if (migration->protection != UCL_UNPROTECTED)
        ucl_faults_arm();
    return ucl_migration_protect(
        migration, (struct ucl_range){block->start, block->start + block->size}, UCL_NO_ACCESS);
}
