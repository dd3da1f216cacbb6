/* The program's kernels: which USM their arguments and declarations name. */
#ifndef UCL_LAYER_KERNELS_H
#define UCL_LAYER_KERNELS_H

#include "contexts.h"
#include "memory/binding.h"
#include "memory/declare.h"
#include "support/text.h"

struct argument {
    enum { UNSET, AS_VALUE, AS_SVM, AS_USM } form;
    const void *pointer; /* for the last two */
    struct ucl_bound bound;
    bool had_address;
    /* A value is kept only where a kernel may have to be made again. Local memory has a size alone. */
    size_t size;
    struct ucl_text bytes;
};

/* Arrays of pointers that the program has declared. */
enum { LISTED_USM, USM_LISTED_AS_SVM, LISTED_SVM, LISTS };

struct kernel {
    struct record record;
    struct context *context;
    cl_kernel raw;  /* what the driver is given: the program's, until a new one has to stand in */
    bool sticks;    /* the driver has UCL_QUIRK_ADDRESS_ARGUMENTS_STICK */
    bool was_stuck; /* one of its arguments has met that quirk */
    bool uses_usm;  /* it has been given some, so the context is open */
    bool declares;  /* the driver's lists are ours to set */
    int migrating;  /* how many of its arguments are in migrating memory */
    uint32_t kinds; /* as in struct ucl_reach, but the program's kinds */
    struct ucl_text lists[LISTS];

    struct ucl_mutex lock; /* for launches, which change the four below and `raw` */
    struct ucl_declared declared;
    const void **pointers;
    size_t pointer_room;
    char *name;

    cl_uint count;
    struct argument arguments[];
};

extern struct records kernels;

static inline bool argument_is_stuck(const struct argument *argument) {
    return argument->had_address && argument->form != AS_SVM && !argument->bound.by_address;
}

int32_t kernel_name(struct kernel *kernel);
/* Puts a new cl_kernel with the same arguments in the place of `raw`. */
int32_t kernel_renew(struct kernel *kernel);

__typeof__(clSetKernelArgMemPointerINTEL) on_clSetKernelArgMemPointerINTEL;
void hook_kernels(cl_icd_dispatch *table);

#endif
