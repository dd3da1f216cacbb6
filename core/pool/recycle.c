/* How freed memory gets back to the pool, and empty blocks to the driver. */
#include "pool/recycle.h"
#include "os/process.h"
#include <stdlib.h>

/* ---- Spans and runs ---- */

static void condemn(struct ucl_pool *pool, struct ucl_block *block) {
    ucl_pages_close(block);
    ucl_index_remove(&pool->index, block);
    pool->version++;
    /* Launches declare even empty blocks. One that takes a later time sees the new version. */
    block->condemned = true;
    block->time = ucl_clock;
    ucl_list_append(&pool->condemned, &block->link);
    pool->condemned_bytes += block->region.size;
}

static void give_span(struct ucl_pool *pool, struct ucl_span *span) {
    struct ucl_block *block = span->block;
    ucl_pages_give(span);
    if (!ucl_block_is_empty(block))
        return;
    if (block->dedicated || block->region.size > pool->idle_limit)
        condemn(pool, block);
    else
        ucl_pool_enter_idle(pool, block);
}

/* A class keeps its last open run when that becomes empty. Otherwise a lone allocation that comes and
 * goes would make a run each time. */
static bool outlasts_a_free(const struct ucl_pool *pool, const struct ucl_span *span) {
    return span->run.used > 1 || (span->run.class->open.first == &span->link && !span->link.next &&
                                  span->block->region.size <= pool->idle_limit);
}

static void vacate(struct ucl_slot *slot) {
    struct ucl_span *span = slot->span;
    if (!(slot->next = span->run.vacant))
        ucl_list_prepend(&span->run.class->open, &span->link);
    span->run.vacant = slot;
    span->run.used--;
}

static void give_run(struct ucl_pool *pool, struct ucl_span *span) {
    ucl_list_remove(&span->run.class->open, &span->link);
    span->run.class->bytes -= span->size;
    give_span(pool, span);
}

static void recycle(struct ucl_pool *pool, struct ucl_slot *slot) {
    struct ucl_span *span = slot->span;
    if (slot == &span->only) {
        give_span(pool, span);
        return;
    }
    bool outlasts = outlasts_a_free(pool, span);
    vacate(slot);
    if (!outlasts)
        give_run(pool, span);
}

/* A run is kept empty only as its class's one open run, and later runs are put in front of it. So
 * only the last of the open runs can be empty. */
static void give_empty_runs(struct ucl_pool *pool, const struct ucl_heap *heap) {
    for (size_t arena = 0; heap->shared_bytes && arena < UCL_ARENAS; arena++)
        for (size_t class = 0; class < UCL_CLASSES; class ++) {
            struct ucl_span *span =
                UCL_MEMBER(ucl_span, pool->arenas[arena].runs[heap->number][class].open.last);
            if (span && !span->run.used)
                give_run(pool, span);
        }
}

/* ---- Freeing ---- */

static void count_as_pending(struct ucl_pool *pool, struct ucl_arena *arena,
                             const struct ucl_slot *slot) {
    arena->pending_bytes += slot->span->slot_size;
    if (!pool->untidy)
        pool->untidy = true;
}

static void wait_for(struct ucl_arena *arena, struct ucl_slot *slot, uint64_t time) {
    atomic_store_explicit(&slot->value, time, memory_order_relaxed);
    slot->next = NULL;
    *arena->pending_end = slot;
    arena->pending_end = &slot->next;
    arena->pending_by_magnitude[ucl_magnitude(slot->span->slot_size)] += slot->span->slot_size;
    arena->pending_count++;
}

static enum ucl_freed free_in(struct ucl_pool *pool, struct ucl_arena *arena, void *pointer,
                              struct ucl_found *found) {
    uint64_t value = ucl_pool_find_locked(pool, pointer, found);
    if (found->state != UCL_LIVE || found->base != pointer)
        return UCL_REFUSED;
    struct ucl_slot *slot = found->slot;
    if (!atomic_compare_exchange_strong(&slot->value, &value, 0)) {
        found->state = UCL_FREE;
        return UCL_REFUSED;
    }
    arena->live_bytes -= found->size;
    arena->live_count--;
    if (slot->side) {
        slot->side->freed = true;
        count_as_pending(pool, arena, slot);
        return UCL_PENDING;
    }
    /* A command takes its time and then looks at the slot, so one that saw it live is counted. */
    uint64_t time = ucl_queues_stamp(pool->queues);
    struct ucl_span *span = slot->span;
    if (!time && slot != &span->only && arena == &pool->arenas[span->run.arena] &&
        outlasts_a_free(pool, span)) {
        vacate(slot);
        return UCL_REUSABLE;
    }
    count_as_pending(pool, arena, slot);
    wait_for(arena, slot, time);
    return UCL_PENDING;
}

__attribute__((flatten)) enum ucl_freed ucl_pool_free(struct ucl_pool *pool, void *pointer,
                                                      struct ucl_found *found) {
    struct ucl_arena *arena = ucl_pool_lock_one(pool);
    enum ucl_freed freed = free_in(pool, arena, pointer, found);
    ucl_pool_unlock_one(arena);
    return freed;
}

/* ---- Side records ---- */

int32_t ucl_pool_hold(struct ucl_pool *pool, const void *pointer, bool make, struct ucl_side **side) {
    struct ucl_found found;
    ucl_pool_lock_all(pool);
    bool live = ucl_pool_find_locked(pool, pointer, &found);
    *side = live ? found.slot->side : NULL;
    if (live && !*side && make && (*side = found.slot->side = malloc(sizeof **side)))
        **side = (struct ucl_side){
            .slot = found.slot, .base = {found.base, &found.block->region}, .size = found.size};
    if (*side)
        (*side)->holds++;
    ucl_pool_unlock_all(pool);
    return live && make && !*side ? ucl_fail_memory() : 0;
}

