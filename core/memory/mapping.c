/* Host mappings. Moves go on the service queue, where none waits behind a user's work. */
#include "memory/mapping.h"
#include "os/signals.h"
#include <stdlib.h>
#include <string.h>

/* Under USMCL_CHECK an allocation has its pages to itself, and its guard bytes stay on the device. */
struct ucl_range ucl_extent_of(const struct ucl_memory *memory, const struct ucl_found *found) {
    size_t size = memory->guard_size ? found->size : found->slot->span->slot_size;
    return (struct ucl_range){found->base, found->base + size};
}

size_t ucl_mapping_position(const struct ucl_migration *migration, const char *address) {
    size_t low = 0, high = migration->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (migration->mappings[middle].range.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct ucl_range ucl_mappings_around(const struct ucl_migration *migration, struct ucl_range range) {
    const struct ucl_mapping *first =
        ucl_mapping_in(migration, ucl_mapping_position(migration, range.start), range);
    const struct ucl_mapping *last =
        ucl_mapping_in(migration, ucl_mapping_position(migration, range.end - 1), range);
    return (struct ucl_range){first && first->range.start < range.start ? first->range.start
                                                                        : range.start,
                              last && last->range.end > range.end ? last->range.end : range.end};
}

bool ucl_page_is_split(const struct ucl_migration *migration, struct ucl_range slot) {
    const struct ucl_range page = ucl_pages_around(slot);
    size_t at = ucl_mapping_position(migration, page.start), size = ucl_range_size(slot), bytes = 0;
    for (const struct ucl_mapping *mapping; (mapping = ucl_mapping_in(migration, at, page)); at++)
        bytes += ucl_range_size(mapping->range) == size ? size : 0;
    return bytes == UCL_PAGE;
}

static atomic_size_t stretches;

size_t ucl_open_stretches(void) {
    return stretches;
}

int ucl_open_neighbours(const struct ucl_migration *migration, size_t position) {
    const struct ucl_mapping *mapping = &migration->mappings[position];
    return (position && mapping[-1].open && mapping[-1].range.end == mapping->range.start) +
           (position + 1 < migration->count && mapping[1].open &&
            mapping[1].range.start == mapping->range.end);
}

static void set_open(struct ucl_migration *migration, size_t at, bool open) {
    if (migration->mappings[at].open != open && migration->protection != UCL_UNPROTECTED)
        stretches += (size_t)((open ? 1 : -1) * (1 - ucl_open_neighbours(migration, at)));
    migration->mappings[at].open = open;
}

static int32_t insert(struct ucl_migration *migration, size_t at, struct ucl_mapping mapping) {
    if (migration->count == migration->capacity) {
        size_t capacity = ucl_max(64, 2 * migration->capacity);
        struct ucl_mapping *mappings = realloc(migration->mappings, capacity * sizeof mapping);
        if (!mappings)
            return ucl_fail_memory();
        migration->mappings = mappings;
        migration->capacity = capacity;
    }
    memmove(&migration->mappings[at + 1], &migration->mappings[at],
            (migration->count - at) * sizeof mapping);
    migration->mappings[at] = mapping;
    migration->count++;
    return 0;
}

static void erase(struct ucl_migration *migration, size_t from, size_t to) {
    if (from == to)
        return;
    memmove(&migration->mappings[from], &migration->mappings[to],
            (migration->count - to) * sizeof *migration->mappings);
    migration->count -= to - from;
}

int32_t ucl_mappings_plan(struct ucl_migration *migration, struct ucl_block *block,
                          struct ucl_range range, size_t step) {
    for (size_t at = ucl_mapping_position(migration, range.start); range.start < range.end; at++) {
        const struct ucl_mapping *next = ucl_mapping_in(migration, at, range);
        if (!next || next->range.start > range.start) {
            size_t gap = ucl_offset(next ? next->range.start : range.end, range.start);
            UCL_TRY(insert(
                migration, at,
                (struct ucl_mapping){{range.start, range.start + ucl_min(gap, step)}, .block = block}));
        }
        range.start = migration->mappings[at].range.end;
    }
    return 0;
}

/* ---- Moves ---- */

int32_t ucl_migration_protect(const struct ucl_migration *migration, struct ucl_range range,
                              enum ucl_access access) {
    range = ucl_pages_around(range);
    if (migration->protection == UCL_UNPROTECTED ||
        ucl_vm_protect(range.start, ucl_range_size(range), access))
        return 0;
    return ucl_fail(USMCL_ERROR_OUT_OF_MEMORY, "the system refuses to change the protection of shared "
                                               "memory; the process may have too many mappings");
}

static struct ucl_place place_of(const struct ucl_mapping *mapping) {
    return (struct ucl_place){mapping->range.start, &mapping->block->region};
}

/* Sets *unmap once an unmap is queued: that must not be repeated, even if the wait for it fails. Only its
 * event tells whether the bytes have arrived. The caller releases it. */
static int32_t move_now(const struct ucl_migration *migration, struct ucl_place place, size_t size,
                        bool to_host, cl_event *unmap) {
    struct ucl_queue *service = migration->memory->queues->service;
    const struct ucl_provider *provider = place.region->backend->provider;
    int64_t start = service->all->profile && place.region != &migration->trial ? ucl_now() : 0;
    UCL_TRY(provider->move(service->raw, place, size, to_host,
                           !to_host && provider == &ucl_svm_provider ? unmap : NULL));
    if (*unmap && ucl_cl.clWaitForEvents(1, unmap))
        UCL_TRY(UCL_DRIVER(clWaitForEvents, 1, unmap));
    if (start)
        ucl_profile_call(service, ucl_label_move(size, to_host), start);
    return 0;
}

int32_t ucl_move_now(const struct ucl_migration *migration, struct ucl_place place, size_t size,
                     bool to_host) {
    cl_event unmap = NULL;
    int32_t status = move_now(migration, place, size, to_host, &unmap);
    if (unmap)
        ucl_cl.clReleaseEvent(unmap);
    return status;
}

int32_t ucl_mappings_read_ahead(struct ucl_migration *migration, struct ucl_block *block,
                                struct ucl_range range) {
    cl_command_queue queue = migration->memory->queues->service->raw;
    UCL_TRY(ucl_mappings_plan(migration, block, range, SIZE_MAX));
    UCL_TRY(block->region.backend->provider->move(queue,
                                                  (struct ucl_place){range.start, &block->region},
                                                  ucl_range_size(range), true, &migration->read_ahead));
    migration->read_ahead_at = range.start;
    return UCL_DRIVER(clFlush, queue);
}

/* A mapping whose move failed stays absent, and the next fetch tries again. */
static void end_read_ahead(struct ucl_migration *migration) {
    if (!migration->read_ahead)
        return;
    cl_int state = CL_QUEUED;
    if (ucl_cl.clWaitForEvents(1, &migration->read_ahead) == CL_SUCCESS)
        state = CL_COMPLETE;
    else if (ucl_cl.clFinish(migration->memory->queues->service->raw) == CL_SUCCESS)
        ucl_cl.clGetEventInfo(migration->read_ahead, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                              &state, NULL);
    struct ucl_mapping *mapping =
        &migration->mappings[ucl_mapping_position(migration, migration->read_ahead_at)];
    struct ucl_queues *queues = migration->memory->queues;
    const struct ucl_label label = ucl_label_move(ucl_range_size(mapping->range), true);
    mapping->present = state == CL_COMPLETE;
    usmcl_profile_row *row =
        queues->profile && mapping->present ? ucl_profile_count(queues, label) : NULL;
    if (row)
        ucl_profile_piece(queues->service, row, label.bytes, migration->read_ahead);
    ucl_cl.clReleaseEvent(migration->read_ahead);
    migration->read_ahead = NULL;
}

int32_t ucl_mapping_queue(struct ucl_migration *migration, struct ucl_mapping *mapping, bool to_host,
                          struct ucl_command *command) {
    struct ucl_queue *queue = command->queue;
    cl_event event = NULL;
    end_read_ahead(migration);
    if (mapping->present == to_host)
        return 0;
    if (migration->queued.queue)
        UCL_TRY(ucl_queue_follow(queue, migration->queued));
    UCL_TRY(ucl_pending_reserve(queue, 1 + UCL_MAX_PIECES));
    UCL_TRY(mapping->block->region.backend->provider->move(
        queue->raw, place_of(mapping), ucl_range_size(mapping->range), to_host, &event));
    ucl_command_add_move(command, event, ucl_label_move(ucl_range_size(mapping->range), to_host),
                         false);
    mapping->present = mapping->queued = to_host;
    migration->queued = (struct ucl_work){queue, command->number};
    migration->moves++;
    return 0;
}

int32_t ucl_mappings_fetch(struct ucl_migration *migration, struct ucl_range range) {
    size_t at = ucl_mapping_position(migration, range.start);
    end_read_ahead(migration);
    for (struct ucl_mapping *mapping; (mapping = ucl_mapping_in(migration, at, range)); at++) {
        if (mapping->present)
            continue;
        if (migration->protection == UCL_OPEN_FOR_MOVES)
            UCL_TRY(ucl_migration_protect(migration, mapping->range, UCL_READ_WRITE));
        int32_t status =
            ucl_move_now(migration, place_of(mapping), ucl_range_size(mapping->range), true);
        if (status && migration->protection == UCL_OPEN_FOR_MOVES && !mapping->open)
            (void)ucl_migration_protect(migration, mapping->range, UCL_NO_ACCESS);
        UCL_TRY(status);
        mapping->present = true;
    }
    return 0;
}

int32_t ucl_mappings_open(struct ucl_migration *migration, struct ucl_range range) {
    size_t at = ucl_mapping_position(migration, range.start);
    UCL_TRY(ucl_migration_protect(migration, ucl_mappings_around(migration, range), UCL_READ_WRITE));
    for (struct ucl_mapping *mapping; (mapping = ucl_mapping_in(migration, at, range)); at++) {
        set_open(migration, at, true);
        mapping->queued = false;
    }
    return 0;
}

/* A driver may need an open page for the moves of its slots. Other queued moves were begun behind their
 * protection, and an unmap that needs no page can be queued behind them. */
bool ucl_mappings_are_busy(const struct ucl_migration *migration, struct ucl_range range) {
    if (!migration->queued.queue || ucl_work_ended(migration->memory->queues, migration->queued))
        return false;
    size_t at = ucl_mapping_position(migration, range.start);
    for (const struct ucl_mapping *mapping; (mapping = ucl_mapping_in(migration, at, range)); at++)
        if (mapping->queued &&
            (mapping->open || ucl_unmaps_read_pages(migration) || ucl_moves_read_early(migration)))
            return true;
    return false;
}

static int32_t send_now(struct ucl_migration *migration, struct ucl_mapping *mapping,
                        struct ucl_command *command) {
    size_t size = ucl_range_size(mapping->range);
    cl_event unmap = NULL;
    int32_t status = move_now(migration, place_of(mapping), size, false, &unmap);
    if (!unmap)
        return status;
    mapping->present = false;
    migration->moves += status != 0;
    /* As with a queued move, the wait for the command reports a failure. */
    if (command && status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST &&
        !(status = ucl_command_reserve_aside(command)))
        ucl_command_add_move(command, unmap, ucl_label_move(size, false), true);
    else
        ucl_cl.clReleaseEvent(unmap);
    return status;
}

static int32_t send(struct ucl_migration *migration, struct ucl_mapping *mapping,
                    struct ucl_command *command) {
    const struct ucl_place place = place_of(mapping);
    size_t size = ucl_range_size(mapping->range);
    cl_event event = NULL;
    if (!command || ucl_unmaps_read_pages(migration))
        return send_now(migration, mapping, command);
    if (mapping->queued && !ucl_work_ended(command->queue->all, migration->queued))
        return ucl_mapping_queue(migration, mapping, false, command);
    UCL_TRY(ucl_command_reserve_aside(command));
    UCL_TRY(place.region->backend->provider->move(command->queue->all->service->raw, place, size, false,
                                                  &event));
    ucl_command_add_move(command, event, ucl_label_move(size, false), true);
    migration->moves++;
    return 0;
}

/* The pages close first, so a write by another thread either moves with them or faults. */
static int32_t evict(struct ucl_migration *migration, size_t at, struct ucl_command *command) {
    struct ucl_mapping *mapping = &migration->mappings[at];
    bool readable = ucl_unmaps_read_pages(migration) && mapping->present;
    if (mapping->open || readable)
        UCL_TRY(
            ucl_migration_protect(migration, mapping->range, readable ? UCL_READ_ONLY : UCL_NO_ACCESS));
    const struct ucl_range pages = ucl_pages_around(mapping->range);
    for (struct ucl_mapping *sharer; (sharer = ucl_mapping_in(migration, at, pages)); at++) {
        set_open(migration, at, false);
        sharer->pinned = false;
    }
    int32_t status = mapping->present ? send(migration, mapping, command) : 0;
    mapping->present &= status != 0;
    int32_t closed = readable ? ucl_migration_protect(migration, mapping->range, UCL_NO_ACCESS) : 0;
    return status ? status : closed;
}

/* A condemned block may go before the command ends, and is unmapped then. But one that was condemned after
 * the command began waits for it, and a launch may have declared it. */
static bool may_go_first(struct ucl_pool *pool, const struct ucl_block *block,
                         const struct ucl_command *command) {
    if (!block->condemned)
        return false;
    struct ucl_arena *arena = ucl_pool_lock_one(pool);
    const bool earlier = !command || block->time < command->time;
    ucl_pool_unlock_one(arena);
    return earlier;
}

int32_t ucl_mappings_evict(struct ucl_migration *migration, struct ucl_range range,
                           struct ucl_command *command) {
    size_t at = ucl_mapping_position(migration, range.start), kept = at;
    int32_t status = 0;
    if (!ucl_mapping_in(migration, at, range))
        return 0;
    end_read_ahead(migration);
    if (migration->protection != UCL_UNPROTECTED)
        ucl_faults_arm();
    for (struct ucl_mapping *mapping; (mapping = ucl_mapping_in(migration, at, range)); at++) {
        if (may_go_first(&migration->memory->pool, mapping->block, command))
            migration->mappings[kept++] = *mapping;
        else if ((status = evict(migration, at, command)))
            break;
    }
    erase(migration, kept, at);
    return status;
}

void ucl_mappings_forget(struct ucl_block *block) {
    struct ucl_migration *migration = &block->owner.memory->migration;
    const struct ucl_range range = {block->start, block->start + block->size};
    ucl_mutex_lock(&migration->lock);
    end_read_ahead(migration);
    /* The driver may use the pages for something else. */
    (void)ucl_migration_protect(migration, range, UCL_READ_WRITE);
    size_t first = ucl_mapping_position(migration, range.start), at = first;
    for (struct ucl_mapping *mapping; (mapping = ucl_mapping_in(migration, at, range)); at++) {
        set_open(migration, at, false);
        if (mapping->present && !block->region.alias)
            (void)ucl_move_now(migration, place_of(mapping), ucl_range_size(mapping->range), false);
    }
    erase(migration, first, at);
    migration->blocks--;
    ucl_mutex_unlock(&migration->lock);
}
