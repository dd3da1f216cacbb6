/* Raw OpenCL under the strict layer, for the layer's own tests. */
#ifndef STRICT_RIG_H
#define STRICT_RIG_H

#include "harness.h"
#include "strict.h"
#include <CL/cl_ext.h>

enum { PAGE = 4096, BLOCK = 16 * PAGE, WORDS = BLOCK / sizeof(cl_uint) };

extern struct rig {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue, other;
} rig;

/* Starts a test: default settings with these on top, reports kept, and the shared rig open. */
void rig_use(const char *settings);
/* A new kernel object, released by the next rig_use.
 *     bump(global uint *p)                    adds 1 to *p
 *     follow(ulong address)                   adds 1 to the uint there
 *     locate(global uint *p, global ulong *)  stores p's address */
cl_kernel rig_kernel(const char *name);
cl_int rig_launch(cl_command_queue queue, cl_kernel kernel, cl_event *event);
/* The two kernels, with their argument set. */
cl_kernel rig_bump(const void *svm);
cl_kernel rig_follow(const void *pointer);

cl_uint *rig_svm(void);
cl_mem rig_buffer(cl_mem_flags flags, void *host);
/* A buffer of cl_ext_buffer_device_address. */
cl_mem rig_address_buffer(cl_uint **address);
cl_uint *rig_device_usm(void);
void rig_map(void *pointer, size_t size);
void rig_unmap(void *pointer);
cl_int rig_status(cl_event event);
/* Polls, and nothing else; true if the command ends in that time. */
bool rig_ends(cl_event event, int milliseconds);

#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(rig.platform, #name))
#define OK(call) ck_assert_int_eq(call, CL_SUCCESS)
#define REPORTED(...) CONTAINS(strict_take_report(), __VA_ARGS__)
#define STAYS_HELD(event) ck_assert(!rig_ends(event, 30))
#define ENDS(event) ck_assert(rig_ends(event, 30000))
#define QUIET() ck_assert_pstr_eq(strict_take_report(), NULL)

#endif
