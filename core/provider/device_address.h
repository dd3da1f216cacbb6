/* cl_ext_buffer_device_address, for Khronos's headers before 2025, such as Debian 12's. */
#ifndef UCL_PROVIDER_DEVICE_ADDRESS_H
#define UCL_PROVIDER_DEVICE_ADDRESS_H

#include <CL/cl_ext.h>

#ifndef cl_ext_buffer_device_address
#define CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT 0x5000
#define CL_MEM_DEVICE_ADDRESS_EXT 0x5001
#define CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT 0x5002
typedef cl_ulong cl_mem_device_address_ext;
typedef cl_int (*clSetKernelArgDevicePointerEXT_fn)(cl_kernel, cl_uint, cl_mem_device_address_ext);
#endif

#endif
