/* What a process does only once, under each failure in turn. Each round is a fork. */
#include "heap.h"
#include "sweep.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct outcome {
    char portrait[1024];
    bool hit;
    int64_t blocks;
};

static int32_t portray(struct outcome *outcome) {
    usmcl_device_info info = {.struct_size = sizeof info};
    usmcl_function_info function = {.struct_size = sizeof function};
    uint32_t count, best;
    STEP(usmcl_device_count(&count));
    STEP(usmcl_device_select("cpu", &best));
    STEP(usmcl_device_describe(best, &info));
    STEP(usmcl_function_describe("cl_acme_spin: cl_int clSpinACME(cl_uint turns)", &function));
    snprintf(outcome->portrait, sizeof outcome->portrait, "%u %s %s %s %ju %u %u %u %u %s", count,
             info.name, info.platform, info.version, (uintmax_t)info.max_allocation,
             info.extension_count, info.host_access, info.device_access, info.shared_access,
             function.prototype);
    return 0;
}

static void play(enum fault fault, int nth, struct outcome *outcome) {
    const pid_t child = fork();
    if (!child) {
        fault_begin(fault, nth);
        portray(outcome);
        outcome->hit = fault_end();
        const int32_t status = portray(outcome);
        outcome->blocks = heap_count();
        _exit(status != 0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0, "fault %d at %d: the second try ended with status 0x%x", fault, nth,
                  status);
}

TEST_ALONE(discovery_never_keeps_what_a_failure_made_of_a_device) {
    /* The driver starts here, so that the rounds need only its answers. */
    cl_platform_id platform;
    cl_uint count;
    ck_assert_int_eq(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    ck_assert_int_eq(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count), CL_SUCCESS);
    struct outcome *outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(outcome, MAP_FAILED);
    play(ONE_CALL, 0, outcome);
    const struct outcome sound = *outcome;
    for (enum fault fault = 0; fault < ONE_COMMAND; fault++) {
        int nth = 0;
        do {
            play(fault, ++nth, outcome);
            ck_assert_msg(!strcmp(outcome->portrait, sound.portrait), "fault %d at %d: %s, not %s",
                          fault, nth, outcome->portrait, sound.portrait);
            ck_assert_msg(outcome->blocks == sound.blocks, "fault %d at %d leaked", fault, nth);
        } while (outcome->hit);
        ck_assert_int_gt(nth, 1);
    }
}
