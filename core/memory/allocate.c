/* Allocation and free: their options and refusals, and their quick paths. */
#include "memory/allocate.h"
#include "memory/borrow.h"
#include "memory/growth.h"
#include "memory/locate.h"
#include "memory/memory.h"
#include "memory/migration.h"
#include "os/process.h"
#include "platform/quirks.h"
#include "provider/choice.h"
#include <inttypes.h>

static int32_t check_kind(struct ucl_memory *memory, uint32_t kind) {
    if (kind < USMCL_KIND_HOST || kind >= UCL_KINDS)
        return ucl_fail(USMCL_ERROR_VALUE, "%u is not a kind of memory; use host, device or shared",
                        kind);
    const struct ucl_backend *backend = ucl_backend_of(memory, kind);
    if (!backend->provider)
        return ucl_fail(USMCL_ERROR_UNSUPPORTED, "%s can have no %s memory: %s",
                        memory->providers.device->info.name, ucl_kind_name(kind), backend->refusal);
    return 0;
}

int32_t ucl_kind_describe(struct ucl_memory *memory, uint32_t kind, usmcl_kind_info *info) {
    UCL_TRY(check_kind(memory, kind));
    const struct ucl_backend *backend = ucl_backend_of(memory, kind);
    *info = (usmcl_kind_info){.provider = backend->provider->name,
                              .features = backend->features,
                              .argument_alignment = backend->argument_alignment};
    return 0;
}

enum { PLACEMENTS = USMCL_ALLOC_PLACE_HOST | USMCL_ALLOC_PLACE_DEVICE };
enum { HINTS = USMCL_ALLOC_WRITE_COMBINED | PLACEMENTS };

static int32_t check_options(const struct ucl_backend *backend, const usmcl_alloc_options *options) {
    if (options->alignment > 2 * UCL_MIB || options->alignment & (options->alignment - 1))
        return ucl_fail(USMCL_ERROR_VALUE, "the alignment %u is not a power of two up to 2 MiB",
                        options->alignment);
    if (options->flags & ~(uint32_t)(USMCL_ALLOC_DEDICATED | HINTS))
        return ucl_fail(USMCL_ERROR_VALUE, "the flags 0x%x hold an unknown bit", options->flags);
    if ((options->flags & PLACEMENTS) == PLACEMENTS)
        return ucl_fail(USMCL_ERROR_VALUE, "memory cannot start on both the host and the device");
    uint32_t dropped = options->flags & HINTS & ~backend->flags;
    if (dropped)
        ucl_warn("the %s hint has no effect: the %s provider's %s memory on %s does not take it",
                 dropped & PLACEMENTS ? "initial placement" : "write-combined", backend->provider->name,
                 ucl_kind_name(backend->kind), backend->all->device->info.name);
    return 0;
}

static int32_t refuse_size(const struct ucl_providers *all, size_t size) {
    bool would_fit = ucl_limit_can_be_lifted(all->device) && size <= all->device->info.global_memory;
    return ucl_fail(USMCL_ERROR_OUT_OF_MEMORY,
                    "%zu bytes are more than the largest allocation on %s, %" PRIu64 " bytes%s", size,
                    all->device->info.name, all->max_allocation,
                    would_fit ? "; open the context with large_allocations "
                                "(USMCL_CONTEXT_LARGE_ALLOCATIONS in C)"
                              : "");
}

