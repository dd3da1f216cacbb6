/* The library under the rules of drivers that only the strict layer can play. */
#include "../kernel/shorthand.h"
#include "strict.h"

enum { WORDS = 1000, SIZE = WORDS * sizeof(uint32_t) };

static uint32_t *shared_words(uint32_t value) {
    uint32_t *words = allocate(test_context(), USMCL_KIND_SHARED, SIZE);
    SUCCEEDS(usmcl_host_access(test_context(), words));
    for (size_t i = 0; i < WORDS; i++)
        words[i] = value;
    return words;
}

CHILD(use_neighbours) {
    uint32_t *mine = shared_words(1), *theirs = shared_words(2);
    SUCCEEDS(usmcl_fill(test_context(), theirs, &(uint32_t){3}, 4, SIZE));
    mine[0] = 4;
    SUCCEEDS(usmcl_host_access(test_context(), theirs));
    ck_assert_uint_eq(theirs[WORDS - 1], 3);
    READS(mine, uint32_t, 4, 1);
}

/* In the last round the driver's name says nothing, so only a trial can find the rule. */
TEST_EACH(shared_neighbours_move_apart_where_the_driver_moves_or_maps_whole_allocations, 3) {
    const char *devices[] = {"USMCL_STRICT=device=rocm", "USMCL_STRICT=device=rusticl",
                             "USMCL_STRICT=device=nvidia,rule=first-byte-maps"};
    RUN_CHILD(use_neighbours, devices[_i]);
}

TEST_ALONE(shared_memory_with_a_large_alignment_is_mapped_on_rocm, "USMCL_STRICT=device=rocm") {
    for (uint32_t value = 0; value < 3; value++) {
        uint32_t *words;
        SUCCEEDS(usmcl_alloc(test_context(), USMCL_KIND_SHARED, SIZE, OPTIONS(.alignment = MIB),
                             (void **)&words));
        SUCCEEDS(usmcl_host_access(test_context(), words));
        *words = value;
        READS(words, uint32_t, value);
    }
}

CHILD(overwrite_a_part) {
    uint32_t *words = shared_words(1);
    SUCCEEDS(usmcl_fill(test_context(), words, &(uint32_t){2}, 4, 4));
    SUCCEEDS(usmcl_host_access(test_context(), words));
    words[2] = 3;
    SUCCEEDS(usmcl_copy(test_context(), words + 1, &(uint32_t){4}, 4));
    READS(words, uint32_t, 2, 4, 3, 1);
}

TEST_EACH(a_write_to_a_part_keeps_the_hosts_other_writes_on_rusticl, 2) {
    RUN_CHILD(overwrite_a_part, "USMCL_STRICT=device=rusticl",
              _i ? "USMCL_FAULTS=0" : "USMCL_FAULTS=1");
}

TEST_ALONE(a_constant_parameter_takes_memory_that_has_a_device_address,
           "USMCL_STRICT=device=rusticl,hide=svm") {
    test_need(USMCL_KIND_DEVICE, USMCL_FEATURE_STORABLE);
    usmcl_kernel get = kernel_of(built("kernel void get(global uint *out, constant uint *in, uint n) { "
                                       "*out = n ? *in : in != 0; }",
                                       NULL),
                                 "get");
    uint32_t *out = zeros(4), *in = NULL;
    for (uint32_t value = 5; value < 8; value++) {
        in = allocate_words(test_context(), USMCL_KIND_DEVICE, 2, value);
        SUCCEEDS(ONCE(get, POINTER(out), POINTER(in), INT(2)));
        READS(out, uint32_t, value);
    }
    SUCCEEDS(ONCE(get, POINTER(out), POINTER(in + 2), INT(0)));
    READS(out, uint32_t, 1);
    FAILS(ONCE(get, POINTER(out), POINTER(in + 1), INT(1)), USMCL_ERROR_UNSUPPORTED, "'in'",
          "pass the base and an index");
}

TEST_ALONE(a_saved_object_that_rusticl_cannot_load_is_refused_with_a_remedy,
           "USMCL_STRICT=device=rusticl") {
    usmcl_program whole = created(TEXT(PUT), HOW(.options = "-DVALUE=6", .compile_only = 1)), program;
    usmcl_program caller =
        created(TEXT("int six(void);" PUT), HOW(.options = "-DVALUE=six()", .compile_only = 1));
    SUCCEEDS(CREATE(binary_of(whole), HOW(.format = USMCL_FORMAT_BINARY), &program));
    FAILS(CREATE(binary_of(caller), HOW(.format = USMCL_FORMAT_BINARY), &program),
          USMCL_ERROR_UNSUPPORTED, "save the linked program");
}

