/* Between pointer memory and cl_mem buffers. */
#include "provider/bridge.h"
#include "platform/quirks.h"
#include "platform/serial.h"
#include "provider/probe.h"
#include "support/number.h"
#include <string.h>

/* Its commands and kernel arguments are its cl_mem, and never an address. */
static bool is_plain_buffer(const struct ucl_backend *backend) {
    return backend->provider == &ucl_buffer_provider && !(backend->features & USMCL_FEATURE_STORABLE);
}

/* ---- Copies ---- */

static int32_t set_side(cl_kernel kernel, cl_uint index, struct ucl_place place, size_t size) {
    const struct ucl_region *region = place.region;
    cl_ulong offset = 0;
    cl_mem piece = NULL; /* stays so for an address */
    if (is_plain_buffer(region->backend)) {
        offset = ucl_offset(place.pointer, region->origin);
        UCL_TRY(
            UCL_DRIVER(clSetKernelArg, kernel, index, sizeof(cl_mem), (const void *)&region->buffer));
    } else {
        UCL_TRY(region->backend->provider->set_argument(kernel, index, place, size, &piece));
    }
    return UCL_DRIVER(clSetKernelArg, kernel, index + 1, sizeof offset, &offset);
}

static int32_t run(cl_kernel kernel, cl_command_queue queue, struct ucl_place to, struct ucl_place from,
                   size_t size, struct ucl_waits waits, cl_event *event) {
    const size_t group = 64, items = ucl_min(ucl_round_up(size / 16 + 1, group), UCL_MIB);
    const cl_ulong bytes = size;
    UCL_TRY(set_side(kernel, 0, to, size));
    UCL_TRY(set_side(kernel, 2, from, size));
    UCL_TRY(UCL_DRIVER(clSetKernelArg, kernel, 4, sizeof bytes, &bytes));
    return UCL_DRIVER(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &items, &group, UCL_WAITS(waits),
                      event);
}

/* Each copy has a new cl_kernel, since on NVIDIA a parameter that has had an address takes no buffer. */
int32_t ucl_bridge_copy(struct ucl_providers *all, cl_command_queue queue, struct ucl_place to,
                        struct ucl_place from, size_t size, struct ucl_waits waits, cl_event *event) {
    cl_program program = NULL;
    UCL_TRY(ucl_own_program(all, &program));
    cl_int code = 0;
    cl_kernel kernel = ucl_cl.clCreateKernel(program, "usmcl_copy", &code);
    UCL_TRY(ucl_driver(code, "clCreateKernel"));
    int32_t status = run(kernel, queue, to, from, size, waits, event);
    ucl_cl.clReleaseKernel(kernel);
    return status;
}

/* ---- Buffers over a range ---- */

static int32_t create(const struct ucl_region *region, size_t offset, size_t size, cl_mem *buffer) {
    const struct ucl_backend *backend = region->backend;
    if (!region->buffer || (backend->list && size != region->size &&
                            backend->all->device->quirks & UCL_QUIRK_SUB_BUFFERS_RACE))
        return ucl_buffer_create(backend->all->raw, CL_MEM_USE_HOST_PTR | ucl_size_flag(region), size,
                                 region->origin + offset, buffer);
    if (size == region->size) {
        UCL_TRY(UCL_DRIVER(clRetainMemObject, region->buffer));
        *buffer = region->buffer;
        return 0;
    }
    cl_int code = 0;
    *buffer = ucl_cl.clCreateSubBuffer(region->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                       &(cl_buffer_region){offset, size}, &code);
    return ucl_driver(code, "clCreateSubBuffer");
}

/* The pool's least alignment, and the bytes that a self-test carries from a buffer's first half to its
 * second. */
enum { FINEST = 16, SAMPLE = 16 };

/* Reads or writes a sample as a user would: with the host's own hands where that needs no move. */
static int32_t exchange(cl_command_queue queue, struct ucl_place to, struct ucl_place from) {
    const struct ucl_backend *backend = (to.region ? to.region : from.region)->backend;
    if (backend->kind != USMCL_KIND_DEVICE && !(backend->features & USMCL_FEATURE_MAPPED)) {
        memcpy(to.pointer, from.pointer, SAMPLE);
        return 0;
    }
    UCL_TRY(backend->provider->copy(backend->all, queue, to, from, SAMPLE,
                                    ucl_copy_waits(backend->all, UCL_NO_WAITS), NULL));
    return UCL_DRIVER(clFinish, queue);
}

