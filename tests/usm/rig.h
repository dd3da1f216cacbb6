/* What the tests of cl_intel_unified_shared_memory share. They are a plain OpenCL program, which never
 * calls usmcl, and their expected values come from version 1.2.0 of the extension's specification. */
#ifndef USMCL_TESTS_USM_RIG_H
#define USMCL_TESTS_USM_RIG_H

#define CL_NO_NON_ICD_DISPATCH_EXTENSION_PROTOTYPES
#include "harness.h"
#include <CL/cl_ext.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXTENSION "cl_intel_unified_shared_memory"
#define USM_FUNCTIONS(X)                                                                               \
    X(clHostMemAllocINTEL)                                                                             \
    X(clDeviceMemAllocINTEL)                                                                           \
    X(clSharedMemAllocINTEL)                                                                           \
    X(clMemFreeINTEL)                                                                                  \
    X(clMemBlockingFreeINTEL)                                                                          \
    X(clGetMemAllocInfoINTEL)                                                                          \
    X(clSetKernelArgMemPointerINTEL)                                                                   \
    X(clEnqueueMemFillINTEL)                                                                           \
    X(clEnqueueMemcpyINTEL)                                                                            \
    X(clEnqueueMigrateMemINTEL)                                                                        \
    X(clEnqueueMemAdviseINTEL)
/* Hidden, so that a driver's own calls do not resolve to these variables. */
#define DECLARE_FUNCTION(name) extern __attribute__((visibility("hidden"))) name##_fn name;
USM_FUNCTIONS(DECLARE_FUNCTION)

/* In the order of the specification's constants, which the tests count on. */
enum kind { HOST, DEVICE, SHARED, KINDS };
/* The ints in an array, and the work-items of a launch. Oddly sized, and more than a page. */
enum { COUNT = 1088, BYTES = COUNT * sizeof(int) };

/* ---- Defining tests ---- */

/* Runs the body `count` times on the common rig, and then releases what the new_ functions gave. */
#define USM_TEST_EACH(name, count)                                                                     \
    static void name##_on_rig(int);                                                                    \
    TEST_EACH(name, count) {                                                                           \
        rig_begin();                                                                                   \
        name##_on_rig(_i);                                                                             \
        rig_end();                                                                                     \
    }                                                                                                  \
    static void name##_on_rig(int _i __attribute__((unused)))
#define USM_TEST(name) USM_TEST_EACH(name, 1)
/* Runs the body with each `kind` of memory. */
#define USM_TEST_KINDS(name)                                                                           \
    static void name##_of(enum kind kind);                                                             \
    USM_TEST_EACH(name, KINDS) {                                                                       \
        need_kind((enum kind)_i);                                                                      \
        name##_of((enum kind)_i);                                                                      \
    }                                                                                                  \
    static void name##_of(enum kind kind)
/* Runs the body with the two kinds that the host may touch. */
#define USM_TEST_TOUCHABLE(name)                                                                       \
    static void name##_of(enum kind kind);                                                             \
    USM_TEST_EACH(name, 2) {                                                                           \
        name##_of(_i ? SHARED : HOST);                                                                 \
    }                                                                                                  \
    static void name##_of(enum kind kind)

#define GIVES(call, status) expect_status(__FILE__, __LINE__, #call, (call), (status))
#define OK(call) GIVES(call, CL_SUCCESS)
/* The COUNT ints at `x` are first, first + 1, and so on: as the host reads them, or through a copy. */
#define HOST_SEES(x, first) expect_ramp(__FILE__, __LINE__, (x), (first))
#define COPY_SEES(x, first) expect_ramp(__FILE__, __LINE__, read_back(x), (first))
/* The same, as the host reads them where it may. */
#define HOLDS(kind, x, first) HOST_SEES((kind) == DEVICE ? read_back(x) : (x), first)
/* The last arguments of a command that has no wait list and no event. */
#define NO_EVENTS 0, NULL, NULL

/* ---- The device that $USMCL_DEVICE selects: "cpu", "gpu", or a part of its name ---- */

/* What the functions below work on. A test may change it, and the next one gets the common rig again. */
extern struct rig {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program; /* built by the first new_kernel */
} rig;

/* Finds the platform, the device and the functions, but makes no context. */
void rig_find(void);
void rig_begin(void);
void rig_end(void);
/* Moves the rig to a new context, and to a new queue on its first device. */
void rig_open(cl_uint count, const cl_device_id *devices);

bool has_extension(cl_device_id device);
/* Whether the device's version of the extension is 1.`minor` or later. */
bool has_version(cl_uint minor);
/* Skips the test on a device that is older than a version such as "2.1". */
void need_opencl(const char *version);
void need_svm(void);
/* Skips the test if the driver runs an out-of-order queue in order, as it may and NVIDIA's does. */
void need_overtaking(void);
/* Skips the test if the device has no such memory. Only host memory may be missing. */
void need_kind(enum kind kind);
/* A device's property of at most 64 bits. */
cl_ulong device_number(cl_device_id device, cl_device_info name);

/* ---- Objects that last until the end of the test ---- */

void *new_memory(enum kind kind, size_t size);
/* An array that holds first, first + 1, and so on. */
int *new_ramp(enum kind kind, int first);
/* The same in memory from malloc, and in coarse-grained SVM. */
int *new_ordinary_ramp(int first);
int *new_svm_ramp(int first);
cl_mem new_buffer_ramp(int first);
cl_context new_context(cl_uint count, const cl_device_id *devices);
/* Skips the test if the device lacks one of the properties. */
cl_command_queue new_queue(cl_command_queue_properties properties);
/* One of the kernels in rig.c. */
cl_kernel new_kernel(const char *name);
cl_kernel new_clone(cl_kernel kernel);
/* A place for a command's event. */
cl_event *new_event(void);
/* A user event, which holds back the commands that wait for it. */
cl_event *new_gate(void);
/* Makes an object the test's own, to release. */
void disown(const void *object);

/* ---- Shorthands ---- */

/* Calls the kind's allocator. */
void *allocate(enum kind kind, const cl_mem_properties_intel *properties, size_t size,
               cl_uint alignment, cl_int *status);
/* An allocation's property of at most 64 bits. */
cl_ulong memory_number(const void *pointer, cl_mem_info_intel name);
cl_int event_status(cl_event event);
void open_gate(const cl_event *gate);

void write_ramp(int *x, int first);
/* Gives a copy of an array, which lasts until the next call. */
const int *read_back(const int *x);

/* A kernel that adds `amount` to each int of an array: its argument, or one that it knows by address. */
cl_kernel new_adder(int *x, int amount);
cl_kernel new_indirect_adder(const int *x, int amount);
void allow_indirect(cl_kernel kernel, enum kind kind, cl_bool allowed);
/* Launches COUNT work-items, after one event or none. */
cl_int launch(cl_command_queue queue, cl_kernel kernel, const cl_event *after, cl_event *event);
/* Launches on the rig's queue, and finishes it. */
void run(cl_kernel kernel);

void expect_status(const char *file, int line, const char *call, cl_int status, cl_int expected);
void expect_ramp(const char *file, int line, const int *x, int first);

#endif
