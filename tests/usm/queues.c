/* Out-of-order queues, and several queues at once. */
#include "rig.h"

enum { OUT_OF_ORDER = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE };

USM_TEST_KINDS(events_order_the_commands_of_an_out_of_order_queue) {
    cl_command_queue queue = new_queue(OUT_OF_ORDER);
    int *x = new_ramp(kind, 0), *copy = new_ordinary_ramp(0);
    cl_kernel kernel = new_adder(x, 1);
    cl_event *last = new_event();
    OK(clEnqueueMemcpyINTEL(queue, CL_FALSE, x, new_ramp(kind, 100), BYTES, 0, NULL, last));
    for (int i = 0; i < 20; i++) {
        cl_event *next = new_event();
        OK(launch(queue, kernel, last, next));
        last = next;
    }
    OK(clEnqueueMemcpyINTEL(queue, CL_TRUE, copy, x, BYTES, 1, last, NULL));
    HOST_SEES(copy, 120);
}

USM_TEST_KINDS(barriers_order_the_commands_of_an_out_of_order_queue) {
    int *x = new_ramp(kind, 0);
    cl_kernel kernel = new_adder(x, 1);
    rig.queue = new_queue(OUT_OF_ORDER);
    for (int i = 0; i < 20; i++) {
        OK(launch(rig.queue, kernel, NULL, NULL));
        OK(clEnqueueBarrierWithWaitList(rig.queue, NO_EVENTS));
    }
    COPY_SEES(x, 20);
}

/* If it did not, this test would hang. */
USM_TEST_KINDS(a_command_overtakes_a_held_one_on_an_out_of_order_queue) {
    need_overtaking();
    int *held = new_ramp(kind, 0), *x = new_ramp(kind, 0);
    cl_event *gate = new_gate(), *done = new_event();
    rig.queue = new_queue(OUT_OF_ORDER);
    OK(launch(rig.queue, new_adder(held, 1), gate, NULL));
    OK(launch(rig.queue, new_adder(x, 2), NULL, done));
    OK(clWaitForEvents(1, done));
    HOLDS(kind, x, 2);
    open_gate(gate);
    OK(clFinish(rig.queue));
    HOLDS(kind, held, 1);
}

/* The later command must not depend on a move that was queued behind the earlier one's gate. */
USM_TEST_EACH(a_later_command_on_the_same_memory_may_run_first, 2 * KINDS) {
    if (_i % 2)
        need_overtaking();
    int *x = new_ramp(_i / 2, 0), *copy = new_ordinary_ramp(0);
    cl_command_queue early = new_queue(_i % 2 ? OUT_OF_ORDER : 0), late = _i % 2 ? early : rig.queue;
    cl_event *gate = new_gate(), *done = new_event();
    OK(clEnqueueMemcpyINTEL(early, CL_FALSE, copy, x, BYTES, 1, gate, NULL));
    OK(clFlush(early));
    OK(launch(late, new_adder(x, 2), NULL, done));
    OK(clWaitForEvents(1, done));
    open_gate(gate);
    OK(clFinish(early));
    HOST_SEES(copy, 2);
}

USM_TEST_TOUCHABLE(two_queues_read_what_the_host_wrote_with_no_order_between_them) {
    int *x = new_ramp(kind, 0), *copies[] = {new_ramp(DEVICE, 0), new_ramp(DEVICE, 0)};
    cl_command_queue unflushed = new_queue(0);
    write_ramp(x, 30);
    OK(clEnqueueMemcpyINTEL(unflushed, CL_FALSE, copies[0], x, BYTES, NO_EVENTS));
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_FALSE, copies[1], x, BYTES, NO_EVENTS));
    COPY_SEES(copies[1], 30);
    OK(clFinish(unflushed));
    COPY_SEES(copies[0], 30);
}

USM_TEST_KINDS(a_queue_of_opencl_1_2_takes_commands_too) {
    int *x = new_ramp(kind, 0);
    rig.queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    run(new_adder(x, 3));
    COPY_SEES(x, 3);
    OK(clReleaseCommandQueue(rig.queue));
}

USM_TEST(a_queue_keeps_the_properties_that_it_was_given) {
    const cl_command_queue_properties given[] = {0, OUT_OF_ORDER};
    for (size_t i = 0; i < LENGTH(given); i++) {
        cl_command_queue_properties properties;
        rig.queue = new_queue(given[i]);
        run(new_adder(new_ramp(SHARED, 0), 1));
        OK(clGetCommandQueueInfo(rig.queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
        ck_assert_uint_eq(properties, given[i]);
    }
}

/* More than any ring or batch of the layer holds. */
USM_TEST(thousands_of_commands_queue_up_behind_a_held_one) {
    enum { LAUNCHES = 1500 };
    int *x = new_ramp(SHARED, 0);
    cl_kernel kernel = new_adder(x, 1);
    cl_event *gate = new_gate();
    for (int i = 0; i < LAUNCHES; i++)
        OK(launch(rig.queue, kernel, i ? NULL : gate, NULL));
    open_gate(gate);
    OK(clFinish(rig.queue));
    HOST_SEES(x, LAUNCHES);
}
