/* Telling a kernel which blocks it may reach through stored pointers. */
#include "memory/declare.h"
#include "memory/locate.h"
#include "platform/quirks.h"
#include "support/hash.h"
#include "support/text.h"
#include <stdlib.h>

void ucl_lists_open(struct ucl_memory *memory) {
    for (uint32_t kind = USMCL_KIND_HOST; kind < UCL_KINDS; kind++) {
        const struct ucl_backend *backend = ucl_backend_of(memory, kind);
        struct ucl_block_list *list = memory->lists;
        while (backend->list && list->name && list->name != backend->list)
            list++;
        if (backend->list)
            *list = (struct ucl_block_list){.name = backend->list, .backend = backend};
    }
}

static void release_anchor(struct ucl_region *anchor) {
    if (anchor)
        anchor->backend->provider->release(anchor);
    free(anchor);
}

void ucl_lists_close(struct ucl_memory *memory) {
    for (size_t i = 0; i < UCL_BLOCK_LISTS; i++)
        release_anchor(memory->lists[i].anchor);
}

static int32_t make_anchor(struct ucl_block_list *list) {
    struct ucl_region *anchor = malloc(sizeof *anchor), *none = NULL;
    if (!anchor)
        return ucl_fail_memory();
    *anchor = (struct ucl_region){.backend = list->backend, .size = UCL_PAGE};
    int32_t status = list->backend->provider->allocate(anchor, 1, 0);
    if (status)
        free(anchor);
    else if (!atomic_compare_exchange_strong(&list->anchor, &none, anchor))
        release_anchor(anchor);
    return status;
}

/* One kernel's lists, as they are being set. */
struct telling {
    struct ucl_memory *memory;
    cl_kernel kernel;
    struct ucl_declared *declared;
    uint64_t version; /* of the pool, before any list was gathered */
};

/* A list stays on a kernel until it is replaced, and AMD and Mali refuse an empty one. */
static int32_t set_list(const struct telling *telling, struct ucl_block_list *list,
                        void *const *origins, size_t count) {
    struct ucl_queues *queues = telling->memory->queues;
    if (!count && !list->ever_set)
        return 0;
    if (!count && !list->anchor)
        UCL_TRY(make_anchor(list));
    list->ever_set = true;
    const void *bytes = count ? (const void *)origins : (const void *)&list->anchor->origin;
    size_t size = ucl_max(count, 1) * sizeof *origins;
    uint64_t *known = &telling->declared->digests[list - telling->memory->lists], digest = 0;
    if (queues->device->quirks & UCL_QUIRK_READS_LISTS_LATE) {
        /* A new block may have an old one's address. */
        digest = ucl_hash(bytes, size) + telling->version;
        if (digest == *known)
            return 0;
        if (telling->declared->launched &&
            !ucl_work_ended(queues, (struct ucl_work){NULL, telling->declared->launched}))
            return USMCL_AGAIN;
    }
    *known = 0;
    UCL_TRY(UCL_DRIVER(clSetKernelExecInfo, telling->kernel, list->name, size, bytes));
    *known = digest;
    return 0;
}

/* These two give an array for free(), or NULL. */
static void **list_all_blocks(struct ucl_pool *pool, cl_kernel_exec_info name, uint32_t kinds,
                              size_t *listed) {
    struct ucl_arena *arena = ucl_pool_lock_one(pool);
    void **origins = (void **)malloc((pool->index.count + 1) * sizeof *origins);
    for (size_t i = 0; origins && i < pool->index.count; i++) {
        const struct ucl_region *region = &pool->index.entries[i].block->region;
        if (region->backend->list == name && !region->backend->flag &&
            kinds >> region->backend->kind & 1)
            origins[(*listed)++] = region->origin;
    }
    ucl_pool_unlock_one(arena);
    return origins;
}

static void **list_used_blocks(struct ucl_pool *pool, cl_kernel_exec_info name, const void *const *uses,
                               size_t count, size_t *listed) {
    void **origins = (void **)malloc((count + 1) * sizeof *origins);
    for (size_t i = 0; origins && i < count; i++) {
        struct ucl_found found;
        ucl_pool_find(pool, uses[i], &found);
        if (found.state != UCL_LIVE || found.block->region.backend->list != name)
            continue;
        const struct ucl_region *region = &found.block->region;
        size_t at = 0;
        while (at < *listed && ucl_offset(origins[at], region->origin) >= region->size)
            at++;
        /* The block's origin may be a neighbour's, which the host has mapped. */
        if (at == *listed)
            origins[(*listed)++] = found.base;
    }
    return origins;
}

