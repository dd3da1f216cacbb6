/* Separate copies, mapped memory and undeclared allocations. */
#include "rig.h"

static cl_uint on_device(const cl_uint *svm) {
    cl_uint value;
    OK(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, &value, svm, sizeof value, 0, NULL, NULL));
    return value;
}

static void run(cl_kernel kernel) {
    OK(rig_launch(rig.queue, kernel, NULL));
    OK(clFinish(rig.queue));
}

TEST(map_and_unmap_carry_data_both_ways) {
    rig_use("");
    cl_uint *svm = rig_svm();
    rig_map(svm, BLOCK);
    for (cl_uint at = 0; at < WORDS; at++)
        svm[at] = at;
    rig_unmap(svm);
    run(rig_bump(svm + WORDS / 2));
    rig_map(svm, BLOCK);
    for (cl_uint at = 0; at < WORDS; at++)
        ck_assert_uint_eq(svm[at], at + (at == WORDS / 2));
    rig_unmap(svm);
    clSVMFree(rig.context, svm);
    QUIET();
}

TEST(the_host_does_not_see_the_device_copy_without_a_map) {
    rig_use("");
    cl_uint *svm = rig_svm(), *word = svm + WORDS / 2;
    run(rig_bump(word));
    ck_assert_uint_ne(*(volatile cl_uint *)word, 1);
    ck_assert_uint_eq(on_device(word), 1);
    REPORTED("by the host without a map");
    clSVMFree(rig.context, svm);
}

TEST_EACH(a_host_write_beside_a_mapped_region_is_lost_and_reported, 3) {
    rig_use("");
    cl_uint *svm = rig_svm(), *mapped = svm + WORDS / 4;
    cl_uint *outside = (cl_uint *[]){mapped - 1, mapped + 3, svm + WORDS / 2}[_i];
    rig_map(mapped, 3 * sizeof *mapped);
    mapped[0] = mapped[2] = *outside = 7;
    rig_unmap(mapped);
    REPORTED("by the host without a map");
    ck_assert_uint_eq(on_device(outside), 0);
    ck_assert_uint_eq(on_device(mapped) + on_device(mapped + 2), 14);
    clSVMFree(rig.context, svm);
    QUIET();
}

TEST(a_region_stays_mapped_while_a_kernel_uses_its_neighbour) {
    rig_use("");
    cl_uint *svm = rig_svm(), *mapped = svm + WORDS / 2;
    rig_map(mapped, sizeof *mapped);
    *mapped = 5;
    OK(rig_launch(rig.queue, rig_bump(mapped + 1), NULL));
    ++*mapped;
    OK(clFinish(rig.queue));
    ++*mapped;
    rig_unmap(mapped);
    ck_assert_uint_eq(on_device(mapped), 7);
    ck_assert_uint_eq(on_device(mapped + 1), 1);
    clSVMFree(rig.context, svm);
    QUIET();
}

TEST(a_map_that_invalidates_loses_the_contents) {
    rig_use("");
    cl_uint *svm = rig_svm();
    OK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, svm, 4, 0, NULL, NULL));
    ck_assert_uint_ne(*svm, 0);
    rig_unmap(svm);
    clSVMFree(rig.context, svm);
    QUIET();
}

TEST(commands_on_a_mapped_region_are_reported) {
    rig_use("");
    cl_uint *svm = rig_svm(), *mapped = svm + 100;
    rig_map(mapped, 40);
    run(rig_bump(mapped + 9));
    REPORTED("mapped memory", "clEnqueueNDRangeKernel");
    cl_kernel kernel = rig_follow(svm);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof mapped, &mapped));
    run(kernel);
    REPORTED("mapped memory", "clEnqueueNDRangeKernel");
    on_device(mapped);
    REPORTED("mapped memory", "clEnqueueSVMMemcpy");
    rig_unmap(mapped);
    clSVMFree(rig.context, svm);
    QUIET();
}

