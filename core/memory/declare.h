/* Telling a kernel which blocks it may reach through stored pointers. */
#ifndef UCL_MEMORY_DECLARE_H
#define UCL_MEMORY_DECLARE_H

#include "memory/state.h"

/* What a cl_kernel was last told. It starts as zeros. */
struct ucl_declared {
    bool flags, narrow; /* the switches are set; and for a launch with `uses` */
    uint64_t version;   /* of the pool, whose blocks its lists hold; 0 if they hold anything else */
    uint64_t digests[UCL_BLOCK_LISTS]; /* of those lists, under UCL_QUIRK_READS_LISTS_LATE */
    uint64_t launched;                 /* no launch of it has a later time */
};

/* For when someone else may have told it something. */
static inline void ucl_declared_forget(struct ucl_declared *declared) {
    *declared = (struct ucl_declared){.launched = declared->launched};
}

void ucl_lists_open(struct ucl_memory *memory);
void ucl_lists_close(struct ucl_memory *memory);

/* For a command's `prepare`. With NULL for `uses` it declares everything. It gives USMCL_AGAIN if a list has to
 * change that an unfinished launch may still read: then call it with a new cl_kernel. */
int32_t ucl_declare(struct ucl_memory *memory, cl_kernel kernel, const void *const *uses, size_t count,
                    struct ucl_declared *declared);

/* What a kernel may reach, in the terms of the USM extension. */
struct ucl_reach {
    uint32_t kinds;              /* all memory of a kind, for each bit 1 << kind */
    const void *const *pointers; /* those in no live allocation are passed over */
    size_t count;
    const void *const *svm; /* other code's, which shares a list with our own */
    size_t svm_count;
};

/* The same for providers that have lists and no switches. Zero the `version` when the reach changes. */
int32_t ucl_declare_reach(struct ucl_memory *memory, cl_kernel kernel, const struct ucl_reach *reach,
                          struct ucl_declared *declared);

#endif
