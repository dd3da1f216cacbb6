/* The pool's books: which bytes of which blocks are live, pending or free. */
#include "pool/pool.h"
#include <stdlib.h>

enum { FLAGS_SHIFT = 56, FLAGS_MASK = 63 };
#define SIZE_MASK ((UINT64_C(1) << FLAGS_SHIFT) - 1)

void ucl_pool_open(struct ucl_pool *pool, struct ucl_queues *queues, uint64_t idle_limit) {
    pool->queues = queues;
    pool->idle_limit = idle_limit;
    pool->version = 1;
    for (struct ucl_arena *arena = pool->arenas; arena < pool->arenas + UCL_ARENAS; arena++)
        arena->pending_end = &arena->pending;
}

/* ---- Locks ---- */

_Thread_local unsigned ucl_own_arena;
atomic_bool ucl_threads_spread;

void ucl_pool_lock_all(struct ucl_pool *pool) {
    for (size_t i = 0; i < UCL_ARENAS; i++)
        ucl_spin_lock(&pool->arenas[i].lock);
}

void ucl_pool_unlock_all(struct ucl_pool *pool) {
    for (size_t i = UCL_ARENAS; i-- > 0;)
        ucl_spin_unlock(&pool->arenas[i].lock);
}

/* ---- Taking ---- */

/* Classes are 16, 32 and 64 bytes, then multiples of long16, so that any type that fits is aligned. */
enum { TINY_CLASSES = 3, UNIT = 128 };

static unsigned class_of(size_t bytes) {
    if (bytes <= 64)
        return (bytes > 16) + (bytes > 32);
    return TINY_CLASSES + ucl_step_below((bytes - 1) / UNIT);
}

static size_t class_size(unsigned class) {
    return class < TINY_CLASSES ? (size_t)16 << class : UNIT * ucl_step_size(class - TINY_CLASSES + 1);
}

static bool is_small(const struct ucl_want *want) {
    return want->bytes <= UCL_LARGEST_SMALL && want->alignment <= UCL_PAGE && !ucl_wants_block(want);
}

size_t ucl_pool_pages_for(const struct ucl_want *want) {
    size_t bytes = want->bytes;
    if (is_small(want))
        bytes = ucl_max(8 * class_size(class_of(bytes)), 16 * UCL_KIB);
    return ucl_round_up(bytes, UCL_PAGE);
}

static void *make_live(struct ucl_arena *arena, struct ucl_slot *slot, const struct ucl_want *want) {
    slot->side = NULL;
    atomic_store_explicit(&slot->value,
                          UCL_SLOT_LIVE | (uint64_t)want->flags << FLAGS_SHIFT | want->size,
                          memory_order_release);
    arena->live_bytes += want->size;
    arena->live_count++;
    const struct ucl_span *span = slot->span;
    return span->start + (size_t)(slot - span->slots) * span->slot_size;
}

static struct ucl_runs *runs_for(struct ucl_arena *arena, const struct ucl_want *want) {
    return &arena->runs[want->heap->number][class_of(want->bytes)];
}

size_t ucl_pool_class_bytes(struct ucl_pool *pool, const struct ucl_heap *heap, size_t size) {
    struct ucl_arena *arena = ucl_pool_lock_one(pool);
    size_t bytes = arena->runs[heap->number][class_of(size)].bytes;
    ucl_pool_unlock_one(arena);
    return bytes;
}

static void *take_slot(struct ucl_arena *arena, const struct ucl_want *want) {
    struct ucl_runs *runs = runs_for(arena, want);
    struct ucl_span *span = UCL_MEMBER(ucl_span, runs->open.first);
    if (!span)
        return NULL;
    struct ucl_slot *slot = span->run.vacant;
    span->run.used++;
    if (!(span->run.vacant = slot->next))
        ucl_list_remove(&runs->open, &span->link);
    return make_live(arena, slot, want);
}

/* Beside a shared queue every free is pending for a while, and a loop gets its slots back from here. */
static void *take_pending(struct ucl_pool *pool, struct ucl_arena *arena, const struct ucl_want *want) {
    struct ucl_slot *slot = arena->pending;
    if (!slot || slot == &slot->span->only || slot->span->run.class != runs_for(arena, want) ||
        !ucl_arena_take_pending(arena, pool->queues->horizon))
        return NULL;
    return make_live(arena, slot, want);
}

__attribute__((flatten)) void *ucl_pool_take_quickly(struct ucl_pool *pool,
                                                     const struct ucl_want *want) {
    if (!is_small(want))
        return NULL;
    struct ucl_arena *arena = ucl_pool_lock_one(pool);
    void *pointer = take_slot(arena, want);
    if (!pointer)
        pointer = take_pending(pool, arena, want);
    ucl_pool_unlock_one(arena);
    return pointer;
}

void ucl_pool_enter_idle(struct ucl_pool *pool, struct ucl_block *block) {
    ucl_list_append(&pool->idle, &block->link);
    pool->idle_bytes += block->region.size;
}

void ucl_pool_leave_idle(struct ucl_pool *pool, struct ucl_block *block) {
    ucl_list_remove(&pool->idle, &block->link);
    pool->idle_bytes -= block->region.size;
}

static struct ucl_span *find_whole_block(struct ucl_pool *pool, const struct ucl_want *want) {
    if (want->flags & USMCL_ALLOC_DEDICATED)
        return NULL;
    for (struct ucl_link *link = pool->idle.last; link; link = link->previous) {
        const struct ucl_block *block = UCL_MEMBER(ucl_block, link);
        if (block->heap == want->heap && !block->districts &&
            block->size - want->bytes <= want->bytes / 8 && !ucl_gap_to(block->start, want->alignment))
            return block->first;
    }
    return NULL;
}

