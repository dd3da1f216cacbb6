/* The context, queues and kernels that the layer's own tests share. */
#include "rig.h"
#include <unistd.h>

struct rig rig;

static cl_program program;
static cl_kernel kernels[8];
static size_t kernel_count;

static void open_rig(void) {
    const char *source = "kernel void bump(global uint *p) { *p += 1; }"
                         "kernel void follow(ulong address) { *(global uint *)address += 1; }"
                         "kernel void locate(global uint *p, global ulong *at) { *at = (ulong)p; }";
    OK(clGetPlatformIDs(1, &rig.platform, NULL));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, &rig.device, NULL));
    rig.context = clCreateContext(NULL, 1, &rig.device, NULL, NULL, NULL);
    ck_assert_msg(strict_count("contexts") == 1, "OPENCL_LAYERS must name the strict layer");
    rig.queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    rig.other = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}

void rig_use(const char *settings) {
    strict_set("reports=keep,device=pocl,hold=flush,cap=0,memory=0,address=0,fail=0");
    if (!rig.context)
        open_rig();
    while (kernel_count)
        OK(clReleaseKernel(kernels[--kernel_count]));
    strict_take_report();
    strict_set(settings);
}

cl_kernel rig_kernel(const char *name) {
    ck_assert_uint_lt(kernel_count, LENGTH(kernels));
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    ck_assert_ptr_nonnull(kernel);
    return kernels[kernel_count++] = kernel;
}

cl_int rig_launch(cl_command_queue queue, cl_kernel kernel, cl_event *event) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, event);
}

cl_kernel rig_bump(const void *svm) {
    cl_kernel kernel = rig_kernel("bump");
    OK(clSetKernelArgSVMPointer(kernel, 0, svm));
    return kernel;
}

cl_kernel rig_follow(const void *pointer) {
    cl_kernel kernel = rig_kernel("follow");
    OK(clSetKernelArg(kernel, 0, sizeof pointer, &pointer));
    return kernel;
}

cl_uint *rig_svm(void) {
    cl_uint *svm = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, BLOCK, 0);
    ck_assert_ptr_nonnull(svm);
    OK(clEnqueueSVMMemFill(rig.queue, svm, &(cl_uint){0}, sizeof(cl_uint), BLOCK, 0, NULL, NULL));
    OK(clFinish(rig.queue));
    return svm;
}

cl_mem rig_buffer(cl_mem_flags flags, void *host) {
    cl_mem buffer = clCreateBuffer(rig.context, flags, BLOCK, host, NULL);
    ck_assert_ptr_nonnull(buffer);
    return buffer;
}

cl_mem rig_address_buffer(cl_uint **address) {
    const cl_mem_properties properties[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
    cl_mem buffer = clCreateBufferWithProperties(rig.context, properties, 0, BLOCK, NULL, NULL);
    OK(clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT, sizeof *address, address, NULL));
    return buffer;
}

cl_uint *rig_device_usm(void) {
    cl_uint *usm = EXTENSION(clDeviceMemAllocINTEL)(rig.context, rig.device, NULL, BLOCK, 0, NULL);
    ck_assert_ptr_nonnull(usm);
    return usm;
}

void rig_map(void *pointer, size_t size) {
    OK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, pointer, size, 0, NULL, NULL));
}

void rig_unmap(void *pointer) {
    OK(clEnqueueSVMUnmap(rig.queue, pointer, 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

cl_int rig_status(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

bool rig_ends(cl_event event, int milliseconds) {
    while (milliseconds-- && rig_status(event) > CL_COMPLETE)
        usleep(1000);
    return rig_status(event) <= CL_COMPLETE;
}
