/* Allocation and free. */
#ifndef UCL_MEMORY_ALLOCATE_H
#define UCL_MEMORY_ALLOCATE_H

#include "memory/state.h"

/* How an allocation may wait, and have garbage collected. It fits two registers. */
struct ucl_manner {
    bool stepped;     /* as usmcl_alloc_step; otherwise to the end, and with the context's collector */
    bool unpaced;     /* it waits for the device only when memory is short */
    usmcl_step *step; /* NULL if it must not wait at all */
};

int32_t ucl_kind_describe(struct ucl_memory *memory, uint32_t kind, usmcl_kind_info *info);
int32_t ucl_alloc(struct ucl_memory *memory, uint32_t kind, size_t size,
                  const usmcl_alloc_options *options, struct ucl_manner manner, void **pointer);
int32_t ucl_free(struct ucl_memory *memory, void *pointer);

#endif
