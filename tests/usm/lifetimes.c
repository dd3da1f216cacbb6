/* Objects are released in any order, and the process ends as it would without the extension. */
#include "rig.h"

#include <semaphore.h>
#include <stdio.h>

static sem_t ended;

static void note_end(cl_context context, void *data) {
    (void)context, (void)data;
    sem_post(&ended);
}

/* Opens a context that the test releases itself, and whose end posts `ended`. */
static void open_watched(void) {
    need_opencl("3.0");
    rig_open(1, &rig.device);
    disown(rig.context);
    sem_init(&ended, 0, 0);
    OK(clSetContextDestructorCallback(rig.context, note_end, NULL));
}

enum { MEMORY, QUEUE, EVENT, CONTEXT, OBJECTS, ORDERS = 4 * 3 * 2 };

/* Each of the others keeps the context alive, so the program can still name it. */
USM_TEST_EACH(a_context_ends_after_its_objects_are_released_in_any_order, ORDERS) {
    open_watched();
    disown(rig.queue);
    int *x = allocate(SHARED, NULL, BYTES, 0, NULL), *copy = new_ordinary_ramp(0);
    cl_event event;
    write_ramp(x, _i);
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_TRUE, copy, x, BYTES, 0, NULL, &event));
    HOST_SEES(copy, _i);
    int left[] = {MEMORY, QUEUE, EVENT, CONTEXT};
    for (int count = OBJECTS, order = _i; count; order /= count--) {
        const int object = left[order % count];
        left[order % count] = left[count - 1];
        if (object == MEMORY) {
            HOST_SEES(x, _i);
            OK(clMemFreeINTEL(rig.context, x));
        } else {
            OK(object == QUEUE   ? clReleaseCommandQueue(rig.queue)
               : object == EVENT ? clReleaseEvent(event)
                                 : clReleaseContext(rig.context));
        }
    }
    sem_wait(&ended);
}

USM_TEST(a_kernel_and_a_queue_keep_their_released_context_and_its_memory) {
    open_watched();
    int *x = new_ramp(SHARED, 0);
    cl_kernel kernel = new_adder(x, 1);
    disown(rig.program);
    OK(clReleaseProgram(rig.program));
    OK(clReleaseContext(rig.context));
    run(kernel);
    HOST_SEES(x, 1);

    /* Only the kernel is left, and it hands the context out again. */
    disown(rig.queue);
    OK(clReleaseCommandQueue(rig.queue));
    OK(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof rig.context, &rig.context, NULL));
    OK(clRetainContext(rig.context));
    rig.queue = new_queue(0);
    run(kernel);
    HOST_SEES(x, 2);
    COPY_SEES(new_ramp(DEVICE, 5), 5);
    rig_end();
    OK(clReleaseContext(rig.context));
    sem_wait(&ended);
}

USM_TEST(a_context_that_is_retained_and_released_keeps_its_memory) {
    open_watched();
    int *x = new_ramp(SHARED, 4);
    OK(clRetainContext(rig.context));
    OK(clReleaseContext(rig.context));
    OK(clEnqueueMemFillINTEL(rig.queue, x, &(int){4}, sizeof(int), sizeof(int), NO_EVENTS));
    COPY_SEES(x, 4);
    rig_end();
    ck_assert_int_ne(sem_trywait(&ended), 0);
    OK(clReleaseContext(rig.context));
    sem_wait(&ended);
}

USM_TEST_KINDS(a_held_launch_outlives_its_kernel_and_its_queue) {
    int *x = new_ramp(kind, 0);
    cl_kernel kernel = new_adder(x, 1);
    cl_command_queue queue = new_queue(0);
    cl_event *gate = new_gate(), *done = new_event();
    OK(launch(queue, kernel, gate, done));
    disown(kernel);
    disown(queue);
    OK(clReleaseKernel(kernel));
    OK(clReleaseCommandQueue(queue));
    open_gate(gate);
    OK(clWaitForEvents(1, done));
    HOLDS(kind, x, 1);
}

USM_TEST(a_held_copy_outlives_its_queue_and_its_context) {
    open_watched();
    int *x = new_ramp(SHARED, 6), *copy = new_ordinary_ramp(0);
    cl_event *gate = new_gate(), *done = new_event();
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_FALSE, copy, x, BYTES, 1, gate, done));
    disown(rig.queue);
    OK(clReleaseCommandQueue(rig.queue));
    OK(clReleaseContext(rig.context));
    open_gate(gate);
    OK(clWaitForEvents(1, done));
    HOST_SEES(copy, 6);
    rig_end();
    sem_wait(&ended);
}

/* ---- The end of the process ---- */

static int *kept;

static void use_at_exit(void) {
    int copy = 0;
    kept[0]++;
    const cl_int copied = clEnqueueMemcpyINTEL(rig.queue, CL_TRUE, &copy, kept, sizeof copy, NO_EVENTS);
    printf("at exit: %d %d %d\n", copy, copied, clMemFreeINTEL(rig.context, kept));
}

CHILD(exit_with_a_held_command) {
    rig_begin();
    atexit(use_at_exit);
    kept = new_ramp(SHARED, 0);
    OK(clEnqueueMemFillINTEL(rig.queue, kept, &(int){41}, sizeof(int), BYTES, NO_EVENTS));
    OK(clFinish(rig.queue));
    OK(clEnqueueMemFillINTEL(new_queue(0), new_memory(DEVICE, 4), "f", 1, 4, 1, new_gate(), NULL));
    exit(0);
}

TEST(exit_handlers_run_and_use_memory_beside_a_command_that_never_will) {
    CONTAINS(RUN_CHILD(exit_with_a_held_command), "at exit: 42 0 0");
}