TEST_ALONE(a_null_pointer_is_an_argument_on_clvk, "USMCL_STRICT=device=clvk") {
    usmcl_kernel test = kernel_of(
        built("kernel void test(global int *out, global int *x) { *out = x ? 1 : 2; }", NULL), "test");
    void *out = zeros(4);
    SUCCEEDS(ONCE(test, POINTER(out), POINTER(NULL)));
    READS(out, int32_t, 2);
}

CHILD(copy_through_the_host) {
    usmcl_context context = test_context();
    uint32_t *from = allocate_words(context, USMCL_KIND_DEVICE, 1, 7), *to = zeros(4), between = 0;
    struct gate *gate = gate_close(context);
    SUCCEEDS(usmcl_copy_async(context, &between, from, 4,
                              ORDER(.after = &gate->event, .after_count = 1), NULL));
    SUCCEEDS(usmcl_copy_async(context, to, &between, 4, NULL, NULL));
    gate_open(gate);
    READS(to, uint32_t, 7);
}

TEST_EACH(a_copy_with_ordinary_host_memory_neither_blocks_nor_runs_early_on_xe2, 3) {
    const char *providers[] = {"USMCL_PROVIDER=usm", "USMCL_PROVIDER=svm", "USMCL_PROVIDER=buffer"};
    RUN_CHILD(copy_through_the_host, "USMCL_STRICT=device=xe2", providers[_i]);
}

/* The `svm` provider has no pinned memory there. */
TEST_EACH(a_copy_with_ordinary_host_memory_neither_blocks_nor_runs_early_on_nvidia, 2) {
    RUN_CHILD(copy_through_the_host, "USMCL_STRICT=device=nvidia", _i ? "USMCL_PROVIDER=svm" : NULL);
}

TEST_ALONE(a_small_copy_from_another_context_waits_for_its_bytes_on_nvidia,
           "USMCL_STRICT=device=nvidia") {
    usmcl_context other;
    SUCCEEDS(usmcl_context_create(NULL, &other));
    uint32_t *from = allocate_words(other, USMCL_KIND_DEVICE, 1, 7), *to = zeros(4);
    struct gate *gate = gate_close(other);
    SUCCEEDS(usmcl_copy_async(test_context(), to, from, 4, NULL, NULL));
    gate_open(gate);
    READS(to, uint32_t, 7);
    SUCCEEDS(usmcl_free(other, from));
    release(other);
}

TEST_ALONE(a_kernel_is_made_again_on_nvidia_only_for_a_new_list_under_a_queued_launch,
           "USMCL_STRICT=device=nvidia") {
    usmcl_kernel add = kernels()->add;
    uint32_t *words = shared_words(0);
    const void *uses[] = {words, allocate(test_context(), USMCL_KIND_SHARED, 40 * MIB)};
    const int64_t made = strict_count("clCreateKernel"), lists = strict_count("clSetKernelExecInfo");
    SUCCEEDS(launch(add, words, 1, RANGE(WORDS, .uses = uses, .use_count = 1), NULL));
    SUCCEEDS(launch(add, words, 1, RANGE(WORDS, .uses = uses, .use_count = 1), NULL));
    ck_assert_int_eq(strict_count("clSetKernelExecInfo") - lists, 1);
    SUCCEEDS(launch(add, words, 1, RANGE(WORDS, .uses = uses, .use_count = 2), NULL));
    READS(words, uint32_t, 3);
    SUCCEEDS(launch(add, words, 1, RANGE(WORDS, .uses = uses, .use_count = 1), NULL));
    READS(words, uint32_t, 4);
    ck_assert_int_eq(strict_count("clCreateKernel") - made, 1);
}

TEST_ALONE(shared_memory_is_filled_without_the_call_that_leaks_a_context_on_nvidia,
           "USMCL_STRICT=device=nvidia") {
    uint32_t *words = shared_words(1);
    SUCCEEDS(usmcl_fill(test_context(), words, &(uint32_t){2}, 4, 8));
    READS(words, uint32_t, 2, 2, 1);
    ck_assert_int_eq(strict_count("clEnqueueSVMMemFill"), 0);
}

CHILD(prefetch_to_the_device) {
    usmcl_context context = test_context();
    SUCCEEDS(usmcl_prefetch(context, shared_words(0), SIZE, USMCL_KIND_DEVICE, NULL, NULL));
    SUCCEEDS(usmcl_context_wait(context, USMCL_FOREVER));
    printf("%d migrations\n", (int)strict_count("clEnqueueMigrateMemINTEL"));
}

TEST(migration_flags_of_0_go_only_to_a_version_of_usm_that_allows_them) {
    CONTAINS(RUN_CHILD(prefetch_to_the_device, "USMCL_STRICT=device=custom", "USMCL_DEVICE=custom"),
             "0 migrations");
    CONTAINS(
        RUN_CHILD(prefetch_to_the_device, "USMCL_STRICT=device=custom,usm=1.2", "USMCL_DEVICE=custom"),
        "1 migrations");
}
