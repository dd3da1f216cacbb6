/* The provider on OpenCL 2's shared virtual memory. */
#include "driver/loader.h"
#include "platform/quirks.h"
#include "provider/provider.h"
#include "support/number.h"

enum style { COARSE, FINE };

static int32_t svm_open(struct ucl_backend *backend) {
    const struct ucl_device *device = backend->all->device;
    bool has_fine = device->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    if (!(device->svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))
        return ucl_fail(USMCL_ERROR_UNSUPPORTED, "the device has no SVM");
    if (backend->kind == USMCL_KIND_HOST && !has_fine)
        return ucl_fail(USMCL_ERROR_UNSUPPORTED, "the device has no fine-grained SVM");
    if (backend->kind == USMCL_KIND_SHARED && device->quirks & UCL_QUIRK_UNMAPS_LAZILY)
        UCL_TRY(ucl_loader_require(2, 1, "shared SVM on this driver"));
    backend->features = USMCL_FEATURE_STORABLE;
    /* Drivers spend time on each listed block at every launch. A CPU that shares the whole address
     * space reaches them all anyway. */
    if (device->info.type != USMCL_DEVICE_CPU || !(device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
        backend->list = CL_KERNEL_EXEC_INFO_SVM_PTRS;
    /* On a GPU, fine-grained SVM may be host RAM for good, and shared memory has to reach the device. */
    if (backend->kind == USMCL_KIND_HOST ||
        (backend->kind == USMCL_KIND_SHARED && has_fine && device->info.type == USMCL_DEVICE_CPU))
        backend->style = FINE;
    else if (backend->kind == USMCL_KIND_SHARED)
        backend->features |= USMCL_FEATURE_MAPPED | USMCL_FEATURE_PREFETCH;
    return 0;
}

static int svm_rank(const struct ucl_region *region) {
    return region->backend->style == COARSE;
}

static int32_t svm_allocate(struct ucl_region *region, size_t alignment, uint32_t flags) {
    (void)alignment, (void)flags;
    cl_svm_mem_flags grain = region->backend->style == FINE ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
    region->origin = ucl_cl.clSVMAlloc(
        region->backend->all->raw, CL_MEM_READ_WRITE | grain | ucl_size_flag(region), region->size, 0);
    return ucl_driver(region->origin ? 0 : CL_OUT_OF_RESOURCES, "clSVMAlloc");
}

static void svm_release(struct ucl_region *region) {
    ucl_cl.clSVMFree(region->backend->all->raw, region->origin);
}

static int32_t svm_set_argument(cl_kernel kernel, cl_uint index, struct ucl_place place, size_t size,
                                cl_mem *piece) {
    (void)size, (void)piece;
    return UCL_DRIVER(clSetKernelArgSVMPointer, kernel, index, place.pointer);
}

static int32_t svm_copy(struct ucl_providers *all, cl_command_queue queue, struct ucl_place to,
                        struct ucl_place from, size_t size, struct ucl_waits waits, cl_event *event) {
    (void)all;
    return UCL_DRIVER(clEnqueueSVMMemcpy, queue, CL_FALSE, to.pointer, from.pointer, size,
                      UCL_WAITS(waits), event);
}

static int32_t svm_fill(cl_command_queue queue, struct ucl_place to, const void *pattern,
                        size_t pattern_size, size_t size, struct ucl_waits waits, cl_event *event) {
    if (to.region->backend->all->device->quirks & UCL_QUIRK_SVM_FILLS_LEAK)
        return 0;
    return UCL_DRIVER(clEnqueueSVMMemFill, queue, to.pointer, pattern, pattern_size, size,
                      UCL_WAITS(waits), event);
}

static int32_t svm_move(cl_command_queue queue, struct ucl_place place, size_t size, bool to_host,
                        cl_event *event) {
    uint64_t quirks = place.region->backend->all->device->quirks;
    /* A large alignment puts padding before the region's one allocation. */
    if (quirks & UCL_QUIRK_MOVES_WHOLE_ALLOCATIONS) {
        size += ucl_offset(place.pointer, place.region->origin);
        place.pointer = place.region->origin;
    }
    if (to_host)
        return UCL_DRIVER(clEnqueueSVMMap, queue, !event, CL_MAP_READ | CL_MAP_WRITE, place.pointer,
                          size, 0, NULL, event);
    bool lazy = quirks & UCL_QUIRK_UNMAPS_LAZILY;
    UCL_TRY(UCL_DRIVER(clEnqueueSVMUnmap, queue, place.pointer, 0, NULL, lazy ? NULL : event));
    if (lazy)
        UCL_TRY(UCL_DRIVER(clEnqueueSVMMigrateMem, queue, 1, (const void **)&place.pointer, &size, 0, 0,
                           NULL, event));
    return 0;
}

const struct ucl_provider ucl_svm_provider = {
    .name = "svm",
    .rank = svm_rank,
    .open = svm_open,
    .allocate = svm_allocate,
    .release = svm_release,
    .set_argument = svm_set_argument,
    .copy = svm_copy,
    .fill = svm_fill,
    .move = svm_move,
};
