/* clEnqueueMemFillINTEL and clEnqueueMemcpyINTEL. */
#include "rig.h"

enum { LARGEST_TYPE = sizeof(cl_long16), ORDINARY = KINDS, PLACES };

static int *new_ramp_in(int place, int first) {
    return place == ORDINARY ? new_ordinary_ramp(first) : new_ramp(place, first);
}

static cl_int fill(void *to, const void *pattern, size_t pattern_size, size_t size) {
    return clEnqueueMemFillINTEL(rig.queue, to, pattern, pattern_size, size, NO_EVENTS);
}

static cl_int copy(void *to, const void *from, size_t size) {
    return clEnqueueMemcpyINTEL(rig.queue, CL_TRUE, to, from, size, NO_EVENTS);
}

/* ---- Fills ---- */

USM_TEST_KINDS(a_fill_writes_each_size_of_pattern_to_just_its_range) {
    char pattern[LARGEST_TYPE];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (char)(255 - i);
    for (size_t size = 1; size <= LARGEST_TYPE; size *= 2) {
        int *x = new_ramp(kind, 0);
        char *expected = (char *)new_ordinary_ramp(0);
        for (size_t i = 3; i < 3 + 29; i++)
            memcpy(expected + i * size, pattern, size);
        OK(fill((char *)x + 3 * size, pattern, size, 29 * size));
        OK(clFinish(rig.queue));
        ck_assert_mem_eq(kind == DEVICE ? read_back(x) : x, expected, BYTES);
    }
}

USM_TEST_KINDS(a_pattern_may_be_reused_when_the_call_returns) {
    int *x = new_ramp(kind, 0), pattern = 77;
    cl_event *gate = new_gate();
    OK(clEnqueueMemFillINTEL(rig.queue, x, &pattern, sizeof pattern, BYTES, 1, gate, NULL));
    *(volatile int *)&pattern = 0;
    open_gate(gate);
    ck_assert_int_eq(read_back(x)[COUNT - 1], 77);
}

USM_TEST_TOUCHABLE(a_pattern_may_lie_in_memory_that_a_kernel_wrote) {
    int *x = new_ramp(kind, 0), *patterns = new_ramp(kind, 0);
    run(new_adder(patterns, 40));
    OK(fill(x, patterns + 2, sizeof *patterns, BYTES));
    OK(clFinish(rig.queue));
    ck_assert_int_eq(x[COUNT - 1], 42);
}

USM_TEST_KINDS(a_fill_with_a_bad_value_is_refused_and_writes_nothing) {
    static const char pattern[2 * LARGEST_TYPE];
    int *x = new_ramp(kind, 0);
    char *aligned = (char *)x + -(uintptr_t)x % sizeof pattern;
    GIVES(fill(NULL, pattern, 4, 4), CL_INVALID_VALUE);
    GIVES(fill(x, NULL, 4, 4), CL_INVALID_VALUE);
    GIVES(fill(x + 1, pattern, 8, 8), CL_INVALID_VALUE);
    GIVES(fill(x, pattern, 0, 4), CL_INVALID_VALUE);
    GIVES(fill((char *)x + (3 - (uintptr_t)x % 3), pattern, 3, 6), CL_INVALID_VALUE);
    GIVES(fill(aligned, pattern, sizeof pattern, sizeof pattern), CL_INVALID_VALUE);
    GIVES(fill(x, pattern, 4, 6), CL_INVALID_VALUE);
    COPY_SEES(x, 0);
}

/* ---- Copies ---- */

USM_TEST_EACH(a_copy_joins_any_two_places_at_any_offsets, PLACES *PLACES) {
    int *from = new_ramp_in(_i / PLACES, 1000), *to = new_ramp_in(_i % PLACES, 0);
    char *expected = (char *)new_ordinary_ramp(0);
    memcpy(expected + 5, (char *)new_ordinary_ramp(1000) + 3, BYTES - 11);
    OK(copy((char *)to + 5, (char *)from + 3, BYTES - 11));
    ck_assert_mem_eq(_i % PLACES == DEVICE ? read_back(to) : to, expected, BYTES);
    HOLDS(_i / PLACES, from, 1000);
}

USM_TEST_EACH(a_copy_that_does_not_block_reads_its_source_when_it_runs, PLACES *PLACES) {
    int *from = new_ramp_in(_i / PLACES, 0), *to = new_ramp_in(_i % PLACES, 0);
    int *start = new_ramp(DEVICE, 500);
    cl_event *gate = new_gate();
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_FALSE, from, start, BYTES, 1, gate, NULL));
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_FALSE, to, from, BYTES, NO_EVENTS));
    open_gate(gate);
    OK(clFinish(rig.queue));
    HOLDS(_i % PLACES, to, 500);
}

USM_TEST_KINDS(a_copy_reads_what_a_read_of_a_buffer_wrote) {
    int *between = new_ordinary_ramp(0), *to = new_ramp(kind, 0);
    OK(clEnqueueReadBuffer(rig.queue, new_buffer_ramp(500), CL_FALSE, 0, BYTES, between, NO_EVENTS));
    OK(copy(to, between, BYTES));
    HOLDS(kind, to, 500);
}

