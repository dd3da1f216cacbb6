/* What the layer asks of the driver, as the strict layer below it counts. */
#include "rig.h"
#include "strict.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static const char *const objects[] = {"contexts", "queues", "buffers",    "programs",
                                      "kernels",  "events", "allocations"};

/* ---- Devices on which it only passes calls on ---- */

static void use_buffer_and_any_usm(cl_kernel kernel, bool has_usm) {
    cl_mem buffer = new_buffer_ramp(0);
    cl_event *done = new_event();
    int *copy = new_ordinary_ramp(0);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof(int), &(int){1}));
    OK(launch(rig.queue, kernel, NULL, done));
    OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, BYTES, copy, 1, done, NULL));
    HOST_SEES(copy, 1);
    for (enum kind kind = HOST; has_usm && kind < KINDS; kind++) {
        int *x = new_ramp(kind, 0);
        OK(clSetKernelArgMemPointerINTEL(kernel, 0, x));
        allow_indirect(kernel, kind, CL_TRUE);
        run(kernel);
        COPY_SEES(x, 1);
    }
}

/* The layer asks for a device's platform to see whether a query is its own to answer. */
static int64_t calls(void) {
    return strict_count("calls") - strict_count("clGetDeviceInfo");
}

/* Prints what the device says, and what a program's work costs in calls and in objects. */
CHILD(describe_work) {
    static char extensions[1 << 14];
    rig_find();
    OK(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    puts(extensions);
    for (cl_device_info name = CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL;
         name <= CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL; name++) {
        cl_ulong bits = 0;
        const cl_int status = clGetDeviceInfo(rig.device, name, sizeof bits, &bits, NULL);
        printf("capability %#x: %d, %d\n", name, status, (int)bits);
    }
    const bool has_usm = has_extension(rig.device);
    rig.context = new_context(1, &rig.device);
    rig.queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    cl_kernel kernel = new_kernel("add");
    const int64_t before = calls();
    use_buffer_and_any_usm(kernel, has_usm);
    ck_assert_int_gt(calls(), before);
    printf("calls: %" PRId64 "\n", calls() - before);
    for (size_t i = 0; i < LENGTH(objects); i++)
        printf("%s: %" PRId64 "\n", objects[i], strict_count(objects[i]));
    OK(clReleaseCommandQueue(rig.queue));
    rig_end();
}

TEST_EACH(a_device_with_usm_or_with_only_buffers_sees_the_same_calls_as_without_the_layer, 2) {
    static char alone[1 << 15];
    const char *device = _i ? "USMCL_STRICT=device=discrete" : "USMCL_STRICT=device=pocl";
    snprintf(alone, sizeof alone, "%s",
             RUN_CHILD(describe_work, device, "OPENCL_LAYERS=" STRICT_LAYER));
    ck_assert_int_eq(strstr(alone, EXTENSION) == NULL, _i);
    const char *layered = RUN_CHILD(describe_work, device);
    ck_assert_str_eq(layered, alone);
}

/* ---- A device on which it serves ---- */

USM_TEST(nvidia_has_each_kind_and_no_concurrent_access_to_what_migrates) {
    for (enum kind kind = HOST; kind < KINDS; kind++)
        ck_assert(device_number(rig.device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL + kind));
    ck_assert(!(device_number(rig.device, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL) &
                CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL));
    ck_assert(!device_number(rig.device, CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL));
}

TEST_ALONE(a_gpu_with_only_coarse_svm_refuses_host_memory, "USMCL_STRICT=device=rusticl") {
    const cl_bool yes = CL_TRUE;
    cl_int status;
    rig_begin();
    ck_assert(!device_number(rig.device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL));
    ck_assert_ptr_null(allocate(HOST, NULL, 64, 0, &status));
    GIVES(status, CL_INVALID_OPERATION);
    GIVES(clSetKernelExecInfo(new_kernel("add"), CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
                              sizeof yes, &yes),
          CL_INVALID_OPERATION);
    COPY_SEES(new_ramp(SHARED, 1), 1);
    rig_end();
}

static void leaves_nothing(void (*work)(void)) {
    int64_t before[LENGTH(objects)];
    rig_end();
    for (size_t i = 0; i < LENGTH(objects); i++)
        before[i] = strict_count(objects[i]);
    rig_open(1, &rig.device);
    work();
    rig_end();
    for (size_t i = 0; i < LENGTH(objects); i++)
        ck_assert_msg(strict_count(objects[i]) == before[i], "%s are left", objects[i]);
}

static void use_a_clone(void) {
    use_buffer_and_any_usm(new_clone(new_kernel("add")), true);
}

USM_TEST(a_released_context_leaves_nothing_in_the_driver) {
    leaves_nothing(use_a_clone);
}

static void fill_behind_a_gate(void) {
    cl_event *gate = new_gate();
    OK(clEnqueueMemFillINTEL(rig.queue, new_ramp(SHARED, 0), "f", 1, BYTES, 1, gate, NULL));
    open_gate(gate);
}

static void fill_on_a_released_queue(void) {
    cl_event *gate = new_gate(), *done = new_event();
    OK(clEnqueueMemFillINTEL(rig.queue, new_ramp(SHARED, 0), "f", 1, BYTES, 1, gate, done));
    open_gate(gate);
    disown(rig.queue);
    OK(clReleaseCommandQueue(rig.queue));
    OK(clWaitForEvents(1, done));
}

/* Or the layer's thread would still be calling the driver during the program's exit. */
TEST_ALONE(a_context_whose_command_was_held_ends_within_its_last_release,
           "OPENCL_LAYERS=" STRICT_LAYER ":" TARDY_LAYER ":" OUR_LAYER) {
    rig_begin();
    leaves_nothing(fill_behind_a_gate);
    leaves_nothing(fill_on_a_released_queue);
}

USM_TEST(a_flag_reaches_the_driver_as_one_list_for_many_launches) {
    cl_kernel kernel = new_adder(new_ramp(SHARED, 0), 1);
    const int64_t lists = strict_count("clSetKernelExecInfo");
    allow_indirect(kernel, SHARED, CL_TRUE);
    run(kernel);
    run(kernel);
    ck_assert_int_eq(strict_count("clSetKernelExecInfo") - lists, 1);
}

/* The strict layer reports a list that is set under a queued launch. */
USM_TEST(a_kernels_declarations_change_between_queued_launches) {
    rig_open(1, &rig.device);
    int *x = new_ramp(SHARED, 0), *far = new_memory(SHARED, 40 << 20);
    cl_kernel kernel = new_adder(x, 1);
    cl_event *gate = new_gate();
    OK(launch(rig.queue, kernel, gate, NULL));
    for (int i = 0; i < 2; i++) {
        OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof x, i ? &far : &x));
        OK(launch(rig.queue, kernel, NULL, NULL));
    }
    open_gate(gate);
    OK(clFinish(rig.queue));
    HOST_SEES(x, 3);
}

