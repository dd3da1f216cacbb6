/* Plays a driver whose compiler takes a signal at every call. The real ones do so at their first. */
#include "../conformance/support.h"

#include <dlfcn.h>
#include <signal.h>

static const char *culprit = "";
static int thefts;

/* The thief's handler must lie in a library, or it would be taken for the host's. */
static void *pass_on(const char *function) {
    if (strcmp(function, culprit) == 0) {
        (void)signal(SIGUSR1, (void (*)(int))dlsym(RTLD_NEXT, "srand"));
        thefts++;
    }
    return dlsym(RTLD_NEXT, function);
}

#define NEXT(function) ((__typeof__(function) *)pass_on(#function))

typedef void notifier(cl_program, void *);

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, notifier *pfn_notify, void *user_data) {
    return NEXT(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
    return NEXT(clCreateKernel)(program, kernel_name, errcode_ret);
}

static void ours(int number) {
    (void)number;
}

static void handler_survives(const char *function, const char *source, int32_t status) {
    usmcl_context context = test_context();
    usmcl_program program = NULL;
    (void)signal(SIGUSR1, ours);
    culprit = function;
    thefts = 0;
    ck_assert_int_eq(usmcl_program_build(context, source, NULL, &program), status);
    ck_assert_int_gt(thefts, 0);
    ck_assert(signal(SIGUSR1, SIG_DFL) == ours);
    usmcl_handle_release_quiet(program);
}

TEST(a_handler_that_a_build_sets_is_taken_back) {
    handler_survives("clBuildProgram", "kernel void idle(void) {}", USMCL_SUCCESS);
    handler_survives("clBuildProgram", "no program", USMCL_ERROR_BUILD);
}

TEST(a_handler_that_a_new_kernel_sets_is_taken_back) {
    handler_survives("clCreateKernel", "kernel void idle(void) {}", USMCL_SUCCESS);
}
