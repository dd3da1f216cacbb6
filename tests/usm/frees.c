/* clMemFreeINTEL and clMemBlockingFreeINTEL. */
#include "rig.h"

#include <pthread.h>
#include <unistd.h>

#define EITHER_FREE (_i % 2 ? clMemBlockingFreeINTEL : clMemFreeINTEL)

USM_TEST_EACH(a_free_of_null_does_nothing, 2) {
    OK(EITHER_FREE(rig.context, NULL));
}

USM_TEST_EACH(a_free_needs_a_context, 2) {
    int *x = new_ramp(DEVICE, 0);
    GIVES(EITHER_FREE(NULL, x), CL_INVALID_CONTEXT);
    GIVES(EITHER_FREE(NULL, NULL), CL_INVALID_CONTEXT);
    COPY_SEES(x, 0);
}

USM_TEST_EACH(a_free_of_an_interior_pointer_is_refused_and_frees_nothing, 2 * KINDS) {
    int *x = new_ramp(_i / 2, 0);
    GIVES(EITHER_FREE(rig.context, x + 32), CL_INVALID_VALUE);
    ck_assert_uint_eq(memory_number(x, CL_MEM_ALLOC_SIZE_INTEL), BYTES);
    COPY_SEES(x, 0);
}

USM_TEST_EACH(a_free_of_foreign_memory_is_refused, 2) {
    GIVES(EITHER_FREE(rig.context, new_ordinary_ramp(0)), CL_INVALID_VALUE);
    GIVES(EITHER_FREE(rig.context, new_svm_ramp(0)), CL_INVALID_VALUE);
}

USM_TEST_EACH(a_free_in_another_context_is_refused, 2) {
    int *x = new_ramp(DEVICE, 0);
    GIVES(EITHER_FREE(new_context(1, &rig.device), x), CL_INVALID_VALUE);
    COPY_SEES(x, 0);
}

USM_TEST_EACH(a_second_free_is_refused, 2 * KINDS) {
    void *x = new_memory(_i / 2, 100);
    disown(x);
    OK(EITHER_FREE(rig.context, x));
    GIVES(EITHER_FREE(rig.context, x), CL_INVALID_VALUE);
}

USM_TEST_KINDS(a_free_leaves_its_neighbours_alone) {
    int *first = new_ramp(kind, 1), *second = new_ramp(kind, 2), *third = new_ramp(kind, 3);
    disown(first);
    OK(clMemFreeINTEL(rig.context, first));
    new_ramp(kind, 4);
    COPY_SEES(second, 2);
    COPY_SEES(third, 3);
}

USM_TEST_KINDS(allocations_and_frees_do_not_wait_for_held_commands_on_other_memory) {
    const size_t sizes[] = {100, 1 << 20, 40 << 20};
    int *x = new_ramp(kind, 0);
    cl_event *gate = new_gate();
    OK(launch(rig.queue, new_adder(x, 1), gate, NULL));
    OK(clFlush(rig.queue));
    for (size_t i = 0; i < 2 * LENGTH(sizes); i++) {
        char *other = allocate(kind, NULL, sizes[i / 2], 0, NULL);
        ck_assert_ptr_nonnull(other);
        if (kind != DEVICE)
            other[0] = 1;
        OK((i % 2 ? clMemBlockingFreeINTEL : clMemFreeINTEL)(rig.context, other));
    }
    open_gate(gate);
    COPY_SEES(x, 1);
}

/* More in all than the pool lets frees run ahead of the device. */
USM_TEST(many_large_frees_do_not_wait_for_a_held_command) {
    cl_event *gate = new_gate();
    OK(launch(rig.queue, new_adder(new_ramp(DEVICE, 0), 1), gate, NULL));
    for (int i = 0; i < 10; i++) {
        void *large = allocate(DEVICE, NULL, 48 << 20, 0, NULL);
        ck_assert_ptr_nonnull(large);
        OK(clMemFreeINTEL(rig.context, large));
    }
    open_gate(gate);
}

