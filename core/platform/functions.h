/* Extension functions, resolved once for each platform. */
#ifndef UCL_PLATFORM_FUNCTIONS_H
#define UCL_PLATFORM_FUNCTIONS_H

#include "platform/device.h"

/* Gives the address of a function whose extension the device advertises. */
int32_t ucl_function_address(const struct ucl_device *device, const char *name, void **address);

#endif
