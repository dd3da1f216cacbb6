/* The host touches host and shared memory after any of OpenCL's waits, with no other call. */
#include "rig.h"

#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

enum wait { FINISH, EVENT, LATER_EVENT, OTHER_QUEUE, BLOCKING_READ, BLOCKING_COPY, POLL, WAITS };

static void launch_and_wait(cl_kernel kernel, enum wait wait) {
    cl_event *done = new_event(), *later = new_event();
    cl_mem buffer = new_buffer_ramp(0);
    int item, *other = new_memory(DEVICE, sizeof item);
    OK(launch(rig.queue, kernel, NULL,
              wait == EVENT || wait == OTHER_QUEUE || wait == POLL ? done : NULL));
    switch (wait) {
    case FINISH: OK(clFinish(rig.queue)); break;
    case EVENT: OK(clWaitForEvents(1, done)); break;
    case LATER_EVENT:
        OK(clEnqueueMarkerWithWaitList(rig.queue, 0, NULL, later));
        OK(clWaitForEvents(1, later));
        break;
    case OTHER_QUEUE:
        OK(clFlush(rig.queue));
        OK(clEnqueueBarrierWithWaitList(new_queue(0), 1, done, later));
        OK(clWaitForEvents(1, later));
        break;
    case BLOCKING_READ:
        OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, sizeof item, &item, NO_EVENTS));
        break;
    case BLOCKING_COPY:
        OK(clEnqueueMemcpyINTEL(rig.queue, CL_TRUE, &item, other, sizeof item, NO_EVENTS));
        break;
    default:
        OK(clFlush(rig.queue));
        while (event_status(*done) > CL_COMPLETE)
            usleep(100);
    }
}

USM_TEST_EACH(the_host_and_a_kernel_take_turns_after_each_sort_of_wait, 2 * WAITS) {
    int *x = new_ramp(_i % 2 ? SHARED : HOST, 0);
    cl_kernel kernel = new_adder(x, 1);
    for (int round = 0; round < 3; round++) {
        launch_and_wait(kernel, _i / 2);
        HOST_SEES(x, 10 * round + 1);
        write_ramp(x, 10 * (round + 1));
    }
}

static void give_up(int number) {
    _exit(number);
}

TEST_ALONE(a_handler_that_the_program_installs_late_gets_no_fault_of_shared_memory) {
    rig_begin();
    int *x = new_ramp(SHARED, 0);
    cl_kernel kernel = new_adder(x, 1);
    for (enum wait wait = FINISH; wait < WAITS; wait++) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = give_up}, NULL);
        launch_and_wait(kernel, wait);
        HOST_SEES(x, (int)wait + 1);
    }
    rig_end();
}

USM_TEST_TOUCHABLE(the_operands_of_a_call_may_lie_in_memory_that_a_kernel_wrote) {
    int *x = new_ramp(kind, 0), *amounts = new_ramp(kind, 0);
    cl_kernel kernel = new_adder(x, 0);
    run(new_adder(amounts, 40));
    OK(clSetKernelArg(kernel, 1, sizeof *amounts, amounts + 2));
    run(kernel);
    HOST_SEES(x, 42);
}

USM_TEST_EACH(a_wait_list_may_lie_in_shared_memory_that_its_command_takes, 4) {
    int *x = new_ramp(SHARED, 0);
    cl_event *lists = new_memory(SHARED, 2 * sizeof(cl_event)), *first = new_event();
    cl_kernel kernel = new_adder(x, 1);
    allow_indirect(kernel, SHARED, CL_TRUE);
    OK(launch(rig.queue, kernel, NULL, first));
    OK(clFinish(rig.queue));
    lists[0] = *first;
    if (_i / 2)
        new_gate();
    OK(_i % 2 ? launch(rig.queue, kernel, lists, NULL)
              : clEnqueueMemFillINTEL(rig.queue, lists + 1, "f", 1, 1, 1, lists, NULL));
    OK(clFinish(rig.queue));
    OK(clWaitForEvents(1, lists));
    HOST_SEES(x, 1 + _i % 2);
}

USM_TEST_EACH(the_range_or_wait_list_of_a_launch_on_other_memory_may_lie_in_shared_memory, 2) {
    struct operands {
        int ramp[COUNT];
        size_t items;
        cl_event done;
    } *shared = new_memory(SHARED, sizeof *shared), own = {.items = COUNT};
    int *x = new_ramp(DEVICE, 0);
    cl_kernel kernel = new_adder(x, 1);
    cl_event *done = new_event();
    OK(launch(rig.queue, kernel, NULL, done));
    own.done = *done;
    *shared = own;
    run(new_adder(shared->ramp, 1));
    OK(clEnqueueNDRangeKernel(rig.queue, kernel, 1, NULL, _i ? &own.items : &shared->items,
                              &(size_t){64}, 1, _i ? &shared->done : done, NULL));
    COPY_SEES(x, 2);
}

