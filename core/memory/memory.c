/* Opening and closing a context's memory, and the pool's controls. */
#include "memory/memory.h"
#include "memory/borrow.h"
#include "memory/declare.h"
#include "memory/lent.h"
#include "memory/migration.h"
#include "memory/relay.h"
#include "memory/staging.h"
#include "memory/transfer.h"
#include "os/vm.h"
#include "platform/quirks.h"
#include "provider/choice.h"
#include "queue/queue.h"
#include <string.h>

int32_t ucl_memory_open(struct ucl_queues *queues, ucl_relief *relieve, size_t guard_size,
                        uint32_t flags, struct ucl_memory **memory) {
    struct ucl_memory *fresh = *memory = ucl_aligned_alloc(_Alignof(struct ucl_memory), sizeof *fresh);
    if (!fresh)
        return ucl_fail_memory();
    memset(fresh, 0, sizeof *fresh);
    fresh->queues = queues;
    fresh->relieve = relieve;
    fresh->guard_size = guard_size;
    ucl_pool_open(&fresh->pool, queues,
                  ucl_max(256 * UCL_MIB, queues->device->info.global_memory / 16));
    UCL_TRY(ucl_providers_open(&fresh->providers, queues->device, queues->raw, flags));
    for (uint32_t i = 0; i < UCL_HEAPS; i++) {
        struct ucl_heap *heap = &fresh->pool.heaps[i];
        heap->number = i;
        heap->backend = ucl_backend_of(fresh, USMCL_KIND_HOST + i / UCL_HINT_SETS);
        heap->flags = i % UCL_HINT_SETS * USMCL_ALLOC_WRITE_COMBINED;
    }
    ucl_lists_open(fresh);
    fresh->moves_whole = queues->device->quirks & UCL_QUIRK_MOVES_WHOLE_ALLOCATIONS &&
                         ucl_backend_of(fresh, USMCL_KIND_SHARED)->provider != &ucl_buffer_provider;
    fresh->of_layer = flags & UCL_CONTEXT_OF_LAYER;
    UCL_TRY(ucl_migration_open(fresh));
    /* Its hook runs first, so that a command which it refuses has moved nothing. */
    ucl_lent_open(fresh);
    return 0;
}

void ucl_memory_close(struct ucl_memory *memory) {
    if (!memory)
        return;
    ucl_bounces_close(memory);
    ucl_relays_close(memory);
    ucl_wraps_tidy(memory);
    ucl_lent_close(memory);
    ucl_lists_close(memory);
    ucl_stage_trim(memory);
    ucl_pool_close(&memory->pool);
    ucl_migration_close(memory);
    ucl_providers_close(&memory->providers);
    ucl_aligned_free(memory);
}

/* Some drivers wait for the device in their free, so blocks go back only while it is idle. */
static void tidy(struct ucl_memory *memory, enum ucl_tidiness tidiness) {
    ucl_pool_tidy(&memory->pool, tidiness, NULL);
    if (ucl_queues_idle(memory->queues))
        ucl_pool_give_back(&memory->pool, SIZE_MAX);
}

void ucl_memory_tidy(struct ucl_memory *memory) {
    if (ucl_queues_idle(memory->queues))
        ucl_wraps_tidy(memory);
    if (memory->pool.untidy)
        tidy(memory, UCL_RECYCLE);
}

void ucl_memory_wind_down(struct ucl_memory *memory) {
    ucl_pool_set_collector(memory, NULL, NULL);
    ucl_pool_set_limit(memory, 0);
}

bool ucl_memory_in_use(struct ucl_memory *memory) {
    usmcl_pool_info info;
    ucl_pool_tidy(&memory->pool, UCL_RECYCLE, &info);
    return info.live_allocations || memory->wraps;
}

/* A needless fence would be a pending command, and keep a trim from giving its blocks back. */
static bool frees_need_a_fence(struct ucl_memory *memory) {
    const struct ucl_backlog backlog = ucl_pool_backlog(&memory->pool, 0);
    return backlog.count && backlog.first_free >= ucl_queues_horizon(memory->queues).everyones;
}

static void catch_up(struct ucl_memory *memory) {
    if (memory->queues->shared_count && frees_need_a_fence(memory))
        ucl_queues_fence_idle(memory->queues);
    ucl_queues_poll(memory->queues, true);
    ucl_queues_retire(memory->queues);
}

void ucl_pool_describe(struct ucl_memory *memory, usmcl_pool_info *info) {
    catch_up(memory);
    tidy(memory, UCL_EMPTY_RUNS);
    ucl_pool_tidy(&memory->pool, UCL_RECYCLE, info);
}

void ucl_pool_trim(struct ucl_memory *memory) {
    catch_up(memory);
    ucl_stage_trim(memory);
    ucl_pool_tidy(&memory->pool, UCL_TRIM, NULL);
    ucl_pool_give_back(&memory->pool, SIZE_MAX);
}

void ucl_pool_set_limit(struct ucl_memory *memory, uint64_t idle_limit) {
    ucl_pool_limit(&memory->pool, idle_limit);
    tidy(memory, UCL_EMPTY_RUNS);
}

void ucl_pool_set_collector(struct ucl_memory *memory, usmcl_collector collector, void *data) {
    ucl_pool_lock_all(&memory->pool);
    memory->collector = collector;
    memory->collector_data = data;
    ucl_pool_unlock_all(&memory->pool);
}
