/* Buffers: their addresses, lazy allocation, and host memory that is not used in place. */
#include "layer.h"

static void drop_buffer(struct object *object) {
    if (settings.linger)
        report("clReleaseMemObject leaves the last release of %p to the driver's worker", object->raw);
    struct allocation *allocation = ((struct buffer *)object)->allocation;
    if (allocation->buffer) {
        allocation_release(allocation, "clReleaseMemObject");
    } else {
        allocation->overlays--;
        allocation_collect(allocation);
    }
    free(object);
}

static void add_buffer(cl_mem raw, struct allocation *allocation, size_t offset, size_t size) {
    struct buffer *buffer = object_add(BUFFER, raw, sizeof *buffer, drop_buffer);
    buffer->allocation = allocation;
    buffer->offset = offset;
    buffer->size = size;
}

static char *bytes_of(cl_mem whole) {
    char *bytes = NULL;
    next.clGetMemObjectInfo(whole, CL_MEM_DEVICE_ADDRESS_EXT, sizeof bytes, (void *)&bytes, NULL);
    return bytes;
}

static cl_mem create(cl_context context, enum kind kind, cl_mem_flags flags, size_t size, void *host,
                     cl_int *error) {
    LOCKED;
    bool lazy = settings.lazy && !(flags & CL_MEM_ALLOC_HOST_PTR);
    if (!lazy && !memory_fits(size))
        return refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE, error);
    if (settings.device == AS_NVIDIA && !(flags & CL_MEM_ALLOC_HOST_PTR))
        kind = FIXED_BUFFER;
    bool copied = (flags & CL_MEM_USE_HOST_PTR) && settings.device != AS_POCL;
    if (copied)
        flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;

    const cl_mem_properties with_address[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
    cl_mem raw = next.clCreateBufferWithProperties(context, with_address, flags, size, host, error);
    if (!raw)
        return NULL;
    struct allocation *allocation =
        allocation_add(kind, context, kind == PLAIN_BUFFER ? NULL : bytes_of(raw), size);
    next.clRetainMemObject(allocation->buffer = raw);
    allocation->host_copy = copied ? host : NULL;
    if (!lazy)
        allocation_charge(allocation);
    if (allocation->base && !host && !(flags & CL_MEM_ALLOC_HOST_PTR))
        poison_adopt(allocation);
    add_buffer(raw, allocation, 0, size);
    return raw;
}

/* Another name for some of an allocation's bytes. */
static cl_mem create_alias(struct allocation *allocation, char *bytes, cl_mem_flags flags,
                           size_t offset, size_t size, cl_int *error) {
    cl_mem raw = next.clCreateBuffer(allocation->context, flags | CL_MEM_USE_HOST_PTR, size,
                                     bytes + offset, error);
    if (raw) {
        allocation->handles += allocation->buffer != NULL;
        allocation->overlays += !allocation->buffer;
        add_buffer(raw, allocation, offset, size);
    }
    return raw;
}

/* A driver that does not know the pointer for its own takes it for the host's, and keeps other bytes. */
static cl_mem create_over(cl_context context, struct allocation *under, cl_mem_flags flags, size_t size,
                          const char *host, cl_int *error) {
    size_t offset = (size_t)(host - under->base);
    if (size > under->size - offset || under->context != context) {
        report("clCreateBuffer got %zu bytes at %p, which are not in one allocation of its context",
               size, (const void *)host);
        return refuse(CL_INVALID_VALUE, error);
    }
    return follows(SEPARATE_BUFFERS)
               ? create(context, PLAIN_BUFFER, flags & ~CL_MEM_USE_HOST_PTR, size, NULL, error)
               : create_alias(under, under->base, flags, offset, size, error);
}

static cl_mem on_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                                cl_int *error) {
    ADMIT_CREATION(CORE);
    LOCKED;
    struct allocation *under = flags & CL_MEM_USE_HOST_PTR ? allocation_at(host) : NULL;
    if (under && under->kind & (ANY_SVM | ANY_USM | (settings.device == AS_POCL ? ADDRESS_BUFFER : 0)))
        return create_over(context, under, flags, size, host, error);
    return create(context, PLAIN_BUFFER, flags, size, host, error);
}

cl_mem on_clCreateBufferNV(cl_context context, cl_mem_flags flags, cl_bitfield location, size_t size,
                           void *host, cl_int *error) {
    ADMIT_CREATION(CORE);
    return create(context, location & 1 ? PINNED_BUFFER : PLAIN_BUFFER,
                  flags | (location & 1 ? CL_MEM_ALLOC_HOST_PTR : 0), size, host, error);
}

