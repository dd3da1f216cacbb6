/* Allocations: making, freeing and describing them. */
#include "memory.h"
#include "gates.h"
#include "memory/locate.h"
#include "os/faults.h"
#include "queue/wait.h"
#include <inttypes.h>
#include <stdlib.h>

/* What the program asked for, where core's own answer would differ: it knows of one device. */
struct label {
    struct record record;
    cl_device_id device;
    uint32_t kind;
};

static struct records labels;

static void destroy_label(struct ucl_object *object) {
    record_remove(&labels, (struct record *)object);
    free(object);
}

/* The last member is one that the program named, if it named any. */
static cl_device_id usual_device(const struct context *context, uint32_t kind) {
    return kind == USMCL_KIND_HOST ? NULL : context->members[context->member_count - 1].id;
}

static const struct {
    cl_mem_alloc_flags_intel theirs;
    uint32_t ours;
} flags[] = {{CL_MEM_ALLOC_WRITE_COMBINED_INTEL, USMCL_ALLOC_WRITE_COMBINED},
             {CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL, USMCL_ALLOC_PLACE_DEVICE},
             {CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, USMCL_ALLOC_PLACE_HOST}};

enum { FLAGS = sizeof flags / sizeof *flags };

/* ---- Allocating ---- */

struct wish {
    uint32_t kind;
    cl_device_id device;
    const cl_mem_properties_intel *properties;
    size_t size;
    cl_uint alignment;
};

static int32_t read_flags(uint32_t kind, cl_mem_alloc_flags_intel theirs, uint32_t *ours) {
    enum { PLACEMENTS = USMCL_ALLOC_PLACE_DEVICE | USMCL_ALLOC_PLACE_HOST };
    for (size_t i = 0; i < FLAGS; i++) {
        *ours |= theirs & flags[i].theirs ? flags[i].ours : 0;
        theirs &= ~flags[i].theirs;
    }
    if (theirs)
        return ucl_fail(CL_INVALID_PROPERTY, "the flags hold an unknown bit");
    if (*ours & PLACEMENTS && kind != USMCL_KIND_SHARED)
        return ucl_fail(CL_INVALID_PROPERTY, "only shared memory has an initial placement");
    if ((*ours & PLACEMENTS) == PLACEMENTS)
        return ucl_fail(CL_INVALID_PROPERTY, "memory cannot start on both the host and the device");
    return 0;
}

static int32_t read_properties(const struct wish *wish, uint32_t *ours) {
    for (const cl_mem_properties_intel *at = wish->properties; at && *at; at += 2) {
        if (*at != CL_MEM_ALLOC_FLAGS_INTEL || at != wish->properties)
            return ucl_fail(CL_INVALID_PROPERTY,
                            "the property 0x%" PRIx64 " is unknown, or given twice", (uint64_t)*at);
        UCL_TRY(read_flags(wish->kind, at[1], ours));
    }
    return 0;
}

static int32_t check(struct context *context, const struct wish *wish, usmcl_alloc_options *options) {
    if (wish->device || wish->kind == USMCL_KIND_DEVICE) {
        const struct member *member = wish->device ? context_member(context, wish->device) : NULL;
        if (!member)
            return ucl_fail(CL_INVALID_DEVICE, "the device is not one of the context's");
        if (!member->served)
            return ucl_fail(CL_INVALID_OPERATION, "the device has no USM");
    }
    if (wish->alignment & (wish->alignment - 1) || wish->alignment > sizeof(cl_long16))
        return ucl_fail(CL_INVALID_VALUE, "the alignment %u is not a power of two up to %zu",
                        wish->alignment, sizeof(cl_long16));
    options->alignment = wish->alignment ? wish->alignment : sizeof(cl_long16);
    UCL_TRY(read_properties(wish, &options->flags));
    UCL_TRY(context_open(context));
    UCL_TRY(kind_check(context->core, context_kind(context, wish->kind), true));
    uint64_t most = context->core->device->info.max_allocation;
    if (!wish->size || wish->size > most)
        return ucl_fail(CL_INVALID_BUFFER_SIZE, "the size %zu is not between 1 and %" PRIu64,
                        wish->size, most);
    return 0;
}

/* Core waits for the device to get freed memory back. The work that it waits for may be held back by a
 * user event, which this very thread is to set. */
static int32_t take(struct context *context, uint32_t kind, size_t size,
                    const usmcl_alloc_options *options, void **pointer) {
    usmcl_step step = {.struct_size = sizeof step};
    for (;;) {
        const struct ucl_manner manner = {true, .unpaced = context->user_events, .step = &step};
        int32_t status = ucl_context_alloc(context->core, kind, size, options, manner, pointer);
        if (status != USMCL_AGAIN)
            return status;
        if (!step.collect && unset_user_events && ucl_now() - step.start > 2 * UCL_SECOND)
            return ucl_fail(CL_OUT_OF_RESOURCES,
                            "there is no room for %zu bytes until queued commands end, "
                            "and those may wait for a user event",
                            size);
    }
}

static int32_t allocate_in(struct context *context, const struct wish *wish, void **pointer) {
    usmcl_alloc_options options = {0};
    UCL_TRY(check(context, wish, &options));
    uint32_t kind = context_kind(context, wish->kind);
    struct label *label = NULL;
    if ((kind != wish->kind || wish->device != usual_device(context, kind)) &&
        !(label = calloc(1, sizeof *label)))
        return ucl_fail_memory();
    int32_t status = take(context, kind, wish->size, &options, pointer);
    if (status) {
        free(label);
        return ucl_is_shortage(status) ? USMCL_ERROR_OUT_OF_MEMORY : status;
    }
    if (label) {
        label->device = wish->device;
        label->kind = wish->kind;
        record_add(&labels, &label->record, *pointer, destroy_label);
    }
    /* The program may touch it at once, and a driver's compiler may have installed a handler. */
    if (kind == USMCL_KIND_SHARED && context->core->memory->migration.memory)
        ucl_faults_rearm();
    return 0;
}

