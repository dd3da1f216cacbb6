/* Telling a kernel which blocks it may reach through stored pointers. */
#ifndef UCL_MEMORY_DECLARE_H
#define UCL_MEMORY_DECLARE_H

#include "memory/state.h"

void ucl_lists_open(struct ucl_memory *memory);
void ucl_lists_close(struct ucl_memory *memory);

#endif
