/* Built-in kernels, on the custom device that the strict layer plays. */
#include "shorthand.h"

#define CUSTOM "USMCL_STRICT=device=custom"

static usmcl_program all_built_ins(void) {
    const char *const *names;
    size_t count;
    usmcl_program program;
    SUCCEEDS(usmcl_device_built_ins(device_of(test_context()), &names, &count));
    ck_assert_uint_eq(count, 3);
    const usmcl_part parts[] = {TEXT(names[0]), TEXT(names[1]), TEXT(names[2])};
    SUCCEEDS(
        usmcl_program_create(test_context(), parts, 3, HOW(.format = USMCL_FORMAT_BUILT_IN), &program));
    return program;
}

TEST_ALONE(built_in_kernels_run_up_to_their_maximum_size_and_no_further, CUSTOM) {
    static const char *const names[] = {"strict.ramp.1d", "strict.ramp.2d", "strict.ramp.3d"};
    static const size_t expected[][3] = {{4096, 1, 1}, {128, 64, 1}, {32, 16, 8}};
    const usmcl_arg start = ARG(UINT, .type = USMCL_TYPE_UINT32, .value.natural = 10);
    usmcl_program program = all_built_ins();
    for (size_t d = 0; d < 3; d++) {
        usmcl_kernel kernel = kernel_of(program, names[d]);
        usmcl_launch range = SIZED(usmcl_launch, .dimensions = d + 1);
        SUCCEEDS(usmcl_kernel_max_size(kernel, range.size));
        ck_assert_mem_eq(range.size, expected[d], sizeof range.size);
        const size_t count = range.size[0] * range.size[1] * range.size[2];
        uint32_t *out = zeros(4 * count + 4);
        SUCCEEDS(LAUNCH(kernel, &range, POINTER(out), start));
        READS(out + count - 2, uint32_t, count + 8, count + 9, 0);
        range.size[d]++;
        FAILS(LAUNCH(kernel, &range, POINTER(out), start), USMCL_ERROR_VALUE, names[d],
              (const char *[]){"size 4097 is above this built-in kernel's maximum, 4096 x 1 x 1",
                               "128 x 65", "32 x 16 x 9"}[d]);
    }
}

TEST_ALONE(a_custom_device_says_that_it_has_no_compiler_and_no_binaries, CUSTOM) {
    usmcl_program program;
    usmcl_part binary;
    FAILS(usmcl_program_build(test_context(), PUT, NULL, &program), USMCL_ERROR_UNSUPPORTED,
          "has no compiler");
    FAILS(usmcl_program_binary(all_built_ins(), &binary.data, &binary.size), USMCL_ERROR_UNSUPPORTED,
          "no binary");
}