static int32_t set_lists(const struct telling *telling, const void *const *uses, size_t count) {
    struct ucl_memory *memory = telling->memory;
    for (size_t i = 0; i < UCL_BLOCK_LISTS && memory->lists[i].name; i++) {
        struct ucl_block_list *list = &memory->lists[i];
        size_t listed = 0;
        void **origins = uses ? list_used_blocks(&memory->pool, list->name, uses, count, &listed)
                              : list_all_blocks(&memory->pool, list->name, UINT32_MAX, &listed);
        int32_t status = origins ? set_list(telling, list, origins, listed) : ucl_fail_memory();
        free((void *)origins);
        UCL_TRY(status);
    }
    return 0;
}

/* A switch stays on under `uses`, unless its backend has a list too: Intel's CPU runtime fails a launch
 * that has a list alone. */
static int32_t set_flags(struct ucl_memory *memory, cl_kernel kernel, bool narrow) {
    for (uint32_t kind = USMCL_KIND_HOST; kind < UCL_KINDS; kind++) {
        const struct ucl_backend *backend = ucl_backend_of(memory, kind);
        const cl_bool on = !(narrow && backend->list);
        if (backend->flag)
            UCL_TRY(UCL_DRIVER(clSetKernelExecInfo, kernel, backend->flag, sizeof on, &on));
    }
    return 0;
}

static int32_t note_launch(struct ucl_declared *declared, uint64_t version) {
    declared->version = version;
    declared->launched = ucl_clock;
    return 0;
}

int32_t ucl_declare(struct ucl_memory *memory, cl_kernel kernel, const void *const *uses, size_t count,
                    struct ucl_declared *declared) {
    bool narrow = uses && ucl_backend_of(memory, USMCL_KIND_SHARED)->list;
    if (!declared->flags || declared->narrow != narrow) {
        declared->flags = false;
        UCL_TRY(set_flags(memory, kernel, narrow));
    }
    declared->flags = true;
    declared->narrow = narrow;
    const struct telling telling = {memory, kernel, declared, memory->pool.version};
    uint64_t version = uses ? 0 : telling.version;
    if (version && declared->version == version)
        return note_launch(declared, version);
    for (size_t i = 0; uses && i < count; i++) {
        struct ucl_target target;
        UCL_TRY(ucl_locate(memory, "in 'uses', ", uses[i], 0, UCL_POINTER_MEMORY, &target));
    }
    declared->version = 0;
    UCL_TRY(set_lists(&telling, uses, count));
    return note_launch(declared, version);
}

static int32_t set_reach(const struct telling *telling, struct ucl_block_list *list,
                         const struct ucl_reach *reach) {
    struct ucl_pool *pool = &telling->memory->pool;
    size_t block_count = 0, used_count = 0;
    void **blocks = list_all_blocks(pool, list->name, reach->kinds, &block_count);
    void **used = list_used_blocks(pool, list->name, reach->pointers, reach->count, &used_count);
    struct ucl_text all = {0};
    ucl_text_append(&all, (const void *)blocks, block_count * sizeof(void *));
    ucl_text_append(&all, (const void *)used, used_count * sizeof(void *));
    if (list->name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
        ucl_text_append(&all, (const void *)reach->svm, reach->svm_count * sizeof(void *));
    int32_t status = blocks && used && !all.failed
                         ? set_list(telling, list, (void *const *)all.data, all.size / sizeof(void *))
                         : ucl_fail_memory();
    free((void *)blocks);
    free((void *)used);
    free(all.data);
    return status;
}

int32_t ucl_declare_reach(struct ucl_memory *memory, cl_kernel kernel, const struct ucl_reach *reach,
                          struct ucl_declared *declared) {
    const struct telling telling = {memory, kernel, declared, memory->pool.version};
    uint64_t version = reach->count ? 0 : telling.version;
    if (!reach->count && declared->version == version)
        return note_launch(declared, version);
    declared->version = 0;
    for (size_t i = 0; i < UCL_BLOCK_LISTS && memory->lists[i].name; i++)
        UCL_TRY(set_reach(&telling, &memory->lists[i], reach));
    return note_launch(declared, version);
}