/* A GPU's copy engine may see other bytes than its kernels do. A CPU is spared the build. */
static int32_t carry(struct ucl_providers *all, cl_command_queue queue, cl_mem buffer, char *address) {
    const struct ucl_region region = {&all->borrowed_buffers, address, .buffer = buffer};
    UCL_TRY(
        all->device->info.type == USMCL_DEVICE_GPU
            ? ucl_bridge_copy(all, queue, (struct ucl_place){address + SAMPLE, &region},
                              (struct ucl_place){address, &region}, SAMPLE, UCL_NO_WAITS, NULL)
            : UCL_DRIVER(clEnqueueCopyBuffer, queue, buffer, buffer, 0, SAMPLE, SAMPLE, 0, NULL, NULL));
    return UCL_DRIVER(clFinish, queue);
}

/* A driver that keeps a copy of the bytes may be right once, so it gets two samples. */
static int32_t try_at(const struct ucl_region *region, size_t offset, cl_command_queue queue,
                      bool *same) {
    struct ucl_overlay *overlay = region->backend->overlay;
    char *address = region->origin + offset, *sent = overlay->sent, *seen = overlay->seen;
    cl_mem buffer = NULL;
    UCL_TRY(create(region, offset, (size_t)2 * SAMPLE, &buffer));
    int32_t status = 0;
    *same = true;
    for (int round = 0; round < 2 && *same; round++) {
        memset(sent, sent[0] + 1, SAMPLE);
        status = exchange(queue, (struct ucl_place){address, region}, (struct ucl_place){sent, NULL});
        if (!status)
            status = carry(region->backend->all, queue, buffer, address);
        if (!status)
            status = exchange(queue, (struct ucl_place){seen, NULL},
                              (struct ucl_place){address + SAMPLE, region});
        *same = !status && !memcmp(sent, seen, SAMPLE);
    }
    if (status)
        ucl_cl.clFinish(queue);
    ucl_cl.clReleaseMemObject(buffer);
    return status;
}

static int32_t self_test(const struct ucl_backend *backend) {
    struct ucl_providers *all = backend->all;
    struct ucl_overlay *overlay = backend->overlay;
    const size_t alignments[] = {FINEST, all->device->base_alignment};
    struct ucl_region region = {.backend = backend, .size = alignments[1] + UCL_PAGE};
    if (!overlay->region.origin) {
        UCL_TRY(backend->provider->allocate(&region, 1, 0));
        overlay->region = region;
    }
    cl_int code = 0;
    cl_command_queue queue = ucl_cl.clCreateCommandQueue(all->raw, all->device->id, 0, &code);
    UCL_TRY(ucl_driver(code, "clCreateCommandQueue"));
    int32_t status = 0;
    for (size_t i = 0; i < 2 && !overlay->alignment && !status; i++) {
        bool same = false;
        status = ucl_self_test_verdict(try_at(&overlay->region, alignments[i], queue, &same));
        overlay->alignment = same ? alignments[i] : 0;
    }
    ucl_cl.clReleaseCommandQueue(queue);
    overlay->tried = !status;
    return status;
}

/* Where in a region a buffer that is the same memory can start; 0 if nowhere. */
static int32_t find_alignment(const struct ucl_backend *backend, size_t *alignment) {
    *alignment = backend->all->device->base_alignment;
    if (is_plain_buffer(backend))
        return 0;
    struct ucl_overlay *overlay = backend->overlay;
    ucl_mutex_lock(&overlay->lock);
    int32_t status = overlay->tried ? 0 : self_test(backend);
    *alignment = overlay->alignment;
    ucl_mutex_unlock(&overlay->lock);
    return status;
}

int32_t ucl_buffer_over(struct ucl_place place, size_t size, cl_mem *buffer, size_t *offset) {
    const struct ucl_region *region = place.region;
    const struct ucl_device *device = region->backend->all->device;
    size_t alignment = 0, start = ucl_offset(place.pointer, region->origin);
    *buffer = NULL;
    *offset = 0;
    ucl_serial_enter(device, true);
    int32_t status = find_alignment(region->backend, &alignment);
    if (!status && alignment) {
        /* Libraries take a buffer's start to be aligned for any vector that fits in it. */
        while (alignment < sizeof(cl_long16) && 2 * alignment <= start % alignment + size)
            alignment *= 2;
        *offset = start % alignment;
        status = create(region, start - *offset, *offset + size, buffer);
    }
    ucl_serial_leave(device);
    return status;
}

/* A self-test's memory stays until now, since a driver's free may wait for the device. */
void ucl_bridge_close(struct ucl_providers *all) {
    for (size_t i = 0; i < UCL_KINDS; i++) {
        struct ucl_region *region = &all->overlays[i].region;
        if (region->origin)
            region->backend->provider->release(region);
    }
}
