/* Kernels: the memory that their arguments and declarations name, and launches. */
#include "layer.h"

/* A pointer or a buffer as it was when the kernel got it. The serial tells a new allocation at the
 * same address from the old one, which is what a driver still holds. */
struct reference {
    const void *pointer;
    cl_mem buffer;
    uint64_t serial;
    bool stuck; /* NVIDIA's: it was a pointer once, and is something else now */
};

struct references {
    struct reference *items;
    size_t count;
};

enum { ARGUMENTS, SVM_LIST, USM_LIST, ADDRESS_LIST, LIST_COUNT };

struct kernel {
    struct object object;
    const struct built_in *built_in;
    struct references lists[LIST_COUNT];
    uint64_t serial;  /* 0 until it is launched */
    unsigned reaches; /* kinds of USM whose indirect flag is set */
};

static void drop_kernel(struct object *object) {
    struct kernel *kernel = (struct kernel *)object;
    for (int list = 0; list < LIST_COUNT; list++)
        free(kernel->lists[list].items);
    free(kernel);
}

static void reset(struct references *list, size_t count) {
    free(list->items);
    *list = (struct references){must(calloc(count + 1, sizeof *list->items)), count};
}

cl_kernel kernel_add(cl_kernel raw, const struct built_in *built_in) {
    LOCKED;
    struct kernel *kernel = object_add(KERNEL, raw, sizeof *kernel, drop_kernel);
    if (kernel) {
        cl_uint count = 0;
        next.clGetKernelInfo(raw, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
        reset(&kernel->lists[ARGUMENTS], count);
        kernel->built_in = built_in;
    }
    return raw;
}

/* A pointer just past an allocation is valid too. */
static struct allocation *allocation_for(const void *pointer) {
    struct allocation *allocation = allocation_at(pointer);
    return allocation ? allocation : allocation_at((const char *)pointer - 1);
}

static bool refer(struct reference *reference, cl_kernel kernel, const void *pointer, unsigned kinds,
                  const char *function) {
    cl_context context = NULL;
    next.clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), (void *)&context, NULL);
    struct allocation *allocation = pointer ? allocation_for(pointer) : NULL;
    if (pointer && (!allocation || !(allocation->kind & kinds) || allocation->context != context)) {
        report("%s got %p, which is not memory of the right kind and context", function, pointer);
        return false;
    }
    *reference = (struct reference){.pointer = pointer, .serial = allocation ? allocation->serial : 0};
    return true;
}

cl_int kernel_set_pointer(cl_kernel raw, cl_uint index, const void *pointer, unsigned kinds,
                          const char *function) {
    LOCKED;
    struct kernel *kernel = object_get(KERNEL, raw, function);
    struct reference reference;
    if (!kernel)
        return CL_INVALID_KERNEL;
    if (!refer(&reference, raw, pointer, kinds, function))
        return CL_INVALID_ARG_VALUE;
    if (settings.device == AS_NVIDIA && !pointer)
        return CL_SUCCESS;
    /* PoCL treats all pointer arguments alike. */
    cl_int status = next.clSetKernelArgSVMPointer(raw, index, pointer);
    if (!status)
        kernel->lists[ARGUMENTS].items[index] = reference;
    return status;
}

cl_kernel_arg_address_qualifier kernel_space(cl_kernel kernel, cl_uint index) {
    cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_GLOBAL;
    next.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    return space;
}

static cl_int on_clSetKernelArg(cl_kernel raw, cl_uint index, size_t size, const void *value) {
    ADMIT(CORE);
    LOCKED;
    struct kernel *kernel = object_get(KERNEL, raw, CALLED);
    if (kernel && !value && follows(NO_NULL_VALUE) &&
        kernel_space(raw, index) != CL_KERNEL_ARG_ADDRESS_LOCAL)
        return CL_INVALID_ARG_VALUE;
    cl_int status = kernel ? next.clSetKernelArg(raw, index, size, value) : CL_INVALID_KERNEL;
    if (status)
        return status;
    cl_mem handle = NULL;
    if (value && size == sizeof(cl_mem))
        memcpy((void *)&handle, value, size);
    struct buffer *buffer = buffer_find(handle);
    struct reference *argument = &kernel->lists[ARGUMENTS].items[index];
    bool stuck = settings.device == AS_NVIDIA && (argument->pointer || argument->stuck);
    *argument = buffer && kernel_space(raw, index) != CL_KERNEL_ARG_ADDRESS_PRIVATE
                    ? (struct reference){.buffer = handle, .serial = buffer->allocation->serial}
                    : (struct reference){0};
    argument->stuck = stuck;
    return CL_SUCCESS;
}

