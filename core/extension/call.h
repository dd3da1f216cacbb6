/* Calling an extension function by name. */
#ifndef UCL_EXTENSION_CALL_H
#define UCL_EXTENSION_CALL_H

#include "extension/prototype.h"

/* Turns the user's handles into raw objects, which must stay alive until the call ends. */
struct ucl_lender {
    int32_t (*lend)(struct ucl_lender *lender, const void *handle, uint32_t which,
                    const struct ucl_device **device, void **raw);
};

int32_t ucl_function_call(const struct ucl_device *device, const char *function, const usmcl_arg *args,
                          size_t count, struct ucl_lender *lender, usmcl_arg *result);

#endif