void ucl_pool_let_go(struct ucl_pool *pool, struct ucl_side *side) {
    ucl_pool_lock_all(pool);
    if (--side->holds == 0) {
        side->slot->side = NULL;
        if (side->freed)
            wait_for(pool->arenas, side->slot, ucl_queues_stamp(pool->queues));
        free(side);
    }
    ucl_pool_unlock_all(pool);
}

/* ---- Tidying ---- */

static usmcl_pool_info figures(const struct ucl_pool *pool) {
    usmcl_pool_info info = {.pending_bytes = pool->condemned_bytes,
                            .idle_bytes = pool->idle_bytes,
                            .reserved_bytes = pool->reserved_bytes,
                            .idle_limit = pool->idle_limit};
    for (const struct ucl_arena *arena = pool->arenas; arena < pool->arenas + UCL_ARENAS; arena++) {
        info.live_bytes += arena->live_bytes;
        info.live_allocations += arena->live_count;
        info.pending_bytes += arena->pending_bytes;
    }
    return info;
}

void ucl_pool_tidy(struct ucl_pool *pool, enum ucl_tidiness tidiness, usmcl_pool_info *info) {
    uint64_t horizon = ucl_queues_horizon(pool->queues).everyones;
    ucl_pool_lock_all(pool);
    uint64_t was_idle = pool->idle_bytes + pool->condemned_bytes;
    for (struct ucl_arena *arena = pool->arenas; arena < pool->arenas + UCL_ARENAS; arena++)
        for (struct ucl_slot *slot; (slot = ucl_arena_take_pending(arena, horizon));)
            recycle(pool, slot);
    /* While the program is letting go of whole blocks, empty runs must not hold on to others. */
    usmcl_pool_info now = figures(pool);
    if (tidiness >= UCL_EMPTY_RUNS || (pool->idle_bytes + pool->condemned_bytes > was_idle &&
                                       now.reserved_bytes - now.live_bytes > now.idle_limit))
        for (size_t i = 0; i < UCL_HEAPS; i++)
            give_empty_runs(pool, &pool->heaps[i]);
    while (pool->idle_bytes > (tidiness == UCL_TRIM ? 0 : pool->idle_limit)) {
        struct ucl_block *oldest = UCL_MEMBER(ucl_block, pool->idle.first);
        ucl_pool_leave_idle(pool, oldest);
        condemn(pool, oldest);
    }
    now = figures(pool);
    if (pool->untidy != (now.pending_bytes != 0))
        pool->untidy = now.pending_bytes != 0;
    ucl_pool_unlock_all(pool);
    if (info)
        *info = now;
}

struct ucl_backlog ucl_pool_backlog(struct ucl_pool *pool, unsigned magnitude) {
    struct ucl_backlog backlog = {.first_free = UCL_NO_TIME, .first_block = UCL_NO_TIME};
    ucl_pool_lock_all(pool);
    for (const struct ucl_arena *arena = pool->arenas; arena < pool->arenas + UCL_ARENAS; arena++) {
        backlog.bytes += arena->pending_bytes;
        if (!arena->pending)
            continue;
        backlog.count += arena->pending_count;
        backlog.first_free = ucl_min(backlog.first_free, arena->pending->value);
        for (unsigned i = 0; i <= magnitude && i < UCL_MAGNITUDES; i++)
            backlog.small_bytes += arena->pending_by_magnitude[i];
    }
    /* A block with pages is condemned only when it was not needed, and holds no loop back. */
    for (const struct ucl_link *link = pool->condemned.first; link; link = link->next) {
        const struct ucl_block *block = UCL_MEMBER(ucl_block, link);
        if (block->districts || ucl_magnitude(block->size) > magnitude)
            continue;
        backlog.small_bytes += block->size;
        backlog.first_block = ucl_min(backlog.first_block, block->time);
    }
    ucl_pool_unlock_all(pool);
    return backlog;
}

static struct ucl_block *take_condemned(struct ucl_pool *pool, size_t largest) {
    uint64_t horizon = ucl_queues_horizon(pool->queues).ours;
    ucl_pool_lock_all(pool);
    struct ucl_block *block = UCL_MEMBER(ucl_block, pool->condemned.first);
    while (block && block->size > largest)
        block = UCL_MEMBER(ucl_block, block->link.next);
    if (block && block->time < horizon) {
        ucl_list_remove(&pool->condemned, &block->link);
        pool->condemned_bytes -= block->region.size;
        pool->reserved_bytes -= block->region.size;
        pool->reserved_by_kind[block->region.backend->kind] -= block->region.size;
    } else {
        block = NULL;
    }
    ucl_pool_unlock_all(pool);
    return block;
}

void ucl_pool_give_back(struct ucl_pool *pool, size_t largest) {
    for (struct ucl_block *block;
         pool->untidy && !ucl_exiting && (block = take_condemned(pool, largest));)
        ucl_block_release(block);
}

void ucl_pool_limit(struct ucl_pool *pool, uint64_t idle_limit) {
    ucl_pool_lock_all(pool);
    pool->idle_limit = idle_limit;
    ucl_pool_unlock_all(pool);
}

void ucl_pool_close(struct ucl_pool *pool) {
    ucl_pool_give_back(pool, SIZE_MAX);
    for (size_t i = 0; i < pool->index.count; i++) {
        ucl_pages_close(pool->index.entries[i].block);
        ucl_block_release(pool->index.entries[i].block);
    }
    free(pool->index.entries);
}
