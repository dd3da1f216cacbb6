/* The device, the context and the program that the tests share, and the objects that one test makes. */
#include "rig.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#define DEFINE_FUNCTION(name) name##_fn name;
USM_FUNCTIONS(DEFINE_FUNCTION)

/* Every launch has the same range, since PoCL compiles a kernel again for each size of group. */
static const char *source =
    "kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }\n"
    "kernel void add_before(global int *end, int amount) { *(end - 1 - get_global_id(0)) += amount; }\n"
    "kernel void add_at(ulong x, int amount) { ((global int *)x)[get_global_id(0)] += amount; }\n"
    "kernel void follow(global const ulong *link, int amount) {\n"
    "    ((global int *)*link)[get_global_id(0)] += amount;\n"
    "}\n"
    "kernel void count(global int *x) { atomic_inc(x); }\n"
    "kernel void note(global ulong *seen, global int *x, constant int *c, local int *scratch) {\n"
    "    if (get_global_id(0) == 0) { seen[0] = (ulong)x; seen[1] = *c; }\n"
    "}\n";

struct rig rig;
static struct rig common;

/* In the order of their release: a closed gate would hold up the rest. */
enum sort { GATE, QUEUE, EVENT, KERNEL, BUFFER, USM, SVM, ORDINARY, PROGRAM, CONTEXT, SORTS };
static struct owned {
    enum sort sort;
    void *object;
    cl_context context;
} owned[2048];
static size_t owned_count;

/* ---- The device ---- */

static bool is_selected(cl_device_id device, const char *selector) {
    const cl_device_type type = device_number(device, CL_DEVICE_TYPE);
    char name[256];
    OK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    return !strcmp(selector, "gpu")   ? type & CL_DEVICE_TYPE_GPU
           : !strcmp(selector, "cpu") ? type & CL_DEVICE_TYPE_CPU
                                      : strcasestr(name, selector) != NULL;
}

/* Takes the first GPU that the selector allows, or else the first device. */
void rig_find(void) {
    const char *selector = getenv("USMCL_DEVICE");
    cl_platform_id platforms[16];
    cl_device_id devices[16];
    cl_uint platform_count, count;
    OK(clGetPlatformIDs(LENGTH(platforms), platforms, &platform_count));
    rig = (struct rig){0};
    for (cl_uint p = 0; p < platform_count; p++) {
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, LENGTH(devices), devices, &count))
            continue;
        for (cl_uint d = 0; d < count; d++)
            if (is_selected(devices[d], selector ? selector : "") &&
                (!rig.device || is_selected(devices[d], "gpu") > is_selected(rig.device, "gpu")))
                rig = (struct rig){.platform = platforms[p], .device = devices[d]};
    }
    ck_assert_msg(rig.device, "no device: USMCL_DEVICE must be cpu, gpu or a part of a device's name");
#define LOAD_FUNCTION(function)                                                                        \
    function = (function##_fn)clGetExtensionFunctionAddressForPlatform(rig.platform, #function);
    USM_FUNCTIONS(LOAD_FUNCTION)
}

bool has_extension(cl_device_id device) {
    static char text[1 << 14];
    OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
    char *rest;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (!strcmp(word, EXTENSION))
            return true;
    return false;
}

bool has_version(cl_uint minor) {
    cl_name_version list[256];
    size_t size;
    if (clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list, &size))
        return false;
    for (size_t i = 0; i < size / sizeof *list; i++)
        if (!strcmp(list[i].name, EXTENSION))
            return list[i].version >= CL_MAKE_VERSION(1, minor, 0);
    return false;
}

void need_svm(void) {
    if (!device_number(rig.device, CL_DEVICE_SVM_CAPABILITIES))
        test_skip("SVM");
}

void need_opencl(const char *version) {
    char text[256];
    OK(clGetDeviceInfo(rig.device, CL_DEVICE_VERSION, sizeof text, text, NULL));
    if (strcmp(text + strlen("OpenCL "), version) < 0)
        test_skip("OpenCL %s", version);
}

static bool buffers_overtake(void) {
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event *gate = new_gate(), *done = new_event();
    OK(clEnqueueFillBuffer(queue, new_buffer_ramp(0), "f", 1, 0, 4, 1, gate, NULL));
    OK(clEnqueueFillBuffer(queue, new_buffer_ramp(0), "f", 1, 0, 4, 0, NULL, done));
    OK(clFlush(queue));
    for (int naps = 0; naps < 2000 && event_status(*done) > CL_COMPLETE; naps++)
        usleep(1000);
    const bool overtook = event_status(*done) == CL_COMPLETE;
    open_gate(gate);
    return overtook;
}

void need_overtaking(void) {
    static bool known, overtakes;
    if (!known)
        overtakes = buffers_overtake();
    known = true;
    if (!overtakes)
        test_skip("a queue whose commands overtake each other");
}

void need_kind(enum kind kind) {
    if (kind == HOST && !device_number(rig.device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL))
        test_skip("host memory");
}

cl_ulong device_number(cl_device_id device, cl_device_info name) {
    cl_ulong value = 0;
    OK(clGetDeviceInfo(device, name, sizeof value, &value, NULL));
    return value;
}

/* ---- The start and the end of a test ---- */

static void *own(enum sort sort, void *object) {
    ck_assert_uint_lt(owned_count, LENGTH(owned));
    owned[owned_count++] = (struct owned){sort, object, rig.context};
    return object;
}

void disown(const void *object) {
    for (size_t i = 0; i < owned_count; i++)
        if (owned[i].object == object)
            owned[i].object = NULL;
}

