/* One copy of the driver's, as a piece of a command. */
#ifndef UCL_MEMORY_PIECE_H
#define UCL_MEMORY_PIECE_H

#include "memory/state.h"
#include "provider/choice.h"

static inline int32_t ucl_transfer_piece(struct ucl_memory *memory, struct ucl_command *command,
                                         struct ucl_place to, struct ucl_place from, size_t size) {
    cl_event event = NULL;
    UCL_TRY(ucl_providers_copy(&memory->providers, command->queue->raw, to, from, size,
                               ucl_command_waits(command), &event));
    ucl_command_add(command, event);
    return 0;
}

#endif