static cl_mem on_clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                              cl_mem_flags flags, size_t size, void *host,
                                              cl_int *error) {
    ADMIT_CREATION(OPENCL_2);
    bool listed = properties && properties[0];
    if (listed &&
        (properties[0] != CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT || properties[2] || !has(ADDRESSES)))
        return refuse(CL_INVALID_PROPERTY, error);
    return create(context, listed && properties[1] ? ADDRESS_BUFFER : PLAIN_BUFFER, flags, size, host,
                  error);
}

/* PoCL 7.1 walks a buffer's sub-buffers unlocked while its workers free them, so it gets an ordinary
 * buffer over the same bytes. */
static cl_mem on_clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                   const void *where, cl_int *error) {
    ADMIT_CREATION(CORE);
    LOCKED;
    struct buffer *whole = object_get(BUFFER, parent, CALLED);
    const cl_buffer_region *region = where;
    if (!whole || whole->allocation->buffer != parent)
        return refuse(CL_INVALID_MEM_OBJECT, error);
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region || region->origin > whole->size ||
        region->size > whole->size - region->origin)
        return refuse(CL_INVALID_VALUE, error);
    if (region->origin % sizeof(cl_long16) && settings.device != AS_NVIDIA)
        return refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, error);
    return create_alias(whole->allocation, bytes_of(parent), flags, region->origin, region->size,
                        error);
}

/* The layer's own reference is left out. */
static cl_uint references_to(const struct buffer *buffer) {
    cl_uint count = 0;
    next.clGetMemObjectInfo(buffer->object.raw, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL);
    if (settings.linger) {
        settings.linger--;
        count++;
    }
    return count - (buffer->allocation->buffer == buffer->object.raw);
}

static cl_int on_clGetMemObjectInfo(cl_mem raw, cl_mem_info name, QUERY_PARAMETERS) {
    ADMIT(CORE);
    LOCKED;
    if (name == CL_MEM_DEVICE_ADDRESS_EXT && !has(ADDRESSES))
        return CL_INVALID_VALUE;
    struct buffer *buffer = buffer_find(raw);
    if (name == CL_MEM_DEVICE_ADDRESS_EXT && buffer && buffer->allocation->kind == PLAIN_BUFFER)
        return CL_INVALID_OPERATION;
    if (name == CL_MEM_DEVICE_ADDRESS_EXT && settings.address)
        return ANSWER(cl_mem_device_address_ext, settings.address);
    if (name == CL_MEM_ASSOCIATED_MEMOBJECT && buffer && buffer->allocation->buffer != raw)
        return ANSWER(cl_mem, buffer->allocation->buffer);
    if (name == CL_MEM_OFFSET && buffer && buffer->allocation->buffer)
        return ANSWER(size_t, buffer->offset);
    if (name == CL_MEM_REFERENCE_COUNT && buffer)
        return ANSWER(cl_uint, references_to(buffer));
    return next.clGetMemObjectInfo(raw, name, QUERY);
}

/* ---- Commands ---- */

static struct buffer *operand(struct command *command, cl_mem raw) {
    struct buffer *buffer = command->status ? NULL : object_get(BUFFER, raw, command->function);
    if (!buffer && !command->status)
        command->status = CL_INVALID_MEM_OBJECT;
    return buffer;
}

static void touch(struct command *command, cl_mem raw, size_t offset, size_t size) {
    struct buffer *buffer = operand(command, raw);
    if (buffer)
        command_touch(command, buffer->allocation, buffer->offset + offset, size, false);
}

/* PoCL skips a read or a write whose pointer is the buffer's own first byte, whatever the offset. */
static bool starts_at(cl_mem raw, const void *pointer) {
    LOCKED;
    const struct buffer *buffer = buffer_find(raw);
    return buffer && buffer->allocation->kind == PINNED_BUFFER &&
           buffer->allocation->base + buffer->offset == pointer;
}

static cl_int on_clEnqueueReadBuffer(cl_command_queue queue, cl_mem from, cl_bool blocking,
                                     size_t offset, size_t size, void *to, ORDER_PARAMETERS) {
    struct command *command = BEGIN(CORE);
    touch(command, from, offset, size);
    command_touch_pointer(command, to, size, 0);
    command_stage(command, to, NULL, size, &blocking);
    if (offset && starts_at(from, to))
        RUN(command, next.clEnqueueCopyBuffer, from, from, offset, 0, size);
    else
        RUN(command, next.clEnqueueReadBuffer, from, CL_FALSE, offset, size, to);
    return command_end(command, blocking, event);
}