USM_TEST_KINDS(a_large_copy_arrives_whole_and_has_one_event) {
    enum { ITEMS = (9 << 18) + 1 };
    static int there[ITEMS], back[ITEMS];
    int *x = new_memory(kind, sizeof there);
    cl_event *done = new_event();
    for (int i = 0; i < ITEMS; i++)
        there[i] = 3 * i + (int)kind;
    OK(clEnqueueMemcpyINTEL(rig.queue, CL_TRUE, x, there, sizeof there, 0, NULL, done));
    GIVES(event_status(*done), CL_COMPLETE);
    OK(copy(back, x, sizeof back));
    ck_assert(!memcmp(back, there, sizeof back));
}

USM_TEST_EACH(a_copy_may_abut_itself_but_not_overlap, PLACES) {
    char *x = (char *)new_ramp_in(_i, 0);
    GIVES(copy(x, x, 8), CL_MEM_COPY_OVERLAP);
    GIVES(copy(x + 7, x, 8), CL_MEM_COPY_OVERLAP);
    GIVES(copy(x, x + 7, 8), CL_MEM_COPY_OVERLAP);
    COPY_SEES((int *)x, 0);
    OK(copy(x + 8, x, 8));
    OK(copy(x + 16, x + 24, 8));
    ck_assert(!memcmp(read_back((int *)x), ((int[]){0, 1, 0, 1, 6, 7, 6, 7}), 8 * sizeof(int)));
}

USM_TEST(a_copy_to_or_from_null_is_refused) {
    int *x = new_ramp(DEVICE, 0);
    GIVES(copy(NULL, x, 4), CL_INVALID_VALUE);
    GIVES(copy(x, NULL, 4), CL_INVALID_VALUE);
}

/* ---- What the specification leaves open ---- */

/* It lists no error for them. */
USM_TEST_KINDS(a_copy_or_fill_of_no_bytes_writes_nothing) {
    int *x = new_ramp(kind, 0);
    OK(copy(x, new_ordinary_ramp(5), 0));
    OK(fill(x, "f", 1, 0));
    COPY_SEES(x, 0);
}

/* The bytes there may be another allocation's. */
USM_TEST_KINDS(a_copy_or_fill_past_the_end_is_refused) {
    int *x = new_ramp(kind, 0), *other = new_ordinary_ramp(5);
    GIVES(copy(x + 1, other, BYTES), CL_INVALID_VALUE);
    GIVES(copy(other, x + 1, BYTES), CL_INVALID_VALUE);
    GIVES(fill(x + 1, "f", 1, BYTES), CL_INVALID_VALUE);
    GIVES(fill(x + 1, "f", 1, SIZE_MAX), CL_INVALID_VALUE);
    COPY_SEES(x, 0);
    HOST_SEES(other, 5);
}

USM_TEST(a_fill_of_ordinary_memory_is_right_or_refused) {
    int *x = new_ordinary_ramp(0);
    const cl_int status = fill(x, &(int){7}, sizeof(int), BYTES);
    OK(clFinish(rig.queue));
    ck_assert(status == CL_SUCCESS || status == CL_INVALID_VALUE);
    ck_assert_int_eq(x[COUNT - 1], status ? COUNT - 1 : 7);
}

USM_TEST_KINDS(a_copy_from_another_context_is_right_or_refused) {
    int *theirs = new_ramp(kind, 0);
    run(new_adder(theirs, 8));
    rig_open(1, &rig.device);
    int *ours = new_ramp(DEVICE, 1);
    const cl_int status = copy(ours, theirs, BYTES);
    ck_assert(status == CL_SUCCESS || status == CL_INVALID_VALUE);
    COPY_SEES(ours, status ? 1 : 8);
}

/* The specification leans to allowing host and device memory here, and to refusing shared memory. */
USM_TEST_KINDS(a_transfer_with_a_buffer_is_right_or_refused) {
    int *from = new_ramp(kind, 0), *to = new_ramp(kind, 0);
    cl_mem buffer = new_buffer_ramp(1);
    OK(launch(rig.queue, new_adder(from, 8), NULL, NULL));
    run(new_adder(to, 2));
    const cl_int wrote = clEnqueueWriteBuffer(rig.queue, buffer, CL_FALSE, 0, BYTES, from, NO_EVENTS);
    const cl_int read = clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, BYTES, to, NO_EVENTS);
    ck_assert(kind != HOST || (!wrote && !read));
    COPY_SEES(to, read ? 2 : wrote ? 1 : 8);
}

USM_TEST_KINDS(a_buffer_that_starts_as_a_copy_of_usm_is_right_or_refused) {
    int *x = new_ramp(kind, 0), *seen = new_ordinary_ramp(0);
    cl_int status;
    run(new_adder(x, 8));
    cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, BYTES, x, &status);
    GIVES(status, buffer || kind == HOST ? CL_SUCCESS : CL_INVALID_HOST_PTR);
    if (!buffer)
        return;
    OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, BYTES, seen, NO_EVENTS));
    OK(clReleaseMemObject(buffer));
    HOST_SEES(seen, 8);
}