USM_TEST(a_long_run_keeps_few_events_and_no_released_queue) {
    int *x = new_ramp(SHARED, 0);
    cl_kernel kernel = new_adder(x, 1);
    const int64_t queues = strict_count("queues"), events = strict_count("events");
    for (int i = 0; i < 300; i++) {
        cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
        OK(launch(queue, kernel, NULL, NULL));
        OK(clFinish(queue));
        OK(clReleaseCommandQueue(queue));
        run(kernel);
    }
    ck_assert_int_le(strict_count("queues") - queues, 20);
    ck_assert_int_le(strict_count("events") - events, 100);
    HOST_SEES(x, 600);
}

/* The strict layer starts nothing before a flush, so the later launch can only end if the touch waits for it. */
USM_TEST(a_touch_after_a_finish_leaves_later_commands_on_other_memory_alone) {
    int *x = new_ramp(SHARED, 0);
    cl_kernel other = new_adder(new_ramp(DEVICE, 0), 1);
    cl_event *later = new_event();
    run(new_adder(x, 1));
    OK(launch(rig.queue, other, NULL, later));
    HOST_SEES(x, 1);
    ck_assert_int_gt(event_status(*later), CL_COMPLETE);
}

/* The strict layer opens a whole block while any command names it, and a touch there would not fault. */
static int *new_ramp_in_own_block(void) {
    int *x = new_memory(SHARED, 40 << 20);
    write_ramp(x, 0);
    return x;
}

static sem_t touched;

static void outlast_the_touch(void *unused) {
    (void)unused;
    sem_timedwait(&touched, &(struct timespec){.tv_sec = time(NULL) + 10});
}

