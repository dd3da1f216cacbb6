/* Providers get big blocks of memory from the driver, and know the driver calls that act on them. */
#ifndef UCL_PROVIDER_PROVIDER_H
#define UCL_PROVIDER_PROVIDER_H

#include "os/thread.h"
#include "platform/device.h"
#include <stdatomic.h>

enum { UCL_KINDS = USMCL_KIND_SHARED + 1, UCL_PAGE = 4096, UCL_MAX_PATTERN = 128 };

/* A context flag beside usmcl.h's: USMCL_PROVIDER and USMCL_CHECK are not meant for this context. */
enum { UCL_CONTEXT_OF_LAYER = 1 << 30 };

struct ucl_provider;
struct ucl_providers;

/* A provider, set up for one kind of memory in one context. */
struct ucl_backend {
    const struct ucl_provider *provider; /* NULL if the device cannot have the kind */
    struct ucl_providers *all;
    uint32_t kind;
    uint32_t features;           /* usmcl_feature bits */
    uint32_t flags;              /* the hints among usmcl_alloc_flags that the driver takes */
    uint32_t argument_alignment; /* at least 1 */
    uint32_t least_alignment;    /* of an allocation, if that is more; or 0 */
    unsigned style;              /* the provider's own; 0 must suit memory that it did not allocate */
    cl_kernel_exec_info list;    /* the list in which kernels must find its blocks, or 0 */
    cl_kernel_exec_info flag;    /* the switch that lets kernels reach all its blocks, or 0 */
    struct ucl_overlay *overlay;
    char refusal[320]; /* why there is no provider */
};

/* One allocation by the driver. */
struct ucl_region {
    const struct ucl_backend *backend;
    char *origin; /* its address, as users see it */
    size_t size;
    cl_mem buffer;
    char *alias;   /* the same host memory, through addresses that are never protected; or NULL */
    bool reserved; /* we mapped its addresses on the host, and must unmap them */
};

/* What a self-test has found out about buffers over a backend's memory. */
struct ucl_overlay {
    struct ucl_mutex lock; /* held for the self-test */
    bool tried;
    size_t alignment; /* from which such a buffer is the same memory; 0 if none is */
    struct ucl_region region;
    char sent[16], seen[16]; /* not on a stack, since a failed copy may still run */
};

struct ucl_providers {
    const struct ucl_device *device;
    cl_context raw;
    uint64_t max_allocation; /* the device's, unless the context has lifted it */
    bool protects; /* the pages of shared memory, so a copy on the host needs a second address */
    struct ucl_backend kinds[UCL_KINDS];
    /* For other code's memory, which counts as device memory. */
    struct ucl_backend borrowed_buffers, borrowed_svm;
    struct ucl_overlay overlays[UCL_KINDS]; /* each kind's, and first that of borrowed SVM */
    _Atomic(cl_program) program;            /* built on its first use */
    struct ucl_usm *usm;                    /* each provider's state, made on its first use */
    struct ucl_buffers *buffers;
    cl_event complete; /* only under UCL_QUIRK_STAGES_COPIES */
};

/* The wait list of a copy that may involve ordinary host memory. Any event there prevents staging. */
static inline struct ucl_waits ucl_copy_waits(const struct ucl_providers *all, struct ucl_waits waits) {
    return waits.count || !all->complete ? waits : (struct ucl_waits){1, &all->complete};
}

/* An address, and its region; with no region it is ordinary host memory. */
struct ucl_place {
    char *pointer;
    const struct ucl_region *region;
};

/* Operations that take a queue only enqueue, and give the event. Optional ones may be NULL. */
struct ucl_provider {
    const char *name;
    /* Of the two sides of a copy, the provider that ranks higher for its region makes it. */
    int (*rank)(const struct ucl_region *region);
    /* Fills in the backend, or fails with USMCL_ERROR_UNSUPPORTED and the reason. */
    int32_t (*open)(struct ucl_backend *backend);
    void (*close)(struct ucl_providers *all); /* optional */
    /* The region has its backend and size. The alignment is a wish; the caller checks it. */
    int32_t (*allocate)(struct ucl_region *region, size_t alignment, uint32_t flags);
    void (*release)(struct ucl_region *region);
    /* `size` is what remains of the allocation. A *piece must be released after the launch. */
    int32_t (*set_argument)(cl_kernel kernel, cl_uint index, struct ucl_place place, size_t size,
                            cl_mem *piece);
    int32_t (*copy)(struct ucl_providers *all, cl_command_queue queue, struct ucl_place to,
                    struct ucl_place from, size_t size, struct ucl_waits waits, cl_event *event);
    /* The pattern's size is a power of two up to UCL_MAX_PATTERN, and divides the address. It may
     * succeed with no event, which asks the caller to fill by copying. */
    int32_t (*fill)(cl_command_queue queue, struct ucl_place to, const void *pattern,
                    size_t pattern_size, size_t size, struct ucl_waits waits, cl_event *event);
    /* For providers with USMCL_FEATURE_MAPPED or USMCL_FEATURE_PREFETCH. The former also take NULL for
     * the event, and then block, but for an unmap of SVM. */
    int32_t (*move)(cl_command_queue queue, struct ucl_place place, size_t size, bool to_host,
                    cl_event *event);
    /* Optional: describes memory that other code got from the driver; the kind stays 0 otherwise. */
    int32_t (*describe)(struct ucl_providers *all, const void *pointer, usmcl_pointer_info *info);
};

extern const struct ucl_provider ucl_usm_provider, ucl_svm_provider, ucl_buffer_provider;

static inline bool ucl_region_is_borrowed(const struct ucl_region *region) {
    const struct ucl_backend *backend = region->backend;
    return backend == &backend->all->borrowed_buffers || backend == &backend->all->borrowed_svm;
}

static inline bool ucl_limit_is_lifted(const struct ucl_providers *all) {
    return all->max_allocation > all->device->info.max_allocation;
}

/* Whether it has a size that only a lifted limit allows. */
static inline bool ucl_region_is_large(const struct ucl_region *region) {
    const struct ucl_providers *all = region->backend->all;
    return ucl_limit_is_lifted(all) && region->size > all->device->info.max_allocation;
}

/* CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL, which Khronos's headers lack, if the region needs it. */
static inline cl_mem_flags ucl_size_flag(const struct ucl_region *region) {
    return ucl_region_is_large(region) ? 1 << 23 : 0;
}

static inline const char *ucl_kind_name(uint32_t kind) {
    static const char *const names[UCL_KINDS] = {"unknown", "host", "device", "shared"};
    return names[kind < UCL_KINDS ? kind : 0];
}

static inline bool ucl_is_shortage(int32_t status) {
    return status == USMCL_ERROR_OUT_OF_MEMORY || status == CL_OUT_OF_HOST_MEMORY ||
           status == CL_OUT_OF_RESOURCES || status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

#endif