static cl_int release(enum sort sort, void *object, cl_context context) {
    switch (sort) {
    case GATE:
        if (event_status(object) > CL_COMPLETE)
            clSetUserEventStatus(object, CL_COMPLETE);
        return clReleaseEvent(object);
    case QUEUE: clFinish(object); return clReleaseCommandQueue(object);
    case EVENT: return clReleaseEvent(object);
    case KERNEL: return clReleaseKernel(object);
    case BUFFER: return clReleaseMemObject(object);
    case USM: return clMemBlockingFreeINTEL(context, object);
    case SVM: clSVMFree(context, object); return CL_SUCCESS;
    case PROGRAM: return clReleaseProgram(object);
    case CONTEXT: return clReleaseContext(object);
    default: free(object); return CL_SUCCESS;
    }
}

void rig_end(void) {
    for (enum sort sort = GATE; sort < SORTS; sort++) {
        for (size_t i = 0; i < owned_count; i++) {
            void *object = owned[i].object;
            if (owned[i].sort != sort || !object)
                continue;
            owned[i].object = NULL;
            OK(release(sort, object, owned[i].context));
        }
    }
    owned_count = 0;
}

/* Under the layer, a driver's own USM is not ours to judge. With no layer, the tests do judge it. */
static bool is_left_alone(void) {
    Dl_info place;
    if (!has_extension(rig.device))
        return clGetDeviceInfo(rig.device, CL_DEVICE_SVM_CAPABILITIES, 0, NULL, NULL) ||
               !device_number(rig.device, CL_DEVICE_SVM_CAPABILITIES);
    return getenv("OPENCL_LAYERS") && dladdr((void *)clMemFreeINTEL, &place) &&
           !strstr(place.dli_fname, "usmcl_layer");
}

static void open_common(void) {
    rig_find();
    if (is_left_alone())
        test_skip("a device that the layer serves");
    char name[256];
    OK(clGetDeviceInfo(rig.device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("device: %s\n", name);
    ck_assert_msg(has_extension(rig.device), "%s lacks " EXTENSION, name);
#define NEED_FUNCTION(function) ck_assert_msg(function, #function " has no address");
    USM_FUNCTIONS(NEED_FUNCTION)
    rig.context = new_context(1, &rig.device);
    disown(rig.context);
    common = rig;
}

void rig_begin(void) {
    rig_end(); /* for a test that failed or skipped */
    if (!common.context)
        open_common();
    rig = common;
    rig.queue = new_queue(0);
}

void rig_open(cl_uint count, const cl_device_id *devices) {
    rig.context = new_context(count, devices);
    rig.device = devices[0];
    rig.queue = new_queue(0);
    rig.program = NULL;
}

/* ---- Objects ---- */

void *new_memory(enum kind kind, size_t size) {
    cl_int status = 1;
    need_kind(kind);
    void *memory = allocate(kind, NULL, size, 0, &status);
    OK(status);
    ck_assert_ptr_nonnull(memory);
    return own(USM, memory);
}

int *new_ramp(enum kind kind, int first) {
    int *x = new_memory(kind, BYTES);
    if (kind == DEVICE)
        OK(clEnqueueMemcpyINTEL(rig.queue, CL_TRUE, x, new_ordinary_ramp(first), BYTES, NO_EVENTS));
    else
        write_ramp(x, first);
    return x;
}

int *new_ordinary_ramp(int first) {
    int *x = malloc(BYTES);
    ck_assert_ptr_nonnull(x);
    write_ramp(x, first);
    return own(ORDINARY, x);
}

int *new_svm_ramp(int first) {
    need_svm();
    int *x = own(SVM, clSVMAlloc(rig.context, CL_MEM_READ_WRITE, BYTES, 0));
    OK(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, x, new_ordinary_ramp(first), BYTES, NO_EVENTS));
    return x;
}

cl_mem new_buffer_ramp(int first) {
    cl_int status;
    cl_mem buffer =
        clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, BYTES, new_ordinary_ramp(first), &status);
    OK(status);
    return own(BUFFER, buffer);
}

cl_context new_context(cl_uint count, const cl_device_id *devices) {
    cl_int status;
    cl_context context = clCreateContext(NULL, count, devices, NULL, NULL, &status);
    OK(status);
    return own(CONTEXT, context);
}

cl_command_queue new_queue(cl_command_queue_properties properties) {
    if (properties & ~device_number(rig.device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES))
        test_skip("queues with the properties %#x", (unsigned)properties);
    cl_int status;
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, properties, 0};
    cl_command_queue queue = clCreateCommandQueueWithProperties(rig.context, rig.device, list, &status);
    OK(status);
    return own(QUEUE, queue);
}

cl_kernel new_kernel(const char *name) {
    cl_int status;
    if (!rig.program) {
        rig.program = clCreateProgramWithSource(rig.context, 1, &source, NULL, &status);
        OK(status);
        OK(clBuildProgram(rig.program, 0, NULL, "", NULL, NULL));
        if (rig.context == common.context)
            common.program = rig.program;
        else
            own(PROGRAM, rig.program);
    }
    cl_kernel kernel = clCreateKernel(rig.program, name, &status);
    OK(status);
    return own(KERNEL, kernel);
}

cl_kernel new_clone(cl_kernel kernel) {
    cl_int status;
    need_opencl("2.1");
    cl_kernel clone = clCloneKernel(kernel, &status);
    OK(status);
    return own(KERNEL, clone);
}

cl_event *new_event(void) {
    own(EVENT, NULL);
    return (cl_event *)&owned[owned_count - 1].object;
}

cl_event *new_gate(void) {
    cl_int status;
    own(GATE, clCreateUserEvent(rig.context, &status));
    OK(status);
    return (cl_event *)&owned[owned_count - 1].object;
}
