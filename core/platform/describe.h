/* Asking a driver all that the library needs to know about one device. */
#ifndef UCL_PLATFORM_DESCRIBE_H
#define UCL_PLATFORM_DESCRIBE_H

#include "platform/device.h"

/* Fills in a device that has only its platform and id. Forget it after a failure too. */
int32_t ucl_device_read(struct ucl_device *device);
void ucl_device_forget(struct ucl_device *device);

#endif
