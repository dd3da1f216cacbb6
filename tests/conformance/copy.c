/* Copies between all kinds, ordinary host memory and other contexts. */
#include "support.h"

TEST_KINDS(copies_reach_every_kind_at_any_offset_and_touch_nothing_else) {
    enum { SIZE = 5000, FROM = 13, TO = 7, COUNT = 4001 };
    usmcl_context context = test_context();
    for (uint32_t other = USMCL_KIND_HOST; other <= USMCL_KIND_SHARED; other++) {
        if (!test_has(other, 0))
            continue;
        uint8_t *data = random_bytes(SIZE, kind), *expected = random_bytes(SIZE, 10 + other);
        char *source = allocate(context, kind, SIZE), *target = allocate(context, other, SIZE);
        SUCCEEDS(usmcl_copy(context, source, data, SIZE));
        SUCCEEDS(usmcl_copy(context, target, expected, SIZE));
        SUCCEEDS(usmcl_copy(context, target + TO, source + FROM, COUNT));
        memcpy(expected + TO, data + FROM, COUNT);
        HOLDS(context, target, expected, SIZE);
        HOLDS(context, source, data, SIZE);
        SUCCEEDS(usmcl_free(context, source));
        SUCCEEDS(usmcl_free(context, target));
        free(data);
        free(expected);
    }
}

TEST_KINDS(a_large_copy_arrives_whole) {
    const size_t size = test_is_simulated() ? MIB + 3 : 9 * MIB + 3;
    uint8_t *data = random_bytes(size, kind);
    void *memory = allocate(test_context(), kind, size);
    SUCCEEDS(usmcl_copy(test_context(), memory, data, size));
    HOLDS(test_context(), memory, data, size);
    SUCCEEDS(usmcl_free(test_context(), memory));
    free(data);
}

TEST(both_sides_of_a_copy_may_be_ordinary_memory) {
    char blocking[6] = "", queued[6] = "";
    SUCCEEDS(usmcl_copy(test_context(), blocking, "hello", 6));
    SUCCEEDS(usmcl_copy_async(test_context(), queued, blocking, 6, NULL, NULL));
    SUCCEEDS(usmcl_context_wait(test_context(), USMCL_FOREVER));
    ck_assert_str_eq(queued, "hello");
}

TEST_KINDS(queued_copies_run_in_order) {
    usmcl_context context = test_context();
    uint8_t *data = random_bytes(3000, kind), back[3000] = {0};
    void *first = allocate(context, kind, 3000), *second = allocate(context, kind, 3000);
    usmcl_event done;
    SUCCEEDS(usmcl_copy_async(context, first, data, 3000, NULL, NULL));
    SUCCEEDS(usmcl_copy_async(context, second, first, 3000, NULL, NULL));
    SUCCEEDS(usmcl_copy_async(context, back, second, 3000, NULL, &done));
    SUCCEEDS(usmcl_event_wait(done, USMCL_FOREVER));
    ck_assert_mem_eq(back, data, 3000);
    release(done);
    SUCCEEDS(usmcl_free(context, first));
    SUCCEEDS(usmcl_free(context, second));
    free(data);
}

/* Around the size up to which NVIDIA's driver reads ordinary memory during the enqueue. */
TEST_KINDS(a_copy_reads_ordinary_memory_after_an_earlier_one_has_written_it) {
    usmcl_context context = test_context();
    usmcl_queue other = new_queue(context);
    const size_t sizes[] = {4, 64 * KIB, 64 * KIB + 1};
    for (size_t i = 0; i < 3 * LENGTH(sizes); i++) {
        const size_t size = sizes[i / 3];
        uint8_t *data = random_bytes(size, i), *between = calloc(1, size);
        void *from = allocate(context, USMCL_KIND_DEVICE, size), *to = allocate(context, kind, size);
        usmcl_event written;
        SUCCEEDS(usmcl_copy(context, from, data, size));
        SUCCEEDS(usmcl_copy_async(context, between, from, size, NULL, &written));
        if (i % 3 == 0)
            SUCCEEDS(usmcl_copy(context, to, between, size));
        else
            SUCCEEDS(usmcl_copy_async(
                context, to, between, size,
                i % 3 == 1 ? NULL : ORDER(.queue = other, .after = &written, .after_count = 1), NULL));
        HOLDS(context, to, data, size);
        release(written);
        SUCCEEDS(usmcl_free(context, from));
        SUCCEEDS(usmcl_free(context, to));
        free(data);
        free(between);
    }
    release(other);
}

TEST_KINDS(a_queued_copy_does_not_wait) {
    usmcl_context context = test_context();
    uint32_t *words = allocate_words(context, kind, 1, 3), back = 0;
    struct gate *gate = gate_close(context);
    SUCCEEDS(usmcl_copy_async(context, &back, words, 4, ORDER(.after = &gate->event, .after_count = 1),
                              NULL));
    ck_assert_uint_eq(back, 0);
    gate_open(gate);
    SUCCEEDS(usmcl_context_wait(context, USMCL_FOREVER));
    ck_assert_uint_eq(back, 3);
    SUCCEEDS(usmcl_free(context, words));
}

