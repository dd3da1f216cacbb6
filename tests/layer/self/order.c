/* Held work, missing flushes, and frees under queued work. */
#include "rig.h"

static cl_event mark(cl_command_queue queue, cl_event after) {
    cl_event event;
    OK(clEnqueueMarkerWithWaitList(queue, after != NULL, after ? &after : NULL, &event));
    return event;
}

TEST(work_starts_only_after_a_flush) {
    rig_use("");
    cl_event event = mark(rig.queue, NULL);
    STAYS_HELD(event);
    OK(clFlush(rig.queue));
    ENDS(event);
    OK(clReleaseEvent(event));
    QUIET();
}

TEST(hold_none_starts_work_at_once) {
    rig_use("hold=none");
    cl_event event = mark(rig.queue, NULL);
    ENDS(event);
    OK(clReleaseEvent(event));
}

TEST(hold_wait_starts_work_only_for_a_blocking_call) {
    rig_use("hold=wait");
    cl_event first = mark(rig.other, NULL), second = mark(rig.queue, first);
    OK(clFlush(rig.other));
    STAYS_HELD(first);
    OK(clWaitForEvents(1, &second));
    ck_assert_int_eq(rig_status(first), CL_COMPLETE);
    OK(clReleaseEvent(first));
    OK(clReleaseEvent(second));
    QUIET();
}

TEST(hold_all_keeps_flushed_work_until_the_setting_changes) {
    rig_use("hold=all");
    cl_event event = mark(rig.queue, NULL);
    OK(clFlush(rig.queue));
    STAYS_HELD(event);
    ck_assert_int_eq(strict_count("unfinished"), 1);
    strict_set("hold=flush");
    ENDS(event);
    OK(clReleaseEvent(event));
}

TEST(releasing_a_queue_flushes_it) {
    rig_use("");
    cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    cl_event event = mark(queue, NULL);
    OK(clReleaseCommandQueue(queue));
    ENDS(event);
    OK(clReleaseEvent(event));
}

TEST_EACH(a_wait_behind_another_queue_is_reported_unless_that_is_flushed, 2) {
    rig_use("");
    cl_event first = mark(rig.other, NULL), second = mark(rig.queue, first);
    OK(clFlush(rig.queue));
    STAYS_HELD(second);
    if (_i)
        OK(clFlush(rig.other));
    OK(clWaitForEvents(1, &second));
    if (_i)
        QUIET();
    else
        REPORTED("missing flush", "clWaitForEvents");
    OK(clReleaseEvent(first));
    OK(clReleaseEvent(second));
}

/* Runs `release` under a held launch, or after it, and checks what the layer says. */
#define FREE_AROUND_LAUNCH(finished, kernel, release)                                                  \
    do {                                                                                               \
        OK(rig_launch(rig.queue, kernel, NULL));                                                       \
        if (finished)                                                                                  \
            OK(clFinish(rig.queue));                                                                   \
        release;                                                                                       \
        if (!(finished))                                                                               \
            REPORTED("free under queued work");                                                        \
        OK(clFinish(rig.queue));                                                                       \
        QUIET();                                                                                       \
    } while (0)

TEST_EACH(freeing_an_svm_argument_is_reported_only_under_queued_work, 2) {
    rig_use("");
    cl_uint *svm = rig_svm();
    FREE_AROUND_LAUNCH(_i, rig_bump(svm + 5), clSVMFree(rig.context, svm));
}

TEST_EACH(freeing_declared_svm_is_reported_only_under_queued_work, 2) {
    rig_use("");
    cl_uint *svm = rig_svm();
    cl_kernel kernel = rig_follow(svm);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof svm, &svm));
    FREE_AROUND_LAUNCH(_i, kernel, clSVMFree(rig.context, svm));
}

TEST_EACH(freeing_a_usm_argument_is_reported_only_under_queued_work, 2) {
    rig_use("");
    cl_uint *usm = rig_device_usm();
    cl_kernel kernel = rig_kernel("bump");
    OK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, usm));
    FREE_AROUND_LAUNCH(_i, kernel, EXTENSION(clMemFreeINTEL)(rig.context, usm));
}

TEST_EACH(releasing_a_buffer_used_by_address_is_reported_only_under_queued_work, 2) {
    rig_use("");
    cl_uint *address;
    cl_mem buffer = rig_address_buffer(&address);
    cl_kernel kernel = rig_kernel("bump");
    OK(EXTENSION(clSetKernelArgDevicePointerEXT)(kernel, 0, (uintptr_t)address));
    FREE_AROUND_LAUNCH(_i, kernel, OK(clReleaseMemObject(buffer)));
}

TEST(frees_that_the_driver_defers_are_not_reported) {
    rig_use("");
    cl_uint *usm = rig_device_usm();
    cl_mem buffer = rig_buffer(0, NULL);
    cl_kernel kernel = rig_kernel("bump");
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(rig_launch(rig.queue, kernel, NULL));
    OK(clReleaseMemObject(buffer));
    OK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, usm));
    OK(rig_launch(rig.queue, kernel, NULL));
    OK(EXTENSION(clMemBlockingFreeINTEL)(rig.context, usm));
    ck_assert_int_eq(strict_count("unfinished"), 0);
    QUIET();
}

TEST(a_free_of_an_interior_pointer_is_reported) {
    rig_use("");
    cl_uint *svm = rig_svm();
    clSVMFree(rig.context, svm + 1);
    REPORTED("clSVMFree", "not the start");
    clSVMFree(rig.context, svm);
    QUIET();
}

TEST(a_launch_whose_list_names_freed_memory_is_reported) {
    rig_use("");
    cl_uint *kept = rig_svm(), *freed = rig_svm();
    cl_kernel kernel = rig_bump(kept);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof freed, &freed));
    clSVMFree(rig.context, freed);
    ck_assert_int_eq(rig_launch(rig.queue, kernel, NULL), CL_INVALID_KERNEL_ARGS);
    REPORTED("freed memory", "declarations");
    clSVMFree(rig.context, kept);
}

TEST_EACH(a_launch_must_wait_for_an_unmap_on_another_queue, 2) {
    rig_use("");
    cl_uint *svm = rig_svm();
    cl_event unmapped;
    rig_map(svm, BLOCK);
    OK(clEnqueueSVMUnmap(rig.other, svm, 0, NULL, &unmapped));
    if (_i)
        OK(clEnqueueBarrierWithWaitList(rig.queue, 1, &unmapped, NULL));
    OK(rig_launch(rig.queue, rig_bump(svm), NULL));
    if (_i)
        QUIET();
    else
        REPORTED("mapped memory", "does not wait for its unmap");
    OK(clFinish(rig.other));
    OK(clFinish(rig.queue));
    OK(clReleaseEvent(unmapped));
    clSVMFree(rig.context, svm);
}