/* ---- Declarations ---- */

static cl_int set_list(struct kernel *kernel, int list, unsigned kinds, size_t size,
                       const void *const *pointers) {
    /* AMD's and Arm's drivers refuse an empty list. */
    if (!size || !pointers || size % sizeof *pointers)
        return CL_INVALID_VALUE;
    struct references fresh = {0};
    reset(&fresh, size / sizeof *pointers);
    for (size_t at = 0; at < fresh.count; at++) {
        if (!pointers[at] ||
            !refer(&fresh.items[at], kernel->object.raw, pointers[at], kinds, "clSetKernelExecInfo")) {
            free(fresh.items);
            return CL_INVALID_VALUE;
        }
    }
    free(kernel->lists[list].items);
    kernel->lists[list] = fresh;
    return CL_SUCCESS;
}

static cl_int set_flag(struct kernel *kernel, enum kind kind, size_t size, const cl_bool *on) {
    if (!on || size != sizeof *on)
        return CL_INVALID_VALUE;
    kernel->reaches = *on ? kernel->reaches | kind : kernel->reaches & ~kind;
    return CL_SUCCESS;
}

static bool is_queued(const struct kernel *kernel) {
    queues_reap();
    for (const struct queue *queue = queues; kernel->serial && queue; queue = queue->next)
        for (const struct command *command = queue->oldest; command; command = command->next)
            if (command->kernel == kernel->serial)
                return true;
    return false;
}

