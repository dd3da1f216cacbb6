/* struct_size: programs built against an older or a newer header keep working. */
#include "support.h"

TEST(a_shorter_result_is_filled_only_as_far_as_it_goes) {
    void *memory = allocate(test_context(), USMCL_KIND_DEVICE, 100);
    usmcl_pointer_info info = {offsetof(usmcl_pointer_info, kind), NULL, 0, 77, 77, 77};
    SUCCEEDS(usmcl_pointer_query(test_context(), memory, &info));
    ck_assert(info.base == memory && info.size == 100);
    ck_assert(info.kind == 77 && info.flags == 77 && info.device == 77);
    ck_assert_uint_eq(info.struct_size, offsetof(usmcl_pointer_info, kind));
    SUCCEEDS(usmcl_free(test_context(), memory));
}

TEST(a_longer_result_has_its_unknown_fields_zeroed) {
    struct {
        usmcl_pool_info known;
        uint64_t newer, beyond;
    } info = {.known.struct_size = sizeof info.known + 8, .newer = 77, .beyond = 77};
    SUCCEEDS(usmcl_pool_describe(test_context(), &info.known));
    ck_assert_uint_eq(info.known.idle_limit, pool_of(test_context()).idle_limit);
    ck_assert(info.newer == 0 && info.beyond == 77);
}

TEST(fields_beyond_shorter_options_are_not_read) {
    const usmcl_alloc_options options = {offsetof(usmcl_alloc_options, alignment), 3, UINT32_MAX};
    const usmcl_order order = {offsetof(usmcl_order, after), NULL, (void *)1, 5};
    void *memory;
    SUCCEEDS(usmcl_alloc(test_context(), USMCL_KIND_DEVICE, 4, &options, &memory));
    ck_assert_uint_eq(query(test_context(), memory).flags, 0);
    SUCCEEDS(usmcl_fill_async(test_context(), memory, "abcd", 4, 4, &order, NULL));
    HOLDS(test_context(), memory, "abcd", 4);
    SUCCEEDS(usmcl_free(test_context(), memory));
}

TEST(longer_options_are_taken_only_while_their_unknown_fields_are_zero) {
    struct {
        usmcl_alloc_options known;
        uint64_t newer;
    } options = {.known = {.struct_size = sizeof options, .alignment = 4096}};
    void *memory, *refused;
    SUCCEEDS(usmcl_alloc(test_context(), USMCL_KIND_DEVICE, 4, &options.known, &memory));
    ck_assert_uint_eq((uintptr_t)memory % 4096, 0);
    SUCCEEDS(usmcl_free(test_context(), memory));
    options.newer = UINT64_C(1) << 63;
    FAILS(usmcl_alloc(test_context(), USMCL_KIND_DEVICE, 4, &options.known, &refused),
          USMCL_ERROR_VALUE, "newer");
}

TEST(a_struct_size_that_was_never_set_is_refused) {
    usmcl_context context = test_context();
    void *memory;
    char byte;
#define UNSET(call) FAILS(call, USMCL_ERROR_VALUE, "struct_size")
    UNSET(usmcl_device_describe(0, &(usmcl_device_info){0}));
    UNSET(usmcl_kind_describe(context, USMCL_KIND_DEVICE, &(usmcl_kind_info){0}));
    UNSET(usmcl_pointer_query(context, NULL, &(usmcl_pointer_info){0}));
    UNSET(usmcl_pool_describe(context, &(usmcl_pool_info){0}));
    UNSET(usmcl_pool_describe(context, &(usmcl_pool_info){.struct_size = SIZE_MAX / 3}));
    UNSET(usmcl_alloc(context, USMCL_KIND_DEVICE, 4, &(usmcl_alloc_options){.alignment = 64}, &memory));
    UNSET(usmcl_copy_async(context, &byte, "x", 1, &(usmcl_order){0}, NULL));
}
