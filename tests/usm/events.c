/* What the four commands have in common: queues, wait lists and events. */
#include "rig.h"

#include <semaphore.h>
#include <unistd.h>

/* The first four are in the order of their command types. */
enum command { FILL, COPY, MIGRATE, ADVISE, EMPTY_FILL, EMPTY_COPY, LAUNCH, COMMANDS };

static int *target, *source;
static cl_kernel adder;

/* Shared memory that the host has just written, so that a command may have to move it first. */
static void prepare(void) {
    target = new_ramp(SHARED, 0);
    source = new_ramp(SHARED, 100);
    adder = new_adder(target, 1);
}

static cl_int enqueue(enum command command, cl_command_queue queue, cl_uint count,
                      const cl_event *waits, cl_event *event) {
    const size_t size = command < EMPTY_FILL ? BYTES : 0, items = COUNT, group = 64;
    switch (command) {
    case FILL:
    case EMPTY_FILL: return clEnqueueMemFillINTEL(queue, target, "f", 1, size, count, waits, event);
    case COPY:
    case EMPTY_COPY:
        return clEnqueueMemcpyINTEL(queue, CL_FALSE, target, source, size, count, waits, event);
    case MIGRATE:
        return clEnqueueMigrateMemINTEL(queue, target, size, CL_MIGRATE_MEM_OBJECT_HOST, count, waits,
                                        event);
    case ADVISE: return clEnqueueMemAdviseINTEL(queue, target, size, 0, count, waits, event);
    default: return clEnqueueNDRangeKernel(queue, adder, 1, NULL, &items, &group, count, waits, event);
    }
}

static cl_command_type type_of(enum command command) {
    return command == LAUNCH ? CL_COMMAND_NDRANGE_KERNEL
                             : CL_COMMAND_MEMFILL_INTEL + command % EMPTY_FILL;
}

static cl_ulong event_number(cl_event event, cl_event_info name) {
    cl_ulong value = 0;
    OK(clGetEventInfo(event, name, sizeof value, &value, NULL));
    return value;
}

/* ---- Events ---- */

USM_TEST_EACH(an_event_has_the_type_queue_and_context_of_its_command, COMMANDS) {
    prepare();
    cl_event *event = new_event();
    OK(enqueue(_i, rig.queue, 0, NULL, event));
    for (int finished = 0; finished < 2; finished++) {
        ck_assert_uint_eq(event_number(*event, CL_EVENT_COMMAND_TYPE), type_of(_i));
        ck_assert_uint_eq(event_number(*event, CL_EVENT_COMMAND_QUEUE), (uintptr_t)rig.queue);
        ck_assert_uint_eq(event_number(*event, CL_EVENT_CONTEXT), (uintptr_t)rig.context);
        OK(clWaitForEvents(1, event));
    }
    GIVES(event_status(*event), CL_COMPLETE);
}

USM_TEST(the_query_of_a_command_type_checks_its_room) {
    prepare();
    cl_event *event = new_event();
    cl_command_type type;
    size_t size = 0;
    OK(enqueue(COPY, rig.queue, 0, NULL, event));
    OK(clGetEventInfo(*event, CL_EVENT_COMMAND_TYPE, 0, NULL, &size));
    ck_assert_uint_eq(size, sizeof type);
    GIVES(clGetEventInfo(*event, CL_EVENT_COMMAND_TYPE, size - 1, &type, NULL), CL_INVALID_VALUE);
}

/* A driver soon gives a released event's address to a new one. */
USM_TEST(a_command_type_lasts_as_long_as_its_event_and_no_longer) {
    prepare();
    for (int round = 0; round < 60; round++) {
        cl_event event;
        OK(enqueue(round % EMPTY_FILL, rig.queue, 0, NULL, &event));
        OK(clRetainEvent(event));
        OK(clFinish(rig.queue));
        OK(clReleaseEvent(event));
        ck_assert_uint_eq(event_number(event, CL_EVENT_COMMAND_TYPE), type_of(round % EMPTY_FILL));
        OK(clReleaseEvent(event));
        OK(clEnqueueMarkerWithWaitList(rig.queue, 0, NULL, new_event()));
        OK(clEnqueueMarkerWithWaitList(rig.queue, 0, NULL, &event));
        ck_assert_uint_eq(event_number(event, CL_EVENT_COMMAND_TYPE), CL_COMMAND_MARKER);
        OK(clReleaseEvent(event));
    }
}

USM_TEST_EACH(each_command_has_an_event_of_its_own, COMMANDS) {
    prepare();
    cl_event *first = new_event(), *second = new_event();
    OK(enqueue(_i, rig.queue, 0, NULL, first));
    OK(enqueue(_i, rig.queue, 1, first, second));
    ck_assert_ptr_ne(*first, *second);
}

USM_TEST_EACH(an_event_of_a_profiling_queue_has_times_in_order, COMMANDS) {
    prepare();
    cl_event *event = new_event();
    cl_ulong earlier = 1, time;
    OK(enqueue(_i, new_queue(CL_QUEUE_PROFILING_ENABLE), 0, NULL, event));
    OK(clWaitForEvents(1, event));
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_END; name++) {
        OK(clGetEventProfilingInfo(*event, name, sizeof time, &time, NULL));
        ck_assert_uint_ge(time, earlier);
        earlier = time;
    }
}

