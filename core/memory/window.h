/* Windows: the times when the host, and not the device, has a shared allocation.
 *
 * They are followed where memory needs mapping, and under USMCL_CHECK. A slot's `window` is one more
 * than its position in the context's list of open ones, or 0. All this needs a begun command. */
#ifndef UCL_MEMORY_WINDOW_H
#define UCL_MEMORY_WINDOW_H

#include "memory/locate.h"

struct ucl_window {
    struct ucl_slot *slot;
    struct ucl_place base;
    size_t size;
};

/* These do nothing for an allocation that has no windows, or is already where it should be. */
int32_t ucl_window_open(struct ucl_memory *memory, struct ucl_command *command,
                        const struct ucl_found *found);
int32_t ucl_window_close(struct ucl_memory *memory, struct ucl_command *command,
                         const struct ucl_found *found);
int32_t ucl_window_close_at(struct ucl_memory *memory, struct ucl_command *command,
                            const void *pointer);
int32_t ucl_windows_close(struct ucl_memory *memory, struct ucl_command *command);

#endif