TEST_ALONE(a_touch_waits_for_no_earlier_command_of_an_out_of_order_queue, "POCL_CPU_MAX_CU_COUNT=2") {
    rig_begin();
    rig.queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    int *x = new_ramp_in_own_block();
    cl_kernel kernel = new_adder(x, 1), other = new_adder(new_ramp(DEVICE, 0), 1);
    cl_event *slow = new_event(), *done = new_event();
    run(kernel);
    sem_init(&touched, 0, 0);
    OK(clEnqueueNativeKernel(rig.queue, outlast_the_touch, NULL, 0, 0, NULL, NULL, 0, NULL, slow));
    OK(launch(rig.queue, other, slow, NULL));
    OK(launch(rig.queue, kernel, NULL, done));
    OK(clWaitForEvents(1, done));
    HOST_SEES(x, 2);
    ck_assert_int_gt(event_status(*slow), CL_COMPLETE);
    sem_post(&touched);
    rig_end();
}

static void *launch_in_thread(void *kernel) {
    launch(rig.queue, kernel, NULL, NULL);
    return NULL;
}

/* The layer takes that launch for one that is free to run. */
USM_TEST_EACH(a_touch_waits_for_no_launch_that_another_threads_barrier_got_ahead_of, 2) {
    rig_open(1, &rig.device);
    int *x = new_ramp_in_own_block(), *y = new_ramp_in_own_block();
    cl_kernel kernel = new_adder(x, 1), other = new_adder(y, 1);
    cl_command_queue queue = new_queue(0);
    cl_event *gate = new_gate();
    pthread_t thread;
    strict_set("block=clEnqueueNDRangeKernel");
    ck_assert_int_eq(pthread_create(&thread, NULL, launch_in_thread, other), 0);
    while (!strict_count("blocked"))
        usleep(100);
    const int64_t finishes = strict_count("clFinish");
    OK(clEnqueueBarrierWithWaitList(rig.queue, 1, gate, NULL));
    strict_set("block=none");
    pthread_join(thread, NULL);
    OK(clFlush(rig.queue));
    while (strict_count("clFinish") == finishes)
        usleep(100);
    /* The touch follows a launch that has ended, or comes before one that is held. */
    OK(launch(queue, kernel, _i ? gate : NULL, NULL));
    if (!_i)
        OK(clFinish(queue));
    HOST_SEES(x, !_i);
    open_gate(gate);
    COPY_SEES(y, 1);
}

static struct {
    int *x;
    cl_kernel kernel;
    cl_mem buffer; /* to read in place of a launch */
    cl_event *slow;
    atomic_bool slept;
} race;

static void nap(void *unused) {
    (void)unused;
    usleep(300000);
    race.slept = true;
}

static void *use_after_the_nap(void *unused) {
    if (race.buffer)
        clEnqueueReadBuffer(rig.queue, race.buffer, CL_FALSE, 0, BYTES, race.x, 1, race.slow, NULL);
    else
        launch(rig.queue, race.kernel, race.slow, NULL);
    return unused;
}

static void *unblock_later(void *unused) {
    usleep(50000);
    strict_set("block=none");
    return unused;
}

/* On a CPU both commands go straight to the driver. */
TEST_ALONE(a_blocking_free_waits_for_a_use_that_was_queued_while_a_user_event_was_made,
           "USMCL_STRICT=hide=usm", "POCL_CPU_MAX_CU_COUNT=2") {
    for (int reads = 0; reads < 2; reads++) {
        pthread_t threads[2];
        rig_begin();
        cl_command_queue other = new_queue(0);
        race.kernel = new_adder(race.x = new_ramp(HOST, 0), 1);
        race.buffer = reads ? new_buffer_ramp(0) : NULL;
        race.slept = false;
        run(race.kernel);
        OK(clEnqueueNativeKernel(other, nap, NULL, 0, 0, NULL, NULL, 0, NULL, race.slow = new_event()));
        strict_set(reads ? "block=clEnqueueReadBuffer" : "block=clEnqueueNDRangeKernel");
        ck_assert_int_eq(pthread_create(&threads[0], NULL, use_after_the_nap, NULL), 0);
        while (!strict_count("blocked"))
            usleep(100);
        ck_assert_int_eq(pthread_create(&threads[1], NULL, unblock_later, NULL), 0);
        new_gate();
        pthread_join(threads[0], NULL);
        pthread_join(threads[1], NULL);
        OK(clFlush(other));
        disown(race.x);
        OK(clMemBlockingFreeINTEL(rig.context, race.x));
        ck_assert_msg(race.slept, "the free did not wait for the %s", reads ? "read" : "launch");
    }
    rig_end();
}

