/* Allocation, free and the pointer query: the same answers from every driver and provider. */
#include "support.h"

static void is_unknown(usmcl_context context, const void *pointer) {
    const usmcl_pointer_info info = query(context, pointer);
    ck_assert_uint_eq(info.kind, USMCL_KIND_UNKNOWN);
    ck_assert_ptr_null(info.base);
    ck_assert_uint_eq(info.size, 0);
    ck_assert_uint_eq(info.flags, 0);
    ck_assert_int_eq(info.device, -1);
}

/* Allocates with the options, and checks the query from both ends and that the memory holds data. */
static void allocation_works(uint32_t kind, size_t size, const usmcl_alloc_options *options) {
    usmcl_context context = test_context();
    void *base;
    SUCCEEDS(usmcl_alloc(context, kind, size, options, &base));
    if (options->alignment)
        ck_assert_uint_eq((uintptr_t)base % options->alignment, 0);
    const void *ends[] = {base, (char *)base + size - 1};
    for (size_t i = 0; i < LENGTH(ends); i++) {
        const usmcl_pointer_info info = query(context, ends[i]);
        ck_assert_uint_eq(info.kind, kind);
        ck_assert_ptr_eq(info.base, base);
        ck_assert_uint_eq(info.size, size);
        ck_assert_uint_eq(info.flags, options->flags);
        ck_assert_int_eq(info.device, kind == USMCL_KIND_HOST ? -1 : (int64_t)device_of(context));
    }
    uint8_t *bytes = random_bytes(size, size);
    SUCCEEDS(usmcl_copy(context, base, bytes, size));
    HOLDS(context, base, bytes, size);
    free(bytes);
    SUCCEEDS(usmcl_free(context, base));
    const char *warning;
    SUCCEEDS(usmcl_warning_take(&warning));
}

TEST_KINDS(write_combined_memory_is_described_from_its_first_and_last_byte) {
    allocation_works(kind, 1000, OPTIONS(.flags = USMCL_ALLOC_WRITE_COMBINED));
}

/* The Intel CPU runtime refuses a flags property of 0, and PoCL shared memory with no device. */
TEST_KINDS(options_of_all_zeros_are_the_default) {
    allocation_works(kind, 1000, OPTIONS());
}

/* The Intel CPU runtime refuses both placements. */
TEST_EACH(shared_memory_takes_an_initial_placement, 2) {
    test_need(USMCL_KIND_SHARED, 0);
    allocation_works(USMCL_KIND_SHARED, 1000,
                     OPTIONS(.flags = _i ? USMCL_ALLOC_PLACE_DEVICE : USMCL_ALLOC_PLACE_HOST));
}

/* Options are bits, so none can be given twice; the Intel CPU runtime refuses a repeated property. */
TEST_KINDS(options_combine) {
    const uint32_t placement = kind == USMCL_KIND_SHARED ? USMCL_ALLOC_PLACE_HOST : 0;
    allocation_works(kind, 1000,
                     OPTIONS(.alignment = 4096,
                             .flags = USMCL_ALLOC_DEDICATED | USMCL_ALLOC_WRITE_COMBINED | placement));
}

TEST(two_placements_at_once_are_refused) {
    test_need(USMCL_KIND_SHARED, 0);
    void *pointer;
    FAILS(usmcl_alloc(test_context(), USMCL_KIND_SHARED, 8,
                      OPTIONS(.flags = USMCL_ALLOC_PLACE_HOST | USMCL_ALLOC_PLACE_DEVICE), &pointer),
          USMCL_ERROR_VALUE, "host", "device");
}

/* PoCL accepts 4096 and gives a misaligned pointer. */
TEST_KINDS(every_power_of_two_up_to_2_mib_aligns) {
    for (uint32_t alignment = 1; alignment <= 2 * MIB; alignment *= 2) {
        void *neighbour = allocate(test_context(), kind, 24);
        allocation_works(kind, 24, OPTIONS(.alignment = alignment));
        allocation_works(kind, 3 * (size_t)alignment / 2 % (64 * KIB) + 1,
                         OPTIONS(.alignment = alignment));
        SUCCEEDS(usmcl_free(test_context(), neighbour));
    }
}

TEST_KINDS(aligned_memory_reaches_a_kernel) {
    usmcl_context context = test_context();
    const uint32_t zero = 0, flags[] = {0, USMCL_ALLOC_DEDICATED};
    for (size_t i = 0; i < LENGTH(flags); i++) {
        void *words;
        SUCCEEDS(usmcl_alloc(context, kind, 256, OPTIONS(.alignment = MIB, .flags = flags[i]), &words));
        SUCCEEDS(usmcl_fill(context, words, &zero, 4, 256));
        SUCCEEDS(launch(kernels()->add, words, 9, RANGE(64), NULL));
        HOLDS_WORDS(context, words, 64, 9);
        SUCCEEDS(usmcl_free(context, words));
    }
}

