/* Copies and fills within one context, as commands. */
#ifndef UCL_MEMORY_TRANSFER_H
#define UCL_MEMORY_TRANSFER_H

#include "memory/piece.h"

#define UCL_DESTINATION "the destination "
#define UCL_SOURCE "the source "

/* With a NULL order these four come after all work so far, and block. In the first, a side's owner may be
 * another context whose memory this one's driver can reach; the caller keeps that memory from reuse. */
int32_t ucl_copy_between(struct ucl_memory *memory, struct ucl_memory *const owners[2], void *to,
                         const void *from, size_t size, const struct ucl_order *order);

static inline int32_t ucl_copy_directly(struct ucl_memory *memory, void *to, const void *from,
                                        size_t size, const struct ucl_order *order) {
    return ucl_copy_between(memory, (struct ucl_memory *[]){memory, memory}, to, from, size, order);
}

/* What a caller knows of one side of a copy. */
enum ucl_source { UCL_LOOK_UP, UCL_HOST_MEMORY, UCL_OTHERS_SVM };

int32_t ucl_copy_known(struct ucl_memory *memory, const enum ucl_source sources[2], void *to,
                       const void *from, size_t size, const struct ucl_order *order);

int32_t ucl_fill(struct ucl_memory *memory, void *destination, const void *pattern, size_t pattern_size,
                 size_t size, const struct ucl_order *order);

/* Host memory from malloc that a blocking call's commands use. */
struct ucl_bounce {
    struct ucl_bounce *next;
    _Alignas(16) char bytes[];
};

/* Frees it now, or with the context if `status` is a failure and those commands may still run. */
void ucl_bounce_discard(struct ucl_memory *memory, struct ucl_bounce *bounce, int32_t status);
void ucl_bounces_close(struct ucl_memory *memory);

#endif