/* On a CPU the kernel would see the host's bytes even if they never went back. */
USM_TEST(what_the_host_writes_for_a_held_kernel_goes_to_the_device_before_it) {
    rig_open(1, &rig.device);
    int *x = new_ramp(SHARED, 0);
    cl_event *gate = new_gate(), *done = new_event();
    OK(launch(rig.queue, new_adder(x, 1), gate, done));
    const int64_t maps = strict_count("clEnqueueSVMMap"), unmaps = strict_count("clEnqueueSVMUnmap");
    write_ramp(x, 40);
    const int64_t brought = strict_count("clEnqueueSVMMap") - maps;
    ck_assert_int_gt(brought, 0);
    open_gate(gate);
    OK(clWaitForEvents(1, done));
    ck_assert_int_eq(strict_count("clEnqueueSVMUnmap") - unmaps, brought);
    HOST_SEES(x, 41);
}

/* The program's second user event, if it has one, is made before the first launch or after it. */
USM_TEST_EACH(launches_share_a_user_event_of_the_layers_only_behind_the_programs_only_one, 3) {
    int *x = new_ramp(SHARED, 0);
    cl_kernel kernel = new_adder(x, 1);
    cl_event *gate = new_gate();
    if (_i == 1)
        new_gate();
    OK(launch(rig.queue, kernel, gate, NULL));
    if (_i == 2)
        new_gate();
    const int64_t before = strict_count("clCreateUserEvent");
    for (int i = 0; i < 9; i++)
        OK(launch(rig.queue, kernel, NULL, NULL));
    ck_assert_int_eq(strict_count("clCreateUserEvent") - before, _i ? 9 : 0);
    const int64_t finishes = strict_count("clFinish");
    open_gate(gate);
    OK(clFinish(rig.queue));
    ck_assert_int_ge(strict_count("clFinish") - finishes, 10); /* one ends each launch's moves */
    HOST_SEES(x, 10);
}

USM_TEST_KINDS(a_full_device_refuses_an_allocation_until_another_is_freed) {
    enum { SIZE = 40 << 20 };
    char cap[32];
    cl_int status;
    rig_open(1, &rig.device);
    int *x = new_ramp(kind, 1);
    void *first = new_memory(kind, SIZE);
    snprintf(cap, sizeof cap, "cap=%" PRId64, strict_count("bytes") + SIZE / 2);
    strict_set(cap);
    const void *refused = allocate(kind, NULL, SIZE + (1 << 20), 0, &status);
    disown(first);
    const cl_int freed = clMemFreeINTEL(rig.context, first);
    void *second = allocate(kind, NULL, SIZE + (1 << 20), 0, NULL);
    strict_set("cap=0");
    ck_assert_ptr_null(refused);
    ck_assert(status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY);
    OK(freed);
    ck_assert_ptr_nonnull(second);
    OK(clMemFreeINTEL(rig.context, second));
    COPY_SEES(x, 1);
}

static cl_int add_through_a_copy(cl_kernel kernel, int *x, int *y) {
    cl_int status = clEnqueueMemcpyINTEL(rig.queue, CL_FALSE, x, y, BYTES, NO_EVENTS);
    if (!status)
        status = clSetKernelArgMemPointerINTEL(kernel, 0, x);
    return status ? status : launch(rig.queue, kernel, NULL, NULL);
}

USM_TEST(each_failure_of_the_driver_is_reported_or_changes_no_value) {
    int *x = new_ramp(SHARED, 0), *y = new_ramp(SHARED, 0);
    cl_kernel kernel = new_adder(x, 1);
    allow_indirect(kernel, SHARED, CL_TRUE);
    bool failed = true;
    for (int call = 1; failed; call++) {
        char setting[32];
        write_ramp(x, -1);
        write_ramp(y, call);
        snprintf(setting, sizeof setting, "fail=%d", call);
        strict_set(setting);
        const cl_int status = add_through_a_copy(kernel, x, y);
        failed = strict_failed_call() != NULL;
        strict_set("fail=0");
        ck_assert(failed || call > 1);
        if (status) {
            ck_assert_msg(status == CL_OUT_OF_RESOURCES, "failed call %d gave %d", call, status);
            OK(add_through_a_copy(kernel, x, y));
        }
        OK(clFinish(rig.queue));
        HOST_SEES(x, call + 1);
        HOST_SEES(y, call);
    }
}
