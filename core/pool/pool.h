/* The pool's books: which bytes of which blocks are live, pending or free. Nothing here waits.
 *
 * Threads spread over arenas. An arena's lock guards its runs of small allocations and its pending
 * frees. Blocks and spans change only under all the locks, so any one of them allows a look-up. */
#ifndef UCL_POOL_POOL_H
#define UCL_POOL_POOL_H

#include "pool/pages.h"
#include "queue/pending.h"

enum { UCL_ARENAS = 4, UCL_HINT_SETS = 8, UCL_HEAPS = (UCL_KINDS - 1) * UCL_HINT_SETS };
enum { UCL_CLASSES = 51, UCL_MAGNITUDES = 64, UCL_CACHE_LINE = 128 };
#define UCL_LARGEST_SMALL (32 * UCL_KIB)
#define UCL_LARGEST_PAGED (32 * UCL_MIB)

struct ucl_arena {
    _Alignas(UCL_CACHE_LINE) struct ucl_spinlock lock;
    /* Only the sums of these over the arenas have meaning. */
    uint64_t live_bytes, live_count, pending_bytes, pending_count;
    uint64_t pending_by_magnitude[UCL_MAGNITUDES]; /* bytes, by the logarithm of a slot's size */
    struct ucl_slot *pending, **pending_end;       /* in the order of their times */
    struct ucl_runs runs[UCL_HEAPS][UCL_CLASSES];
};

struct ucl_pool {
    struct ucl_arena arenas[UCL_ARENAS];
    struct ucl_queues *queues;
    struct ucl_index index;
    _Atomic uint64_t version; /* of the set of blocks */
    atomic_bool untidy;       /* frees are pending, or blocks are condemned */
    uint64_t idle_limit, idle_bytes, condemned_bytes, reserved_bytes;
    uint64_t reserved_by_kind[UCL_KINDS];
    struct ucl_list idle;      /* empty, the longest unused first */
    struct ucl_list condemned; /* out of the index, and on their way to the driver */
    struct ucl_heap heaps[UCL_HEAPS];
};

/* An allocation to be made. */
struct ucl_want {
    bool alone;   /* it must not share a block */
    bool unpaced; /* as in struct ucl_manner */
    struct ucl_heap *heap;
    size_t size, alignment;
    size_t bytes;   /* what it takes up: not 0, and a multiple of the alignment unless it has a block */
    uint32_t flags; /* as asked for */
};

static inline bool ucl_wants_block(const struct ucl_want *want) {
    return want->bytes > UCL_LARGEST_PAGED || want->flags & USMCL_ALLOC_DEDICATED || want->alone;
}

/* What a look-up saw. The block and the slot last as long as the allocation, or a command that was
 * begun before the look-up. */
struct ucl_found {
    enum { UCL_OUTSIDE, UCL_FREE, UCL_LIVE } state;
    char *base;
    size_t size;
    uint32_t kind, flags;
    struct ucl_block *block;
    struct ucl_slot *slot;
};

/* The pool starts as zeros. */
void ucl_pool_open(struct ucl_pool *pool, struct ucl_queues *queues, uint64_t idle_limit);

/* Gives NULL unless the calling thread's arena has a slot at hand. */
void *ucl_pool_take_quickly(struct ucl_pool *pool, const struct ucl_want *want);
/* Leaves *pointer NULL if no block has room. It takes over `fresh`, a block with room, if given one. */
int32_t ucl_pool_take(struct ucl_pool *pool, const struct ucl_want *want, struct ucl_block *fresh,
                      void **pointer);
/* The bytes of whole pages that it needs in a block which it shares. */
size_t ucl_pool_pages_for(const struct ucl_want *want);

/* The bytes in the runs that the calling thread has for small allocations of a size. */
size_t ucl_pool_class_bytes(struct ucl_pool *pool, const struct ucl_heap *heap, size_t size);

/* A pointer in the slack behind an allocation finds that allocation. */
void ucl_pool_find(struct ucl_pool *pool, const void *pointer, struct ucl_found *found);
/* The same under a lock. It gives the slot's value if that is live. */
uint64_t ucl_pool_find_locked(struct ucl_pool *pool, const void *pointer, struct ucl_found *found);
/* Shows a block's live allocations in the order of their addresses, under all the locks. */
void ucl_pool_walk(struct ucl_block *block, void (*visit)(const struct ucl_found *, void *),
                   void *data);

void ucl_pool_enter_idle(struct ucl_pool *pool, struct ucl_block *block);
void ucl_pool_leave_idle(struct ucl_pool *pool, struct ucl_block *block);

static inline unsigned ucl_magnitude(size_t size) {
    return 63 - (unsigned)__builtin_clzll(size);
}

/* Gives the arena's oldest pending free, taken off its list, if it waits for a time before `horizon`. */
static inline struct ucl_slot *ucl_arena_take_pending(struct ucl_arena *arena, uint64_t horizon) {
    struct ucl_slot *slot = arena->pending;
    if (!slot || slot->value >= horizon)
        return NULL;
    if (!(arena->pending = slot->next))
        arena->pending_end = &arena->pending;
    size_t size = slot->span->slot_size;
    arena->pending_bytes -= size;
    arena->pending_by_magnitude[ucl_magnitude(size)] -= size;
    arena->pending_count--;
    return slot;
}

/* One lock lets the caller read `index` and the heaps; all of them, also change the pool. */
void ucl_pool_lock_all(struct ucl_pool *pool);
void ucl_pool_unlock_all(struct ucl_pool *pool);

extern _Thread_local unsigned ucl_own_arena;
/* Until this is set, that is 0 in every thread, which spares a shared library the call that finds it. */
extern atomic_bool ucl_threads_spread;

/* A thread that finds its arena busy moves to the next, so busy threads end up apart. */
static inline struct ucl_arena *ucl_pool_lock_one(struct ucl_pool *pool) {
    struct ucl_arena *arena = ucl_threads_spread ? &pool->arenas[ucl_own_arena] : pool->arenas;
    if (!ucl_spin_try(&arena->lock)) {
        if (!ucl_threads_spread)
            ucl_threads_spread = true;
        ucl_own_arena = (ucl_own_arena + 1) % UCL_ARENAS;
        arena = &pool->arenas[ucl_own_arena];
        ucl_spin_lock(&arena->lock);
    }
    return arena;
}

static inline void ucl_pool_unlock_one(struct ucl_arena *arena) {
    ucl_spin_unlock(&arena->lock);
}

#endif