static cl_int on_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem to, cl_bool blocking,
                                      size_t offset, size_t size, const void *from, ORDER_PARAMETERS) {
    struct command *command = BEGIN(CORE);
    touch(command, to, offset, size);
    command_touch_pointer(command, from, size, 0);
    from = command_stage(command, NULL, from, size, &blocking);
    if (offset && starts_at(to, from))
        RUN(command, next.clEnqueueCopyBuffer, to, to, 0, offset, size);
    else
        RUN(command, next.clEnqueueWriteBuffer, to, CL_FALSE, offset, size, from);
    return command_end(command, blocking, event);
}

static cl_int on_clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                     size_t to_offset, size_t size, ORDER_PARAMETERS) {
    struct command *command = BEGIN(CORE);
    touch(command, from, from_offset, size);
    touch(command, to, to_offset, size);
    RUN(command, next.clEnqueueCopyBuffer, from, to, from_offset, to_offset, size);
    return command_end(command, CL_FALSE, event);
}

static cl_int on_clEnqueueFillBuffer(cl_command_queue queue, cl_mem to, const void *pattern,
                                     size_t pattern_size, size_t offset, size_t size,
                                     ORDER_PARAMETERS) {
    struct command *command = BEGIN(CORE);
    touch(command, to, offset, size);
    if (settings.device == AS_NVIDIA && offset + size > UINT32_MAX)
        report("%s reaches past 4 GiB, where NVIDIA's wraps around", CALLED);
    RUN(command, next.clEnqueueFillBuffer, to, pattern, pattern_size, offset, size);
    return command_end(command, CL_FALSE, event);
}

static cl_int on_clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count,
                                            const cl_mem *buffers, cl_mem_migration_flags flags,
                                            ORDER_PARAMETERS) {
    struct command *command = BEGIN(CORE);
    for (cl_uint at = 0; buffers && at < count; at++)
        touch(command, buffers[at], 0, 0);
    RUN(command, next.clEnqueueMigrateMemObjects, count, buffers, flags);
    return command_end(command, CL_FALSE, event);
}

static void *on_clEnqueueMapBuffer(cl_command_queue queue, cl_mem raw, cl_bool blocking,
                                   cl_map_flags flags, size_t offset, size_t size, ORDER_PARAMETERS,
                                   cl_int *error) {
    struct command *command = BEGIN(CORE);
    struct buffer *buffer = operand(command, raw);
    char *pointer = NULL;
    if (buffer) {
        struct allocation *allocation = buffer->allocation;
        command_hold(command, allocation, false);
        if (allocation->host_copy) {
            pointer = allocation->host_copy + buffer->offset + offset;
            RUN(command, next.clEnqueueReadBuffer, raw, CL_FALSE, offset, size, pointer);
        } else if (!command->status) {
            /* Only the driver knows the pointer, so even a map that is to fail must reach it. */
            poison_set(allocation, false);
            command->failure = injected_failure(CALLED);
            pointer =
                next.clEnqueueMapBuffer(queue, raw, CL_FALSE, flags, offset, size, command->wait_count,
                                        command->waits, &command->raw, &command->status);
            /* PoCL would keep the buffer for ever if its unmap were made to fail. The bytes stay. */
            if (pointer)
                next.clEnqueueUnmapMemObject(queue, raw, pointer, 0, NULL, NULL);
        }
        if (!(blocking && command->failure))
            command_map(command, allocation,
                        (struct region){buffer->offset + offset, size, flags, pointer});
    }
    cl_int status = command_end(command, blocking, event);
    refuse(status, error);
    return status ? NULL : pointer;
}

static cl_int on_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem raw, void *pointer,
                                         ORDER_PARAMETERS) {
    struct command *command = BEGIN(CORE);
    struct buffer *buffer = operand(command, raw);
    if (buffer) {
        const struct region *region = &command->unmapped;
        command_unmap(command, buffer->allocation, pointer);
        if (buffer->allocation->host_copy && region->flags != CL_MAP_READ)
            RUN(command, next.clEnqueueWriteBuffer, raw, CL_FALSE, region->offset - buffer->offset,
                region->size, pointer);
        else if (command_ready(command))
            command_mark(command);
    }
    return command_end(command, CL_FALSE, event);
}

void hook_buffers(cl_icd_dispatch *table) {
    HOOK(clCreateBuffer);
    HOOK(clCreateBufferWithProperties);
    HOOK(clCreateSubBuffer);
    HOOK(clGetMemObjectInfo);
    HOOK(clEnqueueReadBuffer);
    HOOK(clEnqueueWriteBuffer);
    HOOK(clEnqueueCopyBuffer);
    HOOK(clEnqueueFillBuffer);
    HOOK(clEnqueueMigrateMemObjects);
    HOOK(clEnqueueMapBuffer);
    HOOK(clEnqueueUnmapMemObject);
}