USM_TEST_TOUCHABLE(a_launch_takes_what_the_host_wrote_since_the_last_one) {
    int *x = new_ramp(kind, 0);
    cl_kernel kernel = new_adder(x, 1);
    run(kernel);
    write_ramp(x, 40);
    run(kernel);
    HOST_SEES(x, 41);
}

USM_TEST_TOUCHABLE(a_write_after_a_read_reaches_the_next_command) {
    volatile int *x = new_ramp(kind, 0);
    cl_kernel kernel = new_adder((int *)x, 1);
    run(kernel);
    ck_assert_int_eq(x[0], 1);
    ck_assert_int_eq(read_back((int *)x)[0], 1);
    x[COUNT - 1] = -5;
    run(kernel);
    ck_assert_int_eq(x[COUNT - 1], -4);
    ck_assert_int_eq(x[0], 2);
}

USM_TEST_TOUCHABLE(scattered_touches_of_a_large_allocation_lose_nothing) {
    enum { ITEMS = 3 << 20, STEP = 70001 };
    int *x = new_memory(kind, ITEMS * sizeof(int)), *other = new_memory(DEVICE, ITEMS * sizeof(int));
    OK(clEnqueueMemFillINTEL(rig.queue, x, &(int){-1}, sizeof(int), ITEMS * sizeof(int), NO_EVENTS));
    OK(clFinish(rig.queue));
    for (int i = 0; i < ITEMS - 1; i += STEP)
        x[i] = i;
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_FALSE, other, x, ITEMS * sizeof(int), NO_EVENTS));
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_TRUE, x + 1, other, (ITEMS - 1) * sizeof(int), NO_EVENTS));
    for (int i = 1; i < ITEMS; i++)
        if (x[i] != ((i - 1) % STEP ? -1 : i - 1))
            ck_abort_msg("item %d is %d", i, x[i]);
}

USM_TEST(a_system_call_reads_and_writes_host_memory) {
    int *x = new_ramp(HOST, 0), *y = new_ramp(HOST, 0), ends[2];
    cl_kernel kernel = new_adder(y, 1);
    run(kernel);
    run(new_adder(x, 7));
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], x, BYTES), BYTES);
    ck_assert_int_eq(read(ends[0], y, BYTES), BYTES);
    close(ends[0]);
    close(ends[1]);
    run(kernel);
    HOST_SEES(y, 8);
}

/* ---- Beside commands that a user event holds back ---- */

USM_TEST_TOUCHABLE(a_touch_does_not_wait_for_a_held_command_on_other_memory) {
    int *x = new_ramp(kind, 0), *y = new_ramp(kind, 0);
    cl_kernel other = new_adder(y, 1);
    cl_event *done = new_event(), *gate = new_gate();
    allow_indirect(other, kind, CL_TRUE);
    allow_indirect(other, kind, CL_FALSE);
    allow_indirect(other, DEVICE, CL_TRUE);
    OK(launch(rig.queue, new_adder(x, 5), NULL, done));
    OK(launch(rig.queue, other, gate, NULL));
    OK(clWaitForEvents(1, done));
    HOST_SEES(x, 5);
    write_ramp(x, 9);
    open_gate(gate);
    COPY_SEES(x, 9);
    COPY_SEES(y, 1);
}

/* Small allocations may share pages only once there are many. */
USM_TEST_EACH(small_neighbours_are_touched_while_a_held_command_names_one, 4) {
    const enum kind kind = _i % 2 ? SHARED : HOST;
    int *small[8];
    for (int i = 0; i < _i / 2 * 1100; i++)
        new_memory(kind, sizeof(int));
    cl_event *gate = new_gate();
    for (int i = 0; i < 8; i++)
        *(small[i] = new_memory(kind, sizeof(int))) = i;
    OK(clEnqueueMemFillINTEL(rig.queue, small[3], &(int){-1}, sizeof(int), sizeof(int), 1, gate, NULL));
    OK(clFlush(rig.queue));
    for (int i = 0; i < 8; i++)
        if (i != 3)
            *small[i] += 10;
    open_gate(gate);
    OK(clFinish(rig.queue));
    for (int i = 0; i < 8; i++)
        ck_assert_int_eq(*small[i], i == 3 ? -1 : i + 10);
}

USM_TEST_TOUCHABLE(the_host_writes_the_input_of_a_held_kernel_and_then_lets_it_run) {
    int *x = new_ramp(kind, 0);
    cl_event *gate = new_gate();
    OK(launch(rig.queue, new_adder(x, 1), gate, NULL));
    OK(clFlush(rig.queue));
    write_ramp(x, 40);
    open_gate(gate);
    OK(clFinish(rig.queue));
    HOST_SEES(x, 41);
}