/* An allocation keeps the reference to its context. */
static void *allocate(const char *function, cl_context raw, const struct wish *wish, cl_int *error) {
    struct context *context = NULL;
    void *pointer = NULL;
    int32_t status = context_get(raw, &context);
    if (!status && (status = allocate_in(context, wish, &pointer)))
        record_release(context);
    return conclude_with(function, status, pointer, error);
}

void *CL_API_CALL on_clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties,
                                         size_t size, cl_uint alignment, cl_int *error) {
    return allocate("clHostMemAllocINTEL", context,
                    &(struct wish){USMCL_KIND_HOST, NULL, properties, size, alignment}, error);
}

void *CL_API_CALL on_clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                                           const cl_mem_properties_intel *properties, size_t size,
                                           cl_uint alignment, cl_int *error) {
    return allocate("clDeviceMemAllocINTEL", context,
                    &(struct wish){USMCL_KIND_DEVICE, device, properties, size, alignment}, error);
}

void *CL_API_CALL on_clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                                           const cl_mem_properties_intel *properties, size_t size,
                                           cl_uint alignment, cl_int *error) {
    return allocate("clSharedMemAllocINTEL", context,
                    &(struct wish){USMCL_KIND_SHARED, device, properties, size, alignment}, error);
}

/* ---- Freeing. Core reuses no memory before the commands so far have ended, after either sort. ---- */

/* The program may want the room for a buffer next, and the pool would not hear of that. */
static void give_back_soon(struct ucl_context *core) {
    int64_t now = ucl_now();
    (void)ucl_outlast(&core->queues, ucl_clock, &(struct ucl_patience){now, now + UCL_STEP});
}

int32_t memory_free(struct context *context, void *pointer, bool blocking) {
    struct ucl_found found;
    if (!pointer)
        return 0;
    if (!context_has(context, pointer, &found) || found.state != UCL_LIVE || found.base != pointer)
        return ucl_fail(CL_INVALID_VALUE, "%p is not the base of a live allocation of the context",
                        pointer);
    record_release(record_find(&labels, pointer));
    UCL_TRY(ucl_context_free(context->core, pointer));
    int32_t status = blocking ? gates_outlast(context, &found) : 0;
    if (!blocking && found.size > UCL_LARGEST_PAGED)
        give_back_soon(context->core);
    if (blocking || found.size > UCL_LARGEST_PAGED)
        ucl_context_waited(context->core);
    record_release(context);
    return status;
}

static int32_t free_in(cl_context raw, void *pointer, bool blocking) {
    struct context *context = NULL;
    UCL_TRY(context_get(raw, &context));
    int32_t status = memory_free(context, pointer, blocking);
    record_release(context);
    return status;
}

cl_int CL_API_CALL on_clMemFreeINTEL(cl_context context, void *pointer) {
    return conclude("clMemFreeINTEL", free_in(context, pointer, false));
}

cl_int CL_API_CALL on_clMemBlockingFreeINTEL(cl_context context, void *pointer) {
    return conclude("clMemBlockingFreeINTEL", free_in(context, pointer, true));
}

/* ---- Describing ---- */

static int32_t describe(const struct context *context, const void *pointer, cl_mem_info_intel what,
                        QUERY_PARAMETERS) {
    static const cl_unified_shared_memory_type_intel types[UCL_KINDS] = {
        CL_MEM_TYPE_UNKNOWN_INTEL, CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL,
        CL_MEM_TYPE_SHARED_INTEL};
    usmcl_pointer_info info = {0};
    if (context->core)
        UCL_TRY(ucl_pointer_query(context->core->memory, pointer, &info));
    struct label *label = info.kind ? record_get(&labels, info.base) : NULL;
    uint32_t kind = label ? label->kind : info.kind;
    cl_device_id device = label ? label->device : kind ? usual_device(context, kind) : NULL;
    record_release(label);
    cl_mem_alloc_flags_intel theirs = 0;
    for (size_t i = 0; i < FLAGS; i++)
        theirs |= info.flags & flags[i].ours ? flags[i].theirs : 0;
    switch (what) {
    case CL_MEM_ALLOC_TYPE_INTEL: return answer(&types[kind], sizeof *types, QUERY);
    case CL_MEM_ALLOC_BASE_PTR_INTEL: return ANSWER(void *, info.base);
    case CL_MEM_ALLOC_SIZE_INTEL: return ANSWER(size_t, info.size);
    case CL_MEM_ALLOC_DEVICE_INTEL: return ANSWER(cl_device_id, device);
    case CL_MEM_ALLOC_FLAGS_INTEL: return answer(&theirs, sizeof theirs, QUERY);
    default: return ucl_fail(CL_INVALID_VALUE, "0x%x is not a query of an allocation", what);
    }
}

cl_int CL_API_CALL on_clGetMemAllocInfoINTEL(cl_context raw, const void *pointer,
                                             cl_mem_info_intel what, QUERY_PARAMETERS) {
    struct context *context = NULL;
    int32_t status = context_get(raw, &context);
    if (!status)
        status = describe(context, pointer, what, QUERY);
    record_release(context);
    return conclude("clGetMemAllocInfoINTEL", status);
}