/* PoCL needs no declaration, so none is passed on. */
static cl_int on_clSetKernelExecInfo(cl_kernel raw, cl_kernel_exec_info name, size_t size,
                                     const void *value) {
    bool svm =
        name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM;
    ADMIT(svm ? SVM : name == CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT ? ADDRESSES : USM);
    LOCKED;
    struct kernel *kernel = object_get(KERNEL, raw, CALLED);
    if (!kernel)
        return CL_INVALID_KERNEL;
    const void *const *pointers = (const void *const *)value;
    if (settings.device == AS_NVIDIA && name == CL_KERNEL_EXEC_INFO_SVM_PTRS && is_queued(kernel))
        report("list under queued work: %s replaces the SVM pointers of an unfinished launch", CALLED);
    switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS: return set_list(kernel, SVM_LIST, ANY_SVM, size, pointers);
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL: return set_list(kernel, USM_LIST, ANY_USM, size, pointers);
    case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT:
        return set_list(kernel, ADDRESS_LIST, ADDRESS_BUFFER, size, pointers);
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL: return set_flag(kernel, HOST_USM, size, value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
        return set_flag(kernel, DEVICE_USM, size, value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        return set_flag(kernel, SHARED_USM, size, value);
    default: return CL_INVALID_VALUE;
    }
}

/* ---- Launches ---- */

/* Only the byte that a reference names must be unmapped: its neighbours may be other arrays. */
static void use(struct command *command, const struct reference *reference, bool argument) {
    if (!command->status && reference->stuck)
        command->status = CL_INVALID_KERNEL_ARGS;
    if (command->status || !reference->serial)
        return;
    struct buffer *buffer = buffer_find(reference->buffer);
    struct allocation *allocation = reference->pointer ? allocation_for(reference->pointer)
                                    : buffer           ? buffer->allocation
                                                       : NULL;
    if (!allocation || allocation->serial != reference->serial) {
        report("freed memory: the %s of a launched kernel still name %p",
               argument ? "arguments" : "declarations",
               reference->pointer ? reference->pointer : (void *)reference->buffer);
        command->status = CL_INVALID_KERNEL_ARGS;
    } else if (buffer) {
        command_touch(command, allocation, buffer->offset, 1, false);
    } else {
        command_touch(command, allocation,
                      (size_t)((const char *)reference->pointer - allocation->base), 1, true);
    }
}

static cl_int check_range(const struct built_in *built_in, cl_uint dimensions, const size_t *size) {
    if (dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    for (cl_uint axis = 0; size && axis < dimensions; axis++)
        if (size[axis] > built_in->max_size[axis])
            return CL_INVALID_GLOBAL_WORK_SIZE;
    return CL_SUCCESS;
}

static cl_int on_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel raw, cl_uint dimensions,
                                        const size_t *offset, const size_t *size, const size_t *local,
                                        ORDER_PARAMETERS) {
    struct command *command = BEGIN(CORE);
    struct kernel *kernel = object_get(KERNEL, raw, CALLED);
    if (!kernel) {
        command->status = CL_INVALID_KERNEL;
        return command_end(command, CL_FALSE, event);
    }
    command->kernel = kernel->serial = kernel->serial ? kernel->serial : command->number;
    if (kernel->built_in && !command->status)
        command->status = check_range(kernel->built_in, dimensions, size);
    for (int list = 0; list < LIST_COUNT; list++)
        for (size_t at = 0; at < kernel->lists[list].count; at++)
            use(command, &kernel->lists[list].items[at], list == ARGUMENTS);
    if (settings.device == AS_NVIDIA || (kernel->reaches & DEVICE_USM))
        command_reach_indirectly(command);
    RUN(command, next.clEnqueueNDRangeKernel, raw, dimensions, offset, size, local);
    return command_end(command, CL_FALSE, event);
}

/* ---- Queries ---- */

static const struct built_in *built_in_of(cl_kernel raw, const char *function) {
    LOCKED;
    struct kernel *kernel = object_get(KERNEL, raw, function);
    return kernel ? kernel->built_in : NULL;
}

static cl_kernel on_clCloneKernel(cl_kernel raw, cl_int *error) {
    ADMIT_CREATION(OPENCL_2);
    LOCKED;
    struct kernel *original = object_get(KERNEL, raw, CALLED);
    if (!original)
        return refuse(CL_INVALID_KERNEL, error);
    cl_kernel clone = kernel_add(next.clCloneKernel(raw, error), original->built_in);
    struct kernel *copy = clone ? object_get(KERNEL, clone, CALLED) : NULL;
    for (int list = 0; copy && list < LIST_COUNT; list++) {
        reset(&copy->lists[list], original->lists[list].count);
        for (size_t at = 0; at < copy->lists[list].count; at++)
            copy->lists[list].items[at] = original->lists[list].items[at];
        copy->reaches = original->reaches;
    }
    return clone;
}

static cl_int on_clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, QUERY_PARAMETERS) {
    ADMIT(CORE);
    const struct built_in *built_in = built_in_of(kernel, CALLED);
    if (built_in && name == CL_KERNEL_FUNCTION_NAME)
        return ANSWER_TEXT(built_in->name);
    return next.clGetKernelInfo(kernel, name, QUERY);
}

static cl_int on_clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                    QUERY_PARAMETERS) {
    ADMIT(CORE);
    return next.clGetKernelArgInfo(kernel, index, name, QUERY);
}

static cl_int on_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                          cl_kernel_work_group_info name, QUERY_PARAMETERS) {
    ADMIT(CORE);
    const struct built_in *built_in = built_in_of(kernel, CALLED);
    if (name != CL_KERNEL_GLOBAL_WORK_SIZE)
        return next.clGetKernelWorkGroupInfo(kernel, device, name, QUERY);
    return built_in ? answer(built_in->max_size, sizeof built_in->max_size, QUERY) : CL_INVALID_VALUE;
}

void hook_kernels(cl_icd_dispatch *table) {
    HOOK(clSetKernelArg);
    HOOK(clSetKernelExecInfo);
    HOOK(clEnqueueNDRangeKernel);
    HOOK(clCloneKernel);
    HOOK(clGetKernelInfo);
    HOOK(clGetKernelArgInfo);
    HOOK(clGetKernelWorkGroupInfo);
}
