/* Large copies between ordinary host memory and a GPU, pipelined through pinned memory. */
#ifndef UCL_MEMORY_STAGING_H
#define UCL_MEMORY_STAGING_H

#include "memory/state.h"

#define UCL_SMALLEST_PIPELINED (4 * UCL_MIB)

/* Sets *done if it made the blocking copy; otherwise the caller makes it, and reports its faults. */
int32_t ucl_copy_staged(struct ucl_memory *memory, void *to, const void *from, size_t size,
                        struct ucl_queue *queue, bool *done);
void ucl_stage_trim(struct ucl_memory *memory);

#endif
