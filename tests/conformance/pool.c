/* The pool's figures, its cap on idle memory, and the collector. */
#include "support.h"

TEST_KINDS(the_figures_follow_allocations_frees_and_a_trim) {
    usmcl_context context = new_context();
    usmcl_pool_info info = pool_of(context);
    ck_assert(!info.live_bytes && !info.live_allocations && !info.pending_bytes && info.idle_limit);
    void *small = allocate(context, kind, 1000), *large = allocate(context, kind, 3 * MIB + 1);
    info = pool_of(context);
    ck_assert_uint_eq(info.live_bytes, 3 * MIB + 1001);
    ck_assert_uint_eq(info.live_allocations, 2);
    ck_assert_uint_ge(info.reserved_bytes, info.live_bytes + info.idle_bytes);

    SUCCEEDS(usmcl_fill(context, small, "ab", 2, 1000));
    SUCCEEDS(usmcl_free_blocking(context, large));
    SUCCEEDS(usmcl_pool_trim(context));
    info = pool_of(context);
    ck_assert(info.live_bytes == 1000 && info.live_allocations == 1 && !info.idle_bytes);
    HOLDS(context, small, "abababab", 8);

    SUCCEEDS(usmcl_free_blocking(context, small));
    info = pool_of(context);
    ck_assert(!info.live_bytes && info.idle_bytes && info.idle_bytes == info.reserved_bytes);
    SUCCEEDS(usmcl_pool_trim(context));
    ck_assert_uint_eq(pool_of(context).reserved_bytes, 0);
    release(context);
}

/* A driver takes 32 ms to give and touch 64 MiB. */
TEST_KINDS(freed_memory_is_reused_without_the_driver) {
    usmcl_context context = new_context();
    const size_t sizes[] = {4 * KIB, 64 * MIB};
    for (size_t i = 0; i < LENGTH(sizes) && sizes[i] <= pool_of(context).idle_limit / 2; i++) {
        void *first = allocate(context, kind, sizes[i]);
        const uint64_t reserved = pool_of(context).reserved_bytes;
        SUCCEEDS(usmcl_free_blocking(context, first));
        ck_assert_uint_eq(pool_of(context).reserved_bytes, reserved);
        void *second = allocate(context, kind, sizes[i]);
        ck_assert_uint_eq(pool_of(context).reserved_bytes, reserved);
        SUCCEEDS(usmcl_free(context, second));
    }
    release(context);
}

/* With 30,000 allocations of its own, PoCL takes 8 ms for the next one. */
TEST(many_small_allocations_share_blocks) {
    enum { COUNT = 30000, SIZE = 1024 };
    usmcl_context context = new_context();
    static void *pointers[COUNT];
    uint64_t reserved = 0, growths = 0;
    for (size_t i = 0; i < COUNT; i++) {
        pointers[i] = allocate(context, USMCL_KIND_DEVICE, SIZE);
        const uint64_t now = pool_of(context).reserved_bytes;
        growths += now != reserved;
        reserved = now;
    }
    ck_assert_uint_le(growths, COUNT / 100);
    ck_assert_uint_le(reserved, 2 * COUNT * SIZE);
    for (size_t i = 0; i < COUNT; i++)
        SUCCEEDS(usmcl_free(context, pointers[i]));
    release(context);
}

TEST_KINDS(idle_memory_stays_under_its_cap) {
    usmcl_context context = new_context();
    void *pointers[8];
    SUCCEEDS(usmcl_pool_set_idle_limit(context, 20 * MIB));
    for (size_t i = 0; i < LENGTH(pointers); i++)
        pointers[i] = allocate(context, kind, 6 * MIB);
    for (size_t i = 0; i < LENGTH(pointers); i++)
        SUCCEEDS(usmcl_free_blocking(context, pointers[i]));
    const usmcl_pool_info info = pool_of(context);
    ck_assert_uint_eq(info.idle_limit, 20 * MIB);
    ck_assert_uint_le(info.reserved_bytes, 20 * MIB);
    SUCCEEDS(usmcl_pool_set_idle_limit(context, 0));
    ck_assert_uint_eq(pool_of(context).reserved_bytes, 0);
    still_works(context);
    release(context);
}

TEST_KINDS(a_dedicated_allocation_goes_back_to_the_driver) {
    usmcl_context context = new_context();
    void *pointer;
    SUCCEEDS(usmcl_alloc(context, kind, 1000, OPTIONS(.flags = USMCL_ALLOC_DEDICATED), &pointer));
    ck_assert_uint_lt(pool_of(context).reserved_bytes, 64 * KIB);
    SUCCEEDS(usmcl_free_blocking(context, pointer));
    ck_assert_uint_eq(pool_of(context).reserved_bytes, 0);
    release(context);
}

/* The host runs far ahead of the device here: unchecked, the loop would hold 8 GiB. */
TEST(a_loop_that_never_waits_stays_bounded) {
    usmcl_context context = test_context();
    const size_t size = test_device().global_memory < GIB ? MIB : 16 * MIB;
    uint64_t most = 0;
    for (size_t i = 0; i < 512; i++) {
        void *memory = allocate(context, USMCL_KIND_DEVICE, size);
        SUCCEEDS(launch(kernels()->dawdle, memory, a_while() / 4, RANGE(1), NULL));
        SUCCEEDS(usmcl_free(context, memory));
        const uint64_t pending = pool_of(context).pending_bytes;
        most = pending > most ? pending : most;
    }
    ck_assert_uint_le(most, pool_of(context).idle_limit + 2 * size);
    SUCCEEDS(usmcl_context_wait(context, USMCL_FOREVER));
    SUCCEEDS(usmcl_pool_trim(context));
}

struct garbage {
    usmcl_context context;
    void *pointers[256];
    size_t count, passes, failures;
};

static void collect(void *data, int32_t full) {
    struct garbage *garbage = data;
    garbage->passes += !full;
    while (garbage->count)
        garbage->failures +=
            usmcl_free_quiet(garbage->context, garbage->pointers[--garbage->count]) != 0;
}

TEST(growth_prompts_the_collector_until_it_is_removed) {
    struct garbage garbage = {.context = new_context()};
    const size_t size = test_device().global_memory < GIB ? MIB / 2 : 16 * MIB;
    SUCCEEDS(usmcl_pool_set_collector(garbage.context, collect, &garbage));
    while (!garbage.passes && garbage.count < LENGTH(garbage.pointers)) {
        void *pointer = allocate(garbage.context, USMCL_KIND_DEVICE, size);
        garbage.pointers[garbage.count++] = pointer;
    }
    ck_assert(garbage.passes == 1 && garbage.failures == 0);
    ck_assert_uint_eq(pool_of(garbage.context).live_allocations, 1);

    SUCCEEDS(usmcl_pool_set_collector(garbage.context, NULL, NULL));
    while (garbage.count < LENGTH(garbage.pointers) / 2) {
        void *pointer = allocate(garbage.context, USMCL_KIND_DEVICE, size);
        garbage.pointers[garbage.count++] = pointer;
    }
    ck_assert_uint_eq(garbage.passes, 1);
    collect(&garbage, 1);
    release(garbage.context);
}
