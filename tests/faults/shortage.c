/* A device that runs out of memory: each step that the pool takes before it gives up. */
#include "sweep.h"

/* Each has a block of its own, and the cap has room for one. */
#define LARGE (40 * MIB)
#define LARGER (50 * MIB)

static usmcl_context capped_context(void) {
    char setting[32];
    SUCCEEDS(usmcl_context_wait(test_context(), USMCL_FOREVER));
    SUCCEEDS(usmcl_pool_trim(test_context()));
    usmcl_context context = new_context();
    snprintf(setting, sizeof setting, "cap=%zu", (size_t)strict_count("bytes") + 64 * MIB);
    strict_set(setting);
    return context;
}

static void finish(usmcl_context context, void *pointer) {
    strict_set("cap=0,hold=flush");
    SUCCEEDS(usmcl_free_blocking(context, pointer));
    release(context);
}

/* Frees a large allocation under a command that only a wait will start. */
static void free_under_held_work(usmcl_context context, uint32_t kind) {
    void *pointer = allocate(context, kind, LARGE);
    strict_set("hold=wait");
    SUCCEEDS(usmcl_fill_async(context, pointer, "x", 1, 100, NULL, NULL));
    SUCCEEDS(usmcl_free(context, pointer));
    ck_assert_uint_ge(pool_of(context).pending_bytes, LARGE);
}

TEST_KINDS(a_shortage_waits_for_work_that_holds_freed_memory) {
    usmcl_context context = capped_context();
    free_under_held_work(context, kind);
    finish(context, allocate(context, kind, LARGE));
}

TEST_KINDS(a_shortage_trims_idle_blocks) {
    usmcl_context context = capped_context();
    SUCCEEDS(usmcl_free_blocking(context, allocate(context, kind, LARGE)));
    ck_assert_uint_ge(pool_of(context).idle_bytes, LARGE);
    finish(context, allocate(context, kind, LARGER));
}

TEST(a_shortage_takes_the_idle_blocks_of_another_context) {
    usmcl_context other = new_context(), context = capped_context();
    SUCCEEDS(usmcl_free_blocking(other, allocate(other, USMCL_KIND_DEVICE, LARGE)));
    ck_assert_uint_ge(pool_of(other).idle_bytes, LARGE);
    finish(context, allocate(context, USMCL_KIND_DEVICE, LARGE));
    release(other);
}

/* In the second round that context is released. */
TEST_EACH(a_shortage_waits_for_what_another_context_has_freed, 2) {
    usmcl_context other = new_context(), context = capped_context();
    free_under_held_work(other, USMCL_KIND_DEVICE);
    if (_i)
        release(other);
    finish(context, allocate(context, USMCL_KIND_DEVICE, LARGE));
    if (!_i)
        release(other);
}

TEST(a_shortage_takes_a_smaller_block_than_usual) {
    usmcl_context context = capped_context();
    void *most = allocate(context, USMCL_KIND_DEVICE, 63 * MIB);
    SUCCEEDS(usmcl_free(context, allocate(context, USMCL_KIND_DEVICE, 100 * KIB)));
    finish(context, most);
}

struct garbage {
    usmcl_context context;
    void *pointer;
    int full_passes;
};

static void collect(void *data, int32_t full) {
    struct garbage *garbage = data;
    garbage->full_passes += full;
    if (full && !usmcl_free_quiet(garbage->context, garbage->pointer))
        garbage->pointer = NULL;
}

TEST(a_shortage_runs_the_collector_only_when_all_else_has_failed) {
    struct garbage garbage = {capped_context(), NULL, 0};
    SUCCEEDS(usmcl_pool_set_collector(garbage.context, collect, &garbage));
    free_under_held_work(garbage.context, USMCL_KIND_DEVICE);
    garbage.pointer = allocate(garbage.context, USMCL_KIND_DEVICE, LARGER);
    ck_assert_int_eq(garbage.full_passes, 0);

    SUCCEEDS(usmcl_fill_async(garbage.context, garbage.pointer, "x", 1, 100, NULL, NULL));
    void *pointer = allocate(garbage.context, USMCL_KIND_DEVICE, LARGE);
    ck_assert_int_eq(garbage.full_passes, 1);
    finish(garbage.context, pointer);
}

TEST_KINDS(a_lasting_shortage_names_the_sizes_and_loses_nothing) {
    usmcl_context context = capped_context();
    uint32_t *kept = allocate(context, kind, LARGE);
    SUCCEEDS(usmcl_fill_async(context, kept, &(uint32_t){7}, sizeof *kept, BYTES, NULL, NULL));
    const usmcl_pool_info before = pool_of(context);
    const int64_t allocations = strict_count("allocations");
    void *pointer = NULL;
    FAILS(usmcl_alloc(context, kind, LARGER, NULL, &pointer), USMCL_ERROR_OUT_OF_MEMORY,
          "52428800 bytes", "41943040 bytes live", test_device().name);
    ck_assert_ptr_null(pointer);
    ck_assert_uint_eq(pool_of(context).reserved_bytes, before.reserved_bytes);
    ck_assert_int_eq(strict_count("allocations"), allocations);
    HOLDS_WORDS(context, kept, WORDS, 7);
    still_works(context);
    SUCCEEDS(usmcl_free(context, kept));
    finish(context, allocate(context, kind, LARGER));
}

/* A CPU driver would hand out more, and the system would kill the process. */
TEST_ALONE(a_shortage_begins_at_the_memory_that_the_device_reports) {
    strict_set("memory=64M");
    void *kept = allocate(test_context(), USMCL_KIND_DEVICE, LARGE), *pointer;
    FAILS(usmcl_alloc(test_context(), USMCL_KIND_DEVICE, LARGE, NULL, &pointer),
          USMCL_ERROR_OUT_OF_MEMORY, "full", "67108864");
    SUCCEEDS(usmcl_free_blocking(test_context(), kept));
}

TEST_ALONE(a_shortage_on_a_gpu_does_not_count_host_memory) {
    strict_set("memory=64M");
    if (test_device().type != USMCL_DEVICE_GPU)
        test_skip("memory of its own");
    test_need(USMCL_KIND_HOST, 0);
    void *host = allocate(test_context(), USMCL_KIND_HOST, LARGE);
    SUCCEEDS(usmcl_free(test_context(), allocate(test_context(), USMCL_KIND_DEVICE, LARGE)));
    SUCCEEDS(usmcl_free_blocking(test_context(), host));
}