TEST(unbalanced_maps_are_reported) {
    rig_use("");
    cl_uint *svm = rig_svm();
    ck_assert_int_eq(clEnqueueSVMUnmap(rig.queue, svm, 0, NULL, NULL), CL_INVALID_VALUE);
    REPORTED("no map returned");
    rig_map(svm, 8);
    rig_map(svm + 2, 8);
    QUIET();
    rig_map(svm + 1, 4);
    REPORTED("mapped already");
    clSVMFree(rig.context, svm);
}

TEST(a_launch_on_a_mapped_buffer_is_reported) {
    rig_use("");
    cl_mem buffer = rig_buffer(0, NULL);
    cl_kernel kernel = rig_kernel("bump");
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    void *view =
        clEnqueueMapBuffer(rig.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, NULL, NULL, NULL);
    run(kernel);
    REPORTED("mapped memory");
    OK(clEnqueueUnmapMemObject(rig.queue, buffer, view, 0, NULL, NULL));
    run(kernel);
    OK(clReleaseMemObject(buffer));
    QUIET();
}

TEST(an_undeclared_svm_allocation_is_reported_and_its_writes_are_lost) {
    rig_use("");
    cl_uint *svm = rig_svm(), *word = svm + WORDS / 2;
    cl_kernel kernel = rig_follow(word);
    run(kernel);
    REPORTED("undeclared allocation");
    ck_assert_uint_eq(on_device(word), 0);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof svm, &svm));
    run(kernel);
    ck_assert_uint_eq(on_device(word), 1);
    clSVMFree(rig.context, svm);
    QUIET();
}

TEST(device_usm_needs_its_own_flag_or_a_list) {
    rig_use("");
    const cl_bool on = CL_TRUE;
    cl_uint *usm = rig_device_usm();
    cl_kernel flagged = rig_follow(usm + WORDS / 2), listed = rig_follow(usm + WORDS / 2);
    OK(clSetKernelExecInfo(flagged, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, sizeof on, &on));
    run(flagged);
    REPORTED("undeclared allocation");
    OK(clSetKernelExecInfo(flagged, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof on, &on));
    run(flagged);
    OK(clSetKernelExecInfo(listed, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof usm, &usm));
    run(listed);
    OK(EXTENSION(clMemFreeINTEL)(rig.context, usm));
    QUIET();
}

TEST(a_buffer_address_needs_a_list) {
    rig_use("");
    cl_uint *address;
    cl_mem buffer = rig_address_buffer(&address);
    cl_kernel kernel = rig_follow(address + WORDS / 2);
    run(kernel);
    REPORTED("undeclared allocation");
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, sizeof address, &address));
    run(kernel);
    OK(clReleaseMemObject(buffer));
    QUIET();
}

TEST(empty_pointer_lists_are_refused) {
    rig_use("");
    const cl_kernel_exec_info lists[] = {CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                         CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL,
                                         CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT};
    for (size_t at = 0; at < LENGTH(lists); at++)
        ck_assert_int_eq(clSetKernelExecInfo(rig_kernel("bump"), lists[at], 0, lists),
                         CL_INVALID_VALUE);
}

TEST(pointers_of_the_wrong_kind_are_reported) {
    rig_use("");
    cl_uint *usm = rig_device_usm(), value;
    ck_assert_int_eq(clSetKernelArgSVMPointer(rig_kernel("bump"), 0, usm), CL_INVALID_ARG_VALUE);
    REPORTED("clSetKernelArgSVMPointer", "right kind");
    on_device(usm);
    REPORTED("clEnqueueSVMMemcpy", "for host memory");
    ck_assert_int_eq(EXTENSION(clEnqueueMemcpyINTEL)(rig.queue, CL_TRUE, &value,
                                                     (char *)usm + BLOCK - 1, sizeof value, 0, NULL,
                                                     NULL),
                     CL_INVALID_VALUE);
    REPORTED("past the end");
    OK(EXTENSION(clMemFreeINTEL)(rig.context, usm));
}
