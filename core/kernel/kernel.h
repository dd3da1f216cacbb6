/* Kernels: each is made with its program, and lives as long. */
#ifndef UCL_KERNEL_KERNEL_H
#define UCL_KERNEL_KERNEL_H

#include "kernel/program.h"
#include "kernel/range.h"
#include "memory/binding.h"

/* What one parameter of the cl_kernel was last set to. Zeros say that nothing is known. */
struct ucl_setting {
    usmcl_arg accepted; /* the same argument again needs no check */
    struct ucl_bound bound;
    bool had_address; /* at any time: see UCL_QUIRK_ADDRESS_ARGUMENTS_STICK */
};

struct ucl_kernel {
    struct ucl_program *program;
    struct ucl_entry *entry;
    cl_kernel raw;
    struct ucl_limits limits;
    size_t preferred_multiple;
    cl_ulong local_memory, private_memory;
    atomic_bool lent;
    /* The timeline's lock guards these, the entry's signature and the arguments of `launched`. */
    cl_kernel launched; /* `raw`, or a fresh one in its place */
    struct ucl_setting *settings;
    struct ucl_declared declared;
};

/* Makes the catalog and the kernels of a built program. Close them after a failure too. */
int32_t ucl_kernels_open(struct ucl_program *program);
void ucl_kernels_close(struct ucl_program *program);
/* Puts what another catalog says about the same kernels in place of what the driver said. */
int32_t ucl_kernels_learn(struct ucl_program *program, const struct ucl_catalog *known);

/* Makes the next launch check and set everything. The timeline's lock is held. */
void ucl_kernel_forget(struct ucl_kernel *kernel);
/* The same, on a new cl_kernel. */
int32_t ucl_kernel_renew(struct ucl_kernel *kernel);

int32_t ucl_kernel_find(struct ucl_program *program, const char *name, struct ucl_kernel **kernel);
int32_t ucl_kernel_describe(struct ucl_kernel *kernel, usmcl_kernel_info *info);
int32_t ucl_kernel_parameter(struct ucl_kernel *kernel, uint32_t index, usmcl_parameter_info *info);
int32_t ucl_kernel_declare(struct ucl_kernel *kernel, const char *parameters);
int32_t ucl_kernel_max_size(const struct ucl_kernel *kernel, size_t *size);

int32_t ucl_kernel_launch(struct ucl_kernel *kernel, const usmcl_arg *args, size_t count,
                          const usmcl_launch *launch, const struct ucl_order *order);

#endif