USM_TEST_TOUCHABLE(the_host_takes_a_turn_between_two_commands_that_are_both_queued) {
    int *x = new_ramp(kind, 0), *copy = new_ordinary_ramp(0);
    cl_event *done = new_event(), *gate = new_gate();
    OK(launch(rig.queue, new_adder(x, 1), NULL, done));
    OK(clEnqueueBarrierWithWaitList(rig.queue, 1, gate, NULL));
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_FALSE, copy, x, BYTES, NO_EVENTS));
    OK(clWaitForEvents(1, done));
    HOST_SEES(x, 1);
    write_ramp(x, 40);
    open_gate(gate);
    OK(clFinish(rig.queue));
    HOST_SEES(copy, 40);
}

USM_TEST_TOUCHABLE(a_user_event_that_fails_leaves_the_memory_of_its_commands_as_it_was) {
    rig_open(1, &rig.device); /* A driver may give up the whole context. */
    int *x = new_ramp(kind, 0);
    cl_kernel kernel = new_adder(x, 1);
    cl_event *gate = new_gate(), *done = new_event();
    OK(launch(new_queue(0), kernel, gate, done));
    write_ramp(x, 40);
    OK(clSetUserEventStatus(*gate, -1));
    GIVES(clWaitForEvents(1, done), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    HOST_SEES(x, 40);
    run(kernel);
    HOST_SEES(x, 41);
}

USM_TEST_TOUCHABLE(a_launch_that_is_refused_beside_a_user_event_holds_nothing_back) {
    int *x = new_ramp(kind, 0);
    cl_kernel kernel = new_adder(x, 1);
    GIVES(
        clEnqueueNDRangeKernel(rig.queue, kernel, 0, NULL, &(size_t){COUNT}, NULL, 1, new_gate(), NULL),
        CL_INVALID_WORK_DIMENSION);
    run(kernel);
    HOST_SEES(x, 1);
}

USM_TEST_TOUCHABLE(the_host_writes_the_input_of_a_launch_that_is_queued_behind_a_held_one) {
    int *x = new_ramp(kind, 0), *y = new_ramp(kind, 0);
    cl_event *gate = new_gate();
    OK(launch(rig.queue, new_adder(x, 1), gate, NULL));
    OK(launch(rig.queue, new_adder(y, 2), NULL, NULL));
    write_ramp(y, 40);
    open_gate(gate);
    OK(clFinish(rig.queue));
    HOST_SEES(y, 42);
}

/* The layer does not see the barrier. Its user event is made before the first launch, or after it. */
USM_TEST_EACH(the_host_takes_a_turn_between_two_held_launches_of_one_queue, 2) {
    int *x = new_ramp(SHARED, 0);
    cl_event *first = new_gate(), *second = _i ? new_gate() : NULL, *done = new_event();
    OK(launch(rig.queue, new_adder(x, 1), first, done));
    second = second ? second : new_gate();
    OK(clEnqueueBarrierWithWaitList(rig.queue, 1, second, NULL));
    OK(launch(rig.queue, new_adder(x, 2), NULL, NULL));
    open_gate(first);
    OK(clWaitForEvents(1, done));
    HOST_SEES(x, 1);
    write_ramp(x, 40);
    open_gate(second);
    OK(clFinish(rig.queue));
    HOST_SEES(x, 42);
}

/* ---- In a callback ---- */

struct turn {
    int *x;
    cl_event next; /* a gate to open, or NULL */
    sem_t taken;
};

static void add_ten(cl_event event, cl_int status, void *data) {
    struct turn *turn = data;
    (void)event;
    for (int i = 0; i < COUNT && status == CL_COMPLETE; i++)
        turn->x[i] += 10;
    if (turn->next)
        clSetUserEventStatus(turn->next, CL_COMPLETE);
    sem_post(&turn->taken);
}

/* The gate makes the driver call back from its own thread, and not from clSetEventCallback. */
static void call_back_after(cl_kernel kernel, struct turn *turn) {
    cl_event *gate = new_gate(), *done = new_event();
    sem_init(&turn->taken, 0, 0);
    OK(launch(rig.queue, kernel, gate, done));
    OK(clSetEventCallback(*done, CL_COMPLETE, add_ten, turn));
    if (turn->next)
        OK(launch(rig.queue, kernel, &turn->next, NULL));
    OK(clFlush(rig.queue));
    open_gate(gate);
    sem_wait(&turn->taken);
}

USM_TEST_TOUCHABLE(a_callback_touches_what_its_command_wrote) {
    struct turn turn = {.x = new_ramp(kind, 0)};
    call_back_after(new_adder(turn.x, 1), &turn);
    COPY_SEES(turn.x, 11);
}

USM_TEST_TOUCHABLE(a_callback_takes_a_turn_between_two_kernels) {
    struct turn turn = {.x = new_ramp(kind, 0), .next = *new_gate()};
    call_back_after(new_adder(turn.x, 1), &turn);
    COPY_SEES(turn.x, 12);
}