/* ---- What a blocking free waits for ---- */

enum use { ARGUMENT, FLAG, LIST, FILL, COPY_FROM, COPY_TO, SVM_FILL, USES };

static void enqueue_use(enum use use, enum kind kind, int *x, const cl_event *gate, cl_event *done) {
    cl_kernel kernel = use == ARGUMENT ? new_adder(x, 1) : new_indirect_adder(x, 1);
    const cl_uint gates = gate != NULL;
    int *other = new_ordinary_ramp(0);
    if (use == FLAG)
        allow_indirect(kernel, kind, CL_TRUE);
    if (use == LIST)
        OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof x, &x));
    if (use <= LIST)
        OK(launch(rig.queue, kernel, gate, done));
    else if (use == FILL || use == SVM_FILL)
        OK((use == FILL ? clEnqueueMemFillINTEL : clEnqueueSVMMemFill)(rig.queue, x, "f", 1, BYTES,
                                                                       gates, gate, done));
    else
        OK(clEnqueueMemcpyINTEL(rig.queue, CL_FALSE, use == COPY_TO ? x : other,
                                use == COPY_TO ? other : x, BYTES, gates, gate, done));
}

/* The nap only gives a free that does not wait the time to return. */
static void *open_later(void *gate) {
    usleep(10000);
    clSetUserEventStatus(*(cl_event *)gate, CL_COMPLETE);
    return NULL;
}

static void free_waits(int *x, cl_event *gate, const cl_event *done) {
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, open_later, (void *)gate), 0);
    disown(x);
    const cl_int freed = clMemBlockingFreeINTEL(rig.context, x), status = event_status(*done);
    pthread_join(thread, NULL);
    OK(freed);
    GIVES(status, CL_COMPLETE);
}

USM_TEST_EACH(a_blocking_free_waits_for_each_sort_of_use, USES *KINDS) {
    int *x = new_ramp(_i % KINDS, 0);
    cl_event *gate = new_gate(), *done = new_event();
    enqueue_use(_i / KINDS, _i % KINDS, x, gate, done);
    free_waits(x, gate, done);
}

USM_TEST(a_blocking_free_waits_for_a_read_of_a_buffer) {
    int *x = new_ramp(HOST, 0);
    cl_event *gate = new_gate(), *done = new_event();
    OK(clEnqueueReadBuffer(rig.queue, new_buffer_ramp(1), CL_FALSE, 0, BYTES, x, 1, gate, done));
    free_waits(x, gate, done);
}

USM_TEST(a_blocking_free_waits_for_a_queue_that_is_released) {
    int *x = new_ramp(DEVICE, 0);
    cl_event *gate = new_gate(), *done = new_event();
    enqueue_use(ARGUMENT, DEVICE, x, gate, done);
    disown(rig.queue);
    OK(clReleaseCommandQueue(rig.queue));
    free_waits(x, gate, done);
}

USM_TEST(a_blocking_free_waits_for_a_command_that_later_ones_have_overtaken) {
    need_overtaking();
    int *x = new_ramp(DEVICE, 0), *y = new_ramp(DEVICE, 0);
    cl_event *gate = new_gate(), *done = new_event();
    rig.queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    enqueue_use(ARGUMENT, DEVICE, x, gate, done);
    COPY_SEES(y, 0);
    free_waits(x, gate, done);
}

USM_TEST_KINDS(a_blocking_free_starts_and_waits_for_commands_with_no_event_on_every_queue) {
    int *x = new_ramp(kind, 9), *copies[] = {new_ordinary_ramp(0), new_ordinary_ramp(0)};
    for (size_t i = 0; i < LENGTH(copies); i++)
        OK(clEnqueueMemcpyINTEL(new_queue(0), CL_FALSE, copies[i], x, BYTES, NO_EVENTS));
    disown(x);
    OK(clMemBlockingFreeINTEL(rig.context, x));
    HOST_SEES(copies[0], 9);
    HOST_SEES(copies[1], 9);
}