TEST_KINDS(a_blocking_copy_comes_after_the_work_of_every_queue) {
    usmcl_context context = test_context();
    usmcl_queue queue = new_queue(context);
    uint32_t *word = allocate_words(context, kind, 1, 0);
    SUCCEEDS(launch(kernels()->dawdle, word, 10 * a_while(), RANGE(1, .queue = queue), NULL));
    HOLDS_WORDS(context, word, 1, 1);
    release(queue);
    SUCCEEDS(usmcl_free(context, word));
}

/* PoCL refuses a copy of 0 bytes. */
TEST_KINDS(a_copy_of_nothing_succeeds_and_has_an_event) {
    usmcl_context context = test_context();
    uint32_t *words = allocate_words(context, kind, 4, 1);
    usmcl_event event;
    SUCCEEDS(usmcl_copy(context, words, "x", 0));
    SUCCEEDS(usmcl_copy(context, words + 4, words, 0));
    SUCCEEDS(usmcl_copy_async(context, words, words, 0, NULL, &event));
    SUCCEEDS(usmcl_event_wait(event, USMCL_FOREVER));
    HOLDS_WORDS(context, words, 4, 1);
    release(event);
    SUCCEEDS(usmcl_free(context, words));
}

TEST_KINDS(a_copy_past_the_end_is_refused_with_the_sizes) {
    usmcl_context context = test_context();
    uint32_t *words = allocate_words(context, kind, 250, 1);
    char host[1001] = {0};
    FAILS(usmcl_copy(context, words, host, 1001), USMCL_ERROR_POINTER, "usmcl_copy", "destination",
          "1001", "1000");
    FAILS(usmcl_copy(context, host, words + 249, 5), USMCL_ERROR_POINTER, "source", "1000");
    FAILS(usmcl_copy_async(context, words + 1, host, 997, NULL, NULL), USMCL_ERROR_POINTER, "997");
    FAILS(usmcl_copy(context, words + 1, host, SIZE_MAX - 1), USMCL_ERROR_POINTER, "1000");
    HOLDS_WORDS(context, words, 250, 1);
    SUCCEEDS(usmcl_free(context, words));
}

TEST_KINDS(a_copy_with_freed_memory_or_null_is_refused) {
    usmcl_context context = test_context();
    char host[8] = {0};
    void *kept = allocate(context, kind, 8), *freed = allocate(context, kind, 8);
    SUCCEEDS(usmcl_free(context, freed));
    FAILS(usmcl_copy(context, freed, host, 8), USMCL_ERROR_POINTER, "freed");
    FAILS(usmcl_copy(context, host, freed, 8), USMCL_ERROR_POINTER, "freed");
    FAILS(usmcl_copy(context, kept, NULL, 8), USMCL_ERROR_POINTER, "NULL");
    FAILS(usmcl_copy(context, NULL, kept, 8), USMCL_ERROR_POINTER, "NULL");
    SUCCEEDS(usmcl_free(context, kept));
}

TEST_KINDS(overlapping_copies_are_refused_and_adjacent_ones_work) {
    usmcl_context context = test_context();
    uint8_t *data = random_bytes(200, kind);
    char *memory = allocate(context, kind, 200);
    SUCCEEDS(usmcl_copy(context, memory, data, 200));
    FAILS(usmcl_copy(context, memory + 99, memory, 100), USMCL_ERROR_VALUE, "overlap");
    FAILS(usmcl_copy_async(context, memory, memory + 99, 100, NULL, NULL), USMCL_ERROR_VALUE,
          "overlap");
    FAILS(usmcl_copy(context, memory, memory, 1), USMCL_ERROR_VALUE, "overlap");
    FAILS(usmcl_copy(context, data + 1, data, 2), USMCL_ERROR_VALUE, "overlap");
    SUCCEEDS(usmcl_copy(context, memory + 100, memory, 100));
    memcpy(data + 100, data, 100);
    HOLDS(context, memory, data, 200);
    SUCCEEDS(usmcl_free(context, memory));
    free(data);
}

TEST_KINDS(copies_cross_contexts_after_the_work_of_both) {
    usmcl_context here = test_context(), there = new_context();
    uint32_t *mine = allocate_words(here, kind, 64, 1), *theirs = allocate_words(there, kind, 64, 0);
    SUCCEEDS(launch(kernels()->dawdle, mine, a_while(), RANGE(64), NULL));
    SUCCEEDS(usmcl_copy(there, theirs, mine, 256));
    HOLDS_WORDS(there, theirs, 64, 2);

    const uint32_t seven = 7;
    usmcl_event event;
    SUCCEEDS(usmcl_fill_async(there, theirs, &seven, 4, 256, NULL, NULL));
    SUCCEEDS(usmcl_copy_async(here, mine, theirs, 256, NULL, &event));
    SUCCEEDS(usmcl_event_wait(event, USMCL_FOREVER));
    HOLDS_WORDS(here, mine, 64, 7);
    HOLDS_WORDS(here, theirs, 64, 7);
    FAILS(usmcl_copy(here, mine, theirs + 1, 256), USMCL_ERROR_POINTER, "256");
    release(event);
    SUCCEEDS(usmcl_free(here, mine));
    SUCCEEDS(usmcl_free(there, theirs));
    release(there);
}