TEST_KINDS(the_default_alignment_suits_any_type_that_fits) {
    void *pointers[64];
    for (size_t i = 0; i < LENGTH(pointers); i++) {
        const size_t type = (size_t)1 << i % 8; /* from char to long16 */
        pointers[i] = allocate(test_context(), kind, type * (1 + i / 8));
        ck_assert_uint_eq((uintptr_t)pointers[i] % type, 0);
    }
    for (size_t i = 0; i < LENGTH(pointers); i++)
        SUCCEEDS(usmcl_free(test_context(), pointers[i]));
}

TEST_KINDS(the_smallest_allocations_are_kernel_arguments) {
    usmcl_context context = test_context();
    uint32_t *words[8];
    for (uint32_t i = 0; i < LENGTH(words); i++)
        words[i] = allocate_words(context, kind, 1, i);
    for (uint32_t i = 0; i < LENGTH(words); i++)
        SUCCEEDS(launch(kernels()->add, words[i], 100, RANGE(1), NULL));
    for (uint32_t i = 0; i < LENGTH(words); i++) {
        HOLDS_WORDS(context, words[i], 1, 100 + i);
        SUCCEEDS(usmcl_free(context, words[i]));
    }
}

TEST(bad_options_are_refused_with_their_value) {
    usmcl_context context = test_context();
    void *pointer;
    FAILS(usmcl_alloc(context, USMCL_KIND_DEVICE, 8, OPTIONS(.alignment = 48), &pointer),
          USMCL_ERROR_VALUE, "usmcl_alloc", "48", "power of two");
    FAILS(usmcl_alloc(context, USMCL_KIND_DEVICE, 8, OPTIONS(.alignment = 4 * MIB), &pointer),
          USMCL_ERROR_VALUE, "4194304", "2 MiB");
    FAILS(usmcl_alloc(context, USMCL_KIND_DEVICE, 8, OPTIONS(.flags = 1 << 20), &pointer),
          USMCL_ERROR_VALUE, "flags");
    FAILS(usmcl_alloc(context, USMCL_KIND_UNKNOWN, 8, NULL, &pointer), USMCL_ERROR_VALUE, "kind");
    FAILS(usmcl_alloc(context, 77, 8, NULL, &pointer), USMCL_ERROR_VALUE, "kind", "77");
    FAILS(usmcl_alloc(context, USMCL_KIND_DEVICE, 8, NULL, NULL), USMCL_ERROR_VALUE, "NULL");
    still_works(context);
}

TEST_KINDS(empty_allocations_are_distinct_and_usable) {
    usmcl_context context = test_context();
    void *first = allocate(context, kind, 0), *second = allocate(context, kind, 0);
    ck_assert(first && second && first != second);
    const usmcl_pointer_info info = query(context, first);
    ck_assert(info.kind == kind && info.base == first && info.size == 0);
    SUCCEEDS(usmcl_copy(context, first, second, 0));
    SUCCEEDS(launch(kernels()->add, first, 1, RANGE(0), NULL));
    FAILS(usmcl_copy(context, first, "x", 1), USMCL_ERROR_POINTER, "0 bytes");
    SUCCEEDS(usmcl_free(context, first));
    SUCCEEDS(usmcl_free(context, second));
}

/* PoCL fails the query of NULL. */
TEST(null_and_foreign_pointers_are_unknown) {
    usmcl_context context = test_context();
    int on_stack;
    void *on_heap = malloc(8);
    is_unknown(context, NULL);
    is_unknown(context, &on_stack);
    is_unknown(context, on_heap);
    is_unknown(context, (void *)UINTPTR_MAX);
    free(on_heap);
}

TEST_KINDS(slack_and_freed_memory_are_unknown) {
    usmcl_context context = test_context();
    char *base = allocate(context, kind, 1001);
    is_unknown(context, base + 1001);
    SUCCEEDS(usmcl_free(context, base));
    is_unknown(context, base);
}

