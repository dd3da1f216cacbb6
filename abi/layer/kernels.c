/* The program's kernels. OpenCL lets one thread at a time set a kernel's arguments, so that takes no lock. */
#include "kernels.h"
#include "foreign.h"
#include "platform/quirks.h"
#include <stdlib.h>
#include <string.h>

struct records kernels;

#define ASK(raw, what, type, answer)                                                                   \
    UCL_DRIVER(clGetKernelInfo, raw, what, sizeof(type), (void *)&(answer), NULL)

/* ---- Arguments ---- */

static bool is_live(const struct context *context, const void *pointer) {
    struct ucl_found found;
    return context_has(context, pointer, &found) && found.state == UCL_LIVE &&
           ucl_offset(pointer, found.base) <= found.size;
}

/* Any device takes the end of an allocation, and the program's own SVM. */
static int32_t bind_usm(const struct kernel *kernel, cl_kernel raw, cl_uint index, const void *pointer,
                        struct ucl_bound *bound) {
    struct context *context = kernel->context;
    struct ucl_memory *memory = context->core->memory;
    int32_t status = ucl_bind_pointer(memory, raw, index, pointer, bound);
    if (status == USMCL_ERROR_POINTER &&
        (has_host_addresses(context->core->device) || is_live(context, (const char *)pointer - 1) ||
         source_of(context, pointer) == UCL_OTHERS_SVM))
        status = ucl_bind_address(memory, raw, index, pointer, bound);
    return status && !ucl_is_shortage(status) ? CL_INVALID_ARG_VALUE : status;
}

static void note(struct kernel *kernel, cl_uint index, int form, const void *pointer,
                 struct ucl_bound bound) {
    struct argument *argument = &kernel->arguments[index];
    kernel->migrating += bound.migrates - argument->bound.migrates;
    if (argument->bound.piece && argument->bound.piece != bound.piece)
        ucl_unbind(&argument->bound);
    argument->form = form;
    argument->pointer = pointer;
    argument->bound = bound;
    argument->had_address |= bound.by_address || (form == AS_SVM && pointer);
    kernel->was_stuck |= kernel->sticks && argument_is_stuck(argument);
}

static int32_t set_usm(struct kernel *kernel, cl_uint index, const void *pointer) {
    if (index >= kernel->count)
        return ucl_fail(CL_INVALID_ARG_INDEX, "the kernel has no argument %u", index);
    if (!kernel->uses_usm)
        UCL_TRY(context_open(kernel->context));
    struct argument *argument = &kernel->arguments[index];
    if (kernel->context->is_plain_svm && argument->form == AS_USM && pointer && argument->pointer) {
        argument->bound.pointer = NULL;
        argument->pointer = pointer;
        return UCL_DRIVER(clSetKernelArgSVMPointer, kernel->raw, index, pointer);
    }
    struct ucl_bound bound = argument->bound;
    UCL_TRY(bind_usm(kernel, kernel->raw, index, pointer, &bound));
    note(kernel, index, AS_USM, pointer, bound);
    kernel->uses_usm = true;
    return 0;
}

cl_int CL_API_CALL on_clSetKernelArgMemPointerINTEL(cl_kernel raw, cl_uint index, const void *pointer) {
    struct kernel *kernel = record_find(&kernels, raw);
    return conclude(
        "clSetKernelArgMemPointerINTEL",
        kernel ? set_usm(kernel, index, pointer)
               : ucl_fail(CL_INVALID_KERNEL, "%p is no kernel of a device with USM", (void *)raw));
}

static cl_int CL_API_CALL on_clSetKernelArgSVMPointer(cl_kernel raw, cl_uint index,
                                                      const void *pointer) {
    struct kernel *kernel = record_find(&kernels, raw);
    struct ucl_found found;
    if (!kernel)
        return ucl_cl.clSetKernelArgSVMPointer(raw, index, pointer);
    if (pointer ? context_has(kernel->context, pointer, &found) : kernel->uses_usm)
        return conclude("clSetKernelArgSVMPointer", set_usm(kernel, index, pointer));
    cl_int code = ucl_cl.clSetKernelArgSVMPointer(kernel->raw, index, pointer);
    if (!code && index < kernel->count)
        note(kernel, index, AS_SVM, pointer, (struct ucl_bound){0});
    return code;
}