static sem_t called;

static void note_status(cl_event event, cl_int status, void *noted) {
    (void)event;
    *(cl_int *)noted = status;
    sem_post(&called);
}

USM_TEST_EACH(an_event_calls_back_after_its_release, COMMANDS) {
    prepare();
    cl_event *gate = new_gate(), event;
    cl_int status = CL_QUEUED;
    sem_init(&called, 0, 0);
    OK(enqueue(_i, rig.queue, 1, gate, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, note_status, &status));
    OK(clReleaseEvent(event));
    OK(clFlush(rig.queue));
    open_gate(gate);
    sem_wait(&called);
    OK(status);
}

/* ---- Wait lists ---- */

USM_TEST_EACH(a_command_waits_for_every_event_of_its_list, 2 * COMMANDS) {
    prepare();
    cl_command_queue queue = new_queue(_i % 2 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    cl_event waits[20], *event = new_event();
    for (size_t i = 0; i < LENGTH(waits); i++)
        waits[i] = *new_gate();
    OK(enqueue(_i / 2, queue, LENGTH(waits), waits, event));
    cl_event last = waits[LENGTH(waits) - 1];
    for (size_t i = 0; i + 1 < LENGTH(waits); i++)
        open_gate(&waits[i]);
    memset((void *)waits, 0, sizeof waits); /* The call has copied them. */
    OK(clFlush(queue));
    COPY_SEES(new_ramp(DEVICE, 0), 0); /* gives the command the time to run */
    ck_assert_int_gt(event_status(*event), CL_RUNNING);
    open_gate(&last);
    OK(clWaitForEvents(1, event));
}

/* If it did not, this test would hang. */
USM_TEST_EACH(each_command_overtakes_a_held_one_on_an_out_of_order_queue, COMMANDS) {
    need_overtaking();
    prepare();
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event *event = new_event();
    OK(clEnqueueMemFillINTEL(queue, new_memory(DEVICE, 4), "f", 1, 4, 1, new_gate(), NULL));
    OK(enqueue(_i, queue, 0, NULL, event));
    OK(clFlush(queue));
    for (int naps = 0; naps < 5000 && event_status(*event) > CL_COMPLETE; naps++)
        usleep(1000);
    GIVES(event_status(*event), CL_COMPLETE);
}

USM_TEST_EACH(a_command_passes_on_the_order_of_two_other_queues, COMMANDS) {
    prepare();
    int *x = new_ramp(SHARED, 0), *copy = new_ordinary_ramp(0);
    cl_command_queue first = new_queue(0), second = new_queue(0);
    cl_event *gate = new_gate(), *added = new_event(), *passed = new_event();
    OK(launch(first, new_adder(x, 6), gate, added));
    OK(enqueue(_i, second, 1, added, passed));
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_FALSE, copy, x, BYTES, 1, passed, NULL));
    OK(clFlush(rig.queue));
    OK(clFlush(second));
    OK(clFlush(first));
    open_gate(gate);
    OK(clFinish(rig.queue));
    HOST_SEES(copy, 6);
}

/* ---- Errors ---- */

USM_TEST_EACH(a_command_needs_a_queue, LAUNCH) {
    prepare();
    GIVES(enqueue(_i, NULL, NO_EVENTS), CL_INVALID_COMMAND_QUEUE);
}

USM_TEST_EACH(a_wait_list_and_its_length_must_agree, COMMANDS) {
    prepare();
    GIVES(enqueue(_i, rig.queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    GIVES(enqueue(_i, rig.queue, 0, new_gate(), NULL), CL_INVALID_EVENT_WAIT_LIST);
    COPY_SEES(target, 0);
}

USM_TEST_EACH(a_wait_list_must_hold_events, LAUNCH) {
    prepare();
    GIVES(enqueue(_i, rig.queue, 2, (cl_event[]){*new_gate(), NULL}, NULL), CL_INVALID_EVENT_WAIT_LIST);
    COPY_SEES(target, 0);
}

USM_TEST_EACH(a_wait_list_must_be_of_the_same_context, LAUNCH) {
    prepare();
    rig.context = new_context(1, &rig.device);
    GIVES(enqueue(_i, rig.queue, 1, new_gate(), NULL), CL_INVALID_CONTEXT);
    COPY_SEES(target, 0);
}

USM_TEST(a_blocking_copy_reports_a_failed_event_of_its_list) {
    rig_open(1, &rig.device); /* A driver may give up the whole context. */
    int *x = new_ramp(DEVICE, 0);
    cl_event *gate = new_gate();
    OK(clSetUserEventStatus(*gate, -1));
    GIVES(clEnqueueMemcpyINTEL(new_queue(0), CL_TRUE, x, new_ordinary_ramp(5), BYTES, 1, gate, NULL),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    COPY_SEES(x, 0);
}