TEST_KINDS(allocations_of_all_sizes_keep_apart) {
    usmcl_context context = test_context();
    struct {
        char *base;
        size_t size;
    } made[120];
    uint64_t state = kind;
    for (size_t i = 0; i < LENGTH(made); i++) {
        made[i].size = 1 + next_random(&state) % ((size_t)2 << i % 23);
        made[i].base = allocate(context, kind, made[i].size);
    }
    for (size_t i = 0; i < LENGTH(made); i++) {
        for (size_t j = 0; j < i; j++)
            ck_assert(made[i].base + made[i].size <= made[j].base ||
                      made[j].base + made[j].size <= made[i].base);
        const usmcl_pointer_info info =
            query(context, made[i].base + next_random(&state) % made[i].size);
        ck_assert(info.base == made[i].base && info.size == made[i].size);
    }
    for (size_t i = 0; i < LENGTH(made); i++)
        SUCCEEDS(usmcl_free(context, made[i].base));
}

TEST(freeing_null_does_nothing) {
    SUCCEEDS(usmcl_free(test_context(), NULL));
    SUCCEEDS(usmcl_free_quiet(test_context(), NULL));
    SUCCEEDS(usmcl_free_blocking(test_context(), NULL));
}

TEST_KINDS(a_double_free_is_named) {
    usmcl_context context = test_context();
    const size_t sizes[] = {100, 100 * KIB, 8 * MIB};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        void *pointer = allocate(context, kind, sizes[i]);
        SUCCEEDS(usmcl_free(context, pointer));
        FAILS(usmcl_free(context, pointer), USMCL_ERROR_POINTER, "usmcl_free", "freed");
    }
    still_works(context);
}

/* PoCL aborts. */
TEST_KINDS(freeing_an_interior_pointer_is_refused_and_frees_nothing) {
    usmcl_context context = test_context();
    uint32_t *words = allocate_words(context, kind, 250, 5);
    FAILS(usmcl_free(context, words + 6), USMCL_ERROR_POINTER, "24 bytes", "1000");
    HOLDS_WORDS(context, words, 250, 5);
    SUCCEEDS(usmcl_free(context, words));
}

TEST(freeing_foreign_memory_is_refused) {
    usmcl_context other = new_context();
    void *theirs = allocate(other, USMCL_KIND_DEVICE, 8);
    int on_stack;
    FAILS(usmcl_free(test_context(), &on_stack), USMCL_ERROR_POINTER, "not");
    FAILS(usmcl_free(test_context(), theirs), USMCL_ERROR_POINTER, "another context");
    is_unknown(test_context(), theirs);
    SUCCEEDS(usmcl_free(other, theirs));
    release(other);
}

TEST_KINDS(a_size_above_the_maximum_is_refused_at_once) {
    usmcl_context context = test_context();
    const uint64_t reserved = pool_of(context).reserved_bytes;
    const size_t sizes[] = {test_device().max_allocation + 1, SIZE_MAX / 2 + 1, SIZE_MAX - 64,
                            SIZE_MAX};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        void *pointer;
        FAILS(usmcl_alloc(context, kind, sizes[i], OPTIONS(.alignment = i % 2 ? 2 * MIB : 0), &pointer),
              USMCL_ERROR_OUT_OF_MEMORY, "largest");
    }
    ck_assert_msg(pool_of(context).reserved_bytes == reserved, "the pool was trimmed for nothing");
}

TEST(five_gib_are_addressable_to_the_last_byte) {
    if (test_device().max_allocation < 5 * GIB)
        test_skip("allocations of 5 GiB");
    usmcl_context context = test_context();
    uint8_t *base = allocate(context, USMCL_KIND_DEVICE, 5 * GIB), *last = base + 5 * GIB - 1;
    const usmcl_pointer_info info = query(context, last);
    ck_assert(info.base == base && info.size == 5 * GIB);

    /* With 32-bit offsets, `last` and `alias` would be one byte. */
    uint8_t *alias = last - 4 * GIB;
    SUCCEEDS(usmcl_copy(context, alias, "\x11", 1));
    SUCCEEDS(usmcl_fill(context, last, "\x0F", 1, 1));
    SUCCEEDS(launch(kernels()->poke, base, 5 * GIB - 1, RANGE(1), NULL));
    HOLDS(context, last, "\xF0", 1);
    HOLDS(context, alias, "\x11", 1);

    /* A fill across the 4 GiB mark, and a copy from beyond it. */
    uint8_t *mark = base + 4 * GIB;
    SUCCEEDS(usmcl_copy(context, base, "\x22\x22", 2));
    SUCCEEDS(usmcl_fill(context, mark - MIB, "ab", 2, 2 * MIB));
    SUCCEEDS(usmcl_copy(context, last - 1, mark + MIB - 2, 2));
    HOLDS(context, mark - 2, "abab", 4);
    HOLDS(context, last - 1, "ab", 2);
    HOLDS(context, base, "\x22\x22", 2);
    SUCCEEDS(usmcl_free_blocking(context, base));
    SUCCEEDS(usmcl_pool_trim(context));
}
