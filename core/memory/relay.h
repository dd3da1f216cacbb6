/* Some drivers read a small source in ordinary host memory during the enqueue. If earlier work may still
 * write it, the copy goes by way of the queue's relay: memory that the driver reads in its turn. */
#ifndef UCL_MEMORY_RELAY_H
#define UCL_MEMORY_RELAY_H

#include "memory/locate.h"

/* For a copy's `enqueue`. If it needs the relay, this adds the pieces that load it, and moves *from there. */
int32_t ucl_relay(struct ucl_memory *memory, struct ucl_command *command, const struct ucl_target *to,
                  struct ucl_place *from, size_t size);
void ucl_relays_close(struct ucl_memory *memory);

#endif
