/* One remembered build. PoCL preprocesses for a long time even what it has cached, and the fault
 * sweeps open thousands of contexts that each build the library's own kernels. */
#include "layer.h"

static char *source;
static unsigned char *binary;
static size_t binary_size;
static cl_device_id device;

void reuse_remember(cl_program raw) {
    LOCKED;
    size_t size = 0;
    if (!settings.reuse || source || next.clGetProgramInfo(raw, CL_PROGRAM_SOURCE, 0, NULL, &size) ||
        size <= 1)
        return;
    source = must(malloc(size));
    next.clGetProgramInfo(raw, CL_PROGRAM_SOURCE, size, source, NULL);
    next.clGetProgramInfo(raw, CL_PROGRAM_DEVICES, sizeof(cl_device_id), (void *)&device, NULL);
    next.clGetProgramInfo(raw, CL_PROGRAM_BINARY_SIZES, sizeof binary_size, &binary_size, NULL);
    binary = must(malloc(binary_size));
    next.clGetProgramInfo(raw, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL);
}

cl_program reuse_load(cl_context context, const char *text, cl_int *error) {
    LOCKED;
    if (!settings.reuse || !source || strcmp(text, source) != 0)
        return NULL;
    return next.clCreateProgramWithBinary(context, 1, &device, &binary_size,
                                          (const unsigned char **)&binary, NULL, error);
}