static int32_t plan(struct ucl_memory *memory, uint32_t kind, size_t size,
                    const usmcl_alloc_options *options, struct ucl_want *want) {
    UCL_TRY(check_kind(memory, kind));
    const struct ucl_backend *backend = ucl_backend_of(memory, kind);
    if (options->alignment || options->flags)
        UCL_TRY(check_options(backend, options));
    if (size > memory->providers.max_allocation)
        return refuse_size(&memory->providers, size);
    uint32_t hints = (options->flags & backend->flags) / USMCL_ALLOC_WRITE_COMBINED;
    *want = (struct ucl_want){
        .heap = &memory->pool.heaps[(kind - USMCL_KIND_HOST) * UCL_HINT_SETS + hints],
        .size = size,
        .alignment =
            ucl_max(options->alignment, ucl_max(backend->argument_alignment, backend->least_alignment)),
        .bytes = ucl_max(size, 1),
        .flags = options->flags};
    if (memory->guard_size)
        want->bytes = size + memory->guard_size;
    if (kind == USMCL_KIND_SHARED && memory->migration.memory)
        UCL_TRY(ucl_migration_shape(&memory->migration, want));
    want->alone = kind == USMCL_KIND_SHARED && memory->moves_whole;
    if (want->alone && memory->providers.device->quirks & UCL_QUIRK_SMALL_USM_MOVES_TOGETHER)
        want->bytes = ucl_max(want->bytes, UCL_PAGE);
    if (ucl_wants_block(want))
        want->alignment = ucl_max(want->alignment, sizeof(cl_long16));
    else
        want->bytes = ucl_round_up(want->bytes, want->alignment);
    return 0;
}

static void collect(struct ucl_memory *memory, bool full) {
    static _Thread_local bool collecting;
    ucl_pool_lock_all(&memory->pool);
    usmcl_collector collector = memory->collector;
    void *data = memory->collector_data;
    ucl_pool_unlock_all(&memory->pool);
    if (!collector || collecting)
        return;
    collecting = true;
    collector(data, full);
    collecting = false;
}

__attribute__((noinline)) static int32_t allocate_slowly(struct ucl_memory *memory,
                                                         struct ucl_want *want,
                                                         struct ucl_manner manner, void **pointer) {
    usmcl_step own = {0};
    want->unpaced = manner.unpaced;
    if (manner.stepped && !manner.step)
        return ucl_grow(memory, want, &own, &(struct ucl_patience){0}, pointer);
    if (manner.stepped) {
        int64_t now = ucl_now();
        manner.step->start = manner.step->start ? manner.step->start : now;
        return ucl_grow(memory, want, manner.step,
                        &(struct ucl_patience){manner.step->start, now + UCL_STEP}, pointer);
    }
    int32_t status = 0;
    while ((status = ucl_grow(memory, want, &own, NULL, pointer)) == USMCL_AGAIN)
        collect(memory, own.collect == USMCL_COLLECT_FULL);
    return status;
}

int32_t ucl_alloc(struct ucl_memory *memory, uint32_t kind, size_t size,
                  const usmcl_alloc_options *options, struct ucl_manner manner, void **pointer) {
    struct ucl_want want;
    UCL_TRY(plan(memory, kind, size, options, &want));
    void *base = ucl_pool_take_quickly(&memory->pool, &want);
    if (!base)
        UCL_TRY(allocate_slowly(memory, &want, manner, &base));
    int32_t status = kind == USMCL_KIND_SHARED
                         ? ucl_migration_reset(&memory->migration,
                                               (struct ucl_range){base, (char *)base + want.bytes})
                         : 0;
    if (status)
        (void)ucl_free(memory, base);
    else
        *pointer = base;
    return status;
}

int32_t ucl_free(struct ucl_memory *memory, void *pointer) {
    if (!pointer || ucl_exiting)
        return 0;
    struct ucl_found found;
    enum ucl_freed freed = ucl_pool_free(&memory->pool, pointer, &found);
    if (freed == UCL_REUSABLE || (found.state == UCL_OUTSIDE && ucl_unwrap(memory, pointer)))
        return 0;
    if (freed == UCL_REFUSED && found.state != UCL_LIVE)
        return ucl_refuse_pointer("", pointer, &found);
    if (freed == UCL_REFUSED)
        return ucl_fail(USMCL_ERROR_POINTER,
                        "%p is %zu bytes inside an allocation of %zu bytes; free its base, %p", pointer,
                        ucl_offset(pointer, found.base), found.size, (void *)found.base);
    /* No flush: that can block. */
    if (found.size >= UCL_MIB)
        ucl_queues_poll(memory->queues, false);
    if (!ucl_queues_stamp(memory->queues))
        ucl_memory_tidy(memory);
    return 0;
}