static int32_t cut(struct ucl_pool *pool, struct ucl_span *span, size_t size, size_t alignment) {
    bool was_idle = ucl_block_is_empty(span->block);
    if (span->block->districts)
        UCL_TRY(ucl_pages_take(span, size, alignment));
    if (was_idle)
        ucl_pool_leave_idle(pool, span->block);
    return 0;
}

/* A class with many bytes gets longer runs, so that a look-up among its allocations meets few spans. */
static int32_t make_run(struct ucl_pool *pool, struct ucl_span *span, const struct ucl_want *want) {
    struct ucl_runs *runs = runs_for(&pool->arenas[ucl_own_arena], want);
    size_t least = ucl_pool_pages_for(want), slot_size = class_size(class_of(want->bytes));
    size_t size = ucl_min(ucl_min(runs->bytes / 64, UCL_MIB), span->size);
    size = ucl_max(size / least, 1) * least;
    size_t count = size / slot_size;
    struct ucl_slot *slots = malloc(count * sizeof *slots);
    int32_t status = slots ? cut(pool, span, size, want->alignment) : ucl_fail_memory();
    if (status) {
        free(slots);
        return status;
    }
    for (size_t i = 0; i < count; i++)
        slots[i] = (struct ucl_slot){.next = i + 1 < count ? &slots[i + 1] : NULL, .span = span};
    span->slots = span->run.vacant = slots;
    span->slot_size = slot_size;
    span->run.used = 0;
    span->run.arena = ucl_own_arena;
    span->run.class = runs;
    runs->bytes += size;
    ucl_list_prepend(&runs->open, &span->link);
    return 0;
}

static int32_t take(struct ucl_pool *pool, const struct ucl_want *want, struct ucl_span *span,
                    void **pointer) {
    struct ucl_arena *arena = &pool->arenas[ucl_own_arena];
    if (is_small(want) && (*pointer = take_slot(arena, want)))
        return 0;
    if (!span)
        span = ucl_wants_block(want)
                   ? find_whole_block(pool, want)
                   : ucl_pages_find(want->heap, ucl_pool_pages_for(want), want->alignment);
    if (!span)
        return 0;
    if (is_small(want)) {
        UCL_TRY(make_run(pool, span, want));
        *pointer = take_slot(arena, want);
        return 0;
    }
    UCL_TRY(cut(pool, span, ucl_pool_pages_for(want), want->alignment));
    span->only.span = span;
    span->slots = &span->only;
    span->slot_size = span->size;
    *pointer = make_live(arena, span->slots, want);
    return 0;
}

static int32_t add_block(struct ucl_pool *pool, struct ucl_block *block, bool paged) {
    UCL_TRY(ucl_index_insert(&pool->index, block));
    int32_t status = ucl_pages_open(block, paged);
    if (status) {
        ucl_index_remove(&pool->index, block);
        return status;
    }
    pool->reserved_bytes += block->region.size;
    pool->reserved_by_kind[block->region.backend->kind] += block->region.size;
    pool->version++;
    ucl_pool_enter_idle(pool, block);
    return 0;
}

int32_t ucl_pool_take(struct ucl_pool *pool, const struct ucl_want *want, struct ucl_block *fresh,
                      void **pointer) {
    *pointer = NULL;
    ucl_pool_lock_all(pool);
    int32_t refused = fresh ? add_block(pool, fresh, !ucl_wants_block(want)) : 0;
    int32_t status = refused ? refused : take(pool, want, fresh ? fresh->first : NULL, pointer);
    ucl_pool_unlock_all(pool);
    if (refused)
        ucl_block_release(fresh);
    return status;
}

/* ---- Finding ---- */

static inline uint64_t describe(const struct ucl_span *span, size_t at, struct ucl_found *found) {
    uint64_t value = span->slots[at].value;
    if (!(value & UCL_SLOT_LIVE))
        return 0;
    *found = (struct ucl_found){UCL_LIVE,
                                span->start + at * span->slot_size,
                                value & SIZE_MASK,
                                span->block->region.backend->kind,
                                value >> FLAGS_SHIFT & FLAGS_MASK,
                                span->block,
                                &span->slots[at]};
    return value;
}

__attribute__((flatten)) uint64_t ucl_pool_find_locked(struct ucl_pool *pool, const void *pointer,
                                                       struct ucl_found *found) {
    struct ucl_block *block = ucl_index_find(&pool->index, pointer);
    *found = (struct ucl_found){.state = block ? UCL_FREE : UCL_OUTSIDE, .block = block};
    if (!block || ucl_offset(pointer, block->start) >= block->size)
        return 0;
    const struct ucl_span *span = ucl_pages_at(block, pointer);
    if (!span)
        return 0;
    size_t at = 0;
    if (span->slots != &span->only)
        at = (uint32_t)ucl_offset(pointer, span->start) / (uint32_t)span->slot_size;
    return (at + 1) * span->slot_size > span->size ? 0 : describe(span, at, found);
}

void ucl_pool_find(struct ucl_pool *pool, const void *pointer, struct ucl_found *found) {
    struct ucl_arena *arena = ucl_pool_lock_one(pool);
    ucl_pool_find_locked(pool, pointer, found);
    ucl_pool_unlock_one(arena);
}

void ucl_pool_walk(struct ucl_block *block, void (*visit)(const struct ucl_found *, void *),
                   void *data) {
    struct ucl_found found;
    for (const struct ucl_span *span = block->first; span; span = span->after)
        for (size_t at = 0; span->slots && at < span->size / span->slot_size; at++)
            if (describe(span, at, &found))
                visit(&found, data);
}