static cl_int set_value(struct kernel *kernel, cl_uint index, size_t size, const void *value) {
    if (kernel->context->core && kernel->context->core->memory->migration.blocks)
        bring_for_driver(value, size);
    cl_int code = ucl_cl.clSetKernelArg(kernel->raw, index, size, value);
    if (code || index >= kernel->count)
        return code;
    struct argument *argument = &kernel->arguments[index];
    if (argument->form != AS_VALUE)
        note(kernel, index, AS_VALUE, NULL, (struct ucl_bound){0});
    if (!kernel->sticks)
        return CL_SUCCESS;
    argument->size = size;
    argument->bytes.size = argument->bytes.failed = 0;
    if (value)
        ucl_text_append(&argument->bytes, value, size);
    return argument->bytes.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static cl_int CL_API_CALL on_clSetKernelArg(cl_kernel raw, cl_uint index, size_t size,
                                            const void *value) {
    struct kernel *kernel = record_find(&kernels, raw);
    return kernel ? set_value(kernel, index, size, value)
                  : ucl_cl.clSetKernelArg(raw, index, size, value);
}

/* ---- Declarations ---- */

static int32_t begin_declaring(struct kernel *kernel) {
    UCL_TRY(context_open(kernel->context));
    kernel->uses_usm = true;
    /* Core has not seen its launches so far. */
    if (!kernel->declares)
        kernel->declared.launched = UCL_NO_TIME;
    kernel->declares = kernel->context->core->memory->lists[0].name;
    kernel->declared.version = 0;
    return 0;
}

static int32_t set_switch(struct kernel *kernel, uint32_t kind, size_t size, const cl_bool *on) {
    if (!on || size != sizeof *on)
        return ucl_fail(CL_INVALID_VALUE, "the value is not a cl_bool");
    UCL_TRY(context_open(kernel->context));
    UCL_TRY(kind_check(kernel->context->core, context_kind(kernel->context, kind), false));
    uint32_t kinds = *on ? kernel->kinds | 1U << kind : kernel->kinds & ~(1U << kind);
    if (kinds != kernel->kinds)
        UCL_TRY(begin_declaring(kernel));
    kernel->kinds = kinds;
    return 0;
}

static void replace(struct ucl_text *list, struct ucl_text fresh) {
    free(list->data);
    *list = fresh;
}

static int32_t set_usm_list(struct kernel *kernel, size_t size, const void *pointers) {
    struct ucl_text fresh = {0};
    if (size % sizeof(void *) || (size && !pointers))
        return ucl_fail(CL_INVALID_VALUE, "the value is not an array of pointers");
    UCL_TRY(begin_declaring(kernel));
    ucl_text_append(&fresh, pointers, size);
    if (fresh.failed)
        return ucl_fail_memory();
    replace(&kernel->lists[LISTED_USM], fresh);
    return 0;
}

/* The driver checks the program's own SVM now. Its list is set again at the launch, with our blocks. */
static int32_t set_svm_list(struct kernel *kernel, size_t size, const void *const *pointers) {
    struct ucl_text ours = {0}, theirs = {0};
    struct ucl_found found;
    for (size_t i = 0; pointers && size % sizeof *pointers == 0 && i < size / sizeof *pointers; i++)
        ucl_text_append(context_has(kernel->context, pointers[i], &found) ? &ours : &theirs,
                        (const void *)&pointers[i], sizeof *pointers);
    int32_t status = ours.failed || theirs.failed ? ucl_fail_memory() : 0;
    if (!status && (!ours.size || theirs.size)) {
        ucl_declared_forget(&kernel->declared);
        status = UCL_DRIVER(clSetKernelExecInfo, kernel->raw, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                            ours.size ? theirs.size : size,
                            ours.size ? theirs.data : (const void *)pointers);
    }
    if (!status && (ours.size || kernel->declares))
        status = begin_declaring(kernel);
    if (status) {
        free(ours.data);
        free(theirs.data);
        return status;
    }
    replace(&kernel->lists[USM_LISTED_AS_SVM], ours);
    replace(&kernel->lists[LISTED_SVM], theirs);
    return 0;
}

static int32_t declare(struct kernel *kernel, cl_kernel_exec_info what, size_t size,
                       const void *value) {
    switch (what) {
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
        return set_switch(kernel, USMCL_KIND_HOST, size, value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
        return set_switch(kernel, USMCL_KIND_DEVICE, size, value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        return set_switch(kernel, USMCL_KIND_SHARED, size, value);
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL: return set_usm_list(kernel, size, value);
    case CL_KERNEL_EXEC_INFO_SVM_PTRS: return set_svm_list(kernel, size, (const void *const *)value);
    default: return UCL_DRIVER(clSetKernelExecInfo, kernel->raw, what, size, value);
    }
}

static cl_int CL_API_CALL on_clSetKernelExecInfo(cl_kernel raw, cl_kernel_exec_info what, size_t size,
                                                 const void *value) {
    struct kernel *kernel = record_find(&kernels, raw);
    return kernel ? conclude("clSetKernelExecInfo", declare(kernel, what, size, value))
                  : ucl_cl.clSetKernelExecInfo(raw, what, size, value);
}

/* ---- A kernel that stands in ---- */

int32_t kernel_name(struct kernel *kernel) {
    size_t size = 0;
    if (kernel->name)
        return 0;
    UCL_TRY(UCL_DRIVER(clGetKernelInfo, kernel->raw, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size));
    char *name = malloc(size);
    int32_t status =
        name ? UCL_DRIVER(clGetKernelInfo, kernel->raw, CL_KERNEL_FUNCTION_NAME, size, name, NULL)
             : ucl_fail_memory();
    if (status)
        free(name);
    else
        kernel->name = name;
    return status;
}

static int32_t set_again(const struct kernel *kernel, cl_kernel raw, cl_uint index) {
    const struct argument *argument = &kernel->arguments[index];
    switch (argument->form) {
    case AS_VALUE:
        return UCL_DRIVER(clSetKernelArg, raw, index, argument->size,
                          argument->bytes.size ? argument->bytes.data : NULL);
    case AS_SVM:
    case AS_USM:
        return argument->pointer
                   ? UCL_DRIVER(clSetKernelArgSVMPointer, raw, index, argument->pointer)
                   : UCL_DRIVER(clSetKernelArg, raw, index, sizeof(cl_mem), (void *)&(cl_mem){NULL});
    default: return 0;
    }
}

static void let_stand_in_go(struct kernel *kernel) {
    if (kernel->raw != kernel->record.handle)
        ucl_cl.clReleaseKernel(kernel->raw);
}

int32_t kernel_renew(struct kernel *kernel) {
    const struct ucl_text *svm = &kernel->lists[LISTED_SVM];
    cl_program program = NULL;
    cl_int code = 0;
    UCL_TRY(kernel_name(kernel));
    UCL_TRY(ASK(kernel->raw, CL_KERNEL_PROGRAM, cl_program, program));
    cl_kernel fresh = ucl_cl.clCreateKernel(program, kernel->name, &code);
    UCL_TRY(ucl_driver(code, "clCreateKernel"));
    int32_t status = svm->size ? UCL_DRIVER(clSetKernelExecInfo, fresh, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                            svm->size, svm->data)
                               : 0;
    for (cl_uint i = 0; !status && i < kernel->count; i++)
        status = set_again(kernel, fresh, i);
    if (status) {
        ucl_cl.clReleaseKernel(fresh);
        return status;
    }
    let_stand_in_go(kernel);
    kernel->raw = fresh;
    kernel->declared = (struct ucl_declared){0};
    for (cl_uint i = 0; i < kernel->count; i++)
        kernel->arguments[i].had_address = kernel->arguments[i].pointer;
    return 0;
}

/* The size of its local memory depends on the arguments. */
static cl_int CL_API_CALL on_clGetKernelWorkGroupInfo(cl_kernel raw, cl_device_id device,
                                                      cl_kernel_work_group_info what,
                                                      QUERY_PARAMETERS) {
    struct kernel *kernel = what == CL_KERNEL_LOCAL_MEM_SIZE ? record_find(&kernels, raw) : NULL;
    if (!kernel)
        return ucl_cl.clGetKernelWorkGroupInfo(raw, device, what, QUERY);
    ucl_mutex_lock(&kernel->lock);
    cl_int code = ucl_cl.clGetKernelWorkGroupInfo(kernel->raw, device, what, QUERY);
    ucl_mutex_unlock(&kernel->lock);
    return code;
}

/* ---- Records ---- */

static void destroy(struct ucl_object *object) {
    struct kernel *kernel = (struct kernel *)object;
    record_remove(&kernels, &kernel->record);
    let_stand_in_go(kernel);
    for (cl_uint i = 0; i < kernel->count; i++) {
        ucl_unbind(&kernel->arguments[i].bound);
        free(kernel->arguments[i].bytes.data);
    }
    for (size_t i = 0; i < LISTS; i++)
        free(kernel->lists[i].data);
    record_release(kernel->context);
    free((void *)kernel->pointers);
    free(kernel->name);
    free(kernel);
}

static int32_t enter(cl_kernel raw) {
    cl_context raw_context = NULL;
    struct context *context = NULL;
    cl_uint count = 0;
    if (!raw || !some_device_served)
        return 0;
    UCL_TRY(ASK(raw, CL_KERNEL_CONTEXT, cl_context, raw_context));
    UCL_TRY(ASK(raw, CL_KERNEL_NUM_ARGS, cl_uint, count));
    UCL_TRY(context_find(raw_context, &context));
    if (!context)
        return 0;
    struct kernel *kernel = calloc(1, sizeof *kernel + count * sizeof(struct argument));
    if (!kernel) {
        record_release(context);
        return ucl_fail_memory();
    }
    kernel->context = context;
    kernel->raw = raw;
    kernel->sticks = context_member(context, NULL)->served->quirks & UCL_QUIRK_ADDRESS_ARGUMENTS_STICK;
    kernel->count = count;
    record_hold(record_add(&kernels, &kernel->record, raw, destroy));
    return 0;
}

static cl_int CL_API_CALL on_clRetainKernel(cl_kernel raw) {
    record_hold(record_get(&kernels, raw));
    return ucl_cl.clRetainKernel(raw);
}

/* The record goes first, since a new kernel may get the same handle. */
static cl_int CL_API_CALL on_clReleaseKernel(cl_kernel raw) {
    record_let_go(record_find(&kernels, raw));
    return ucl_cl.clReleaseKernel(raw);
}

static cl_kernel hand_out(const char *function, cl_kernel raw, int32_t status, cl_int *error) {
    if (!status)
        return raw;
    on_clReleaseKernel(raw);
    return conclude_with(function, status, NULL, error);
}

static cl_kernel CL_API_CALL on_clCreateKernel(cl_program program, const char *name, cl_int *error) {
    cl_kernel raw = ucl_cl.clCreateKernel(program, name, error);
    return hand_out("clCreateKernel", raw, enter(raw), error);
}

static cl_int CL_API_CALL on_clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *made,
                                                      cl_uint *made_count) {
    cl_uint own_count = 0, *count = made_count ? made_count : &own_count;
    cl_int code = ucl_cl.clCreateKernelsInProgram(program, room, made, count);
    int32_t status = 0;
    for (cl_uint i = 0; !code && made && !status && i < *count; i++)
        status = enter(made[i]);
    for (cl_uint i = 0; status && i < *count; i++)
        on_clReleaseKernel(made[i]);
    return status ? conclude("clCreateKernelsInProgram", status) : code;
}

static bool copy_text(struct ucl_text *to, const struct ucl_text *from) {
    *to = (struct ucl_text){0};
    if (from->size)
        ucl_text_append(to, from->data, from->size);
    return !to->failed;
}

static int32_t copy_state(struct kernel *clone, const struct kernel *original) {
    bool whole = true;
    clone->uses_usm = original->uses_usm;
    clone->declares = original->declares;
    clone->was_stuck = original->was_stuck;
    clone->migrating = original->migrating;
    clone->kinds = original->kinds;
    for (size_t i = 0; i < LISTS; i++)
        whole &= copy_text(&clone->lists[i], &original->lists[i]);
    for (cl_uint i = 0; i < clone->count; i++) {
        clone->arguments[i] = original->arguments[i];
        whole &= copy_text(&clone->arguments[i].bytes, &original->arguments[i].bytes);
        if (clone->arguments[i].bound.piece)
            ucl_cl.clRetainMemObject(clone->arguments[i].bound.piece);
    }
    return whole ? 0 : ucl_fail_memory();
}

static cl_kernel CL_API_CALL on_clCloneKernel(cl_kernel raw, cl_int *error) {
    struct kernel *original = record_find(&kernels, raw);
    if (!original)
        return ucl_cl.clCloneKernel(raw, error);
    ucl_mutex_lock(&original->lock);
    cl_kernel clone = ucl_cl.clCloneKernel(original->raw, error);
    int32_t status = enter(clone);
    if (!status && clone)
        status = copy_state(record_find(&kernels, clone), original);
    ucl_mutex_unlock(&original->lock);
    return hand_out("clCloneKernel", clone, status, error);
}

void hook_kernels(cl_icd_dispatch *table) {
    HOOK(clCreateKernel);
    HOOK(clCreateKernelsInProgram);
    HOOK(clCloneKernel);
    HOOK(clRetainKernel);
    HOOK(clReleaseKernel);
    HOOK(clGetKernelWorkGroupInfo);
    HOOK(clSetKernelArg);
    HOOK(clSetKernelArgSVMPointer);
    HOOK(clSetKernelExecInfo);
}
