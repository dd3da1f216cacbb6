/* A bad handle or a missing out-parameter is an error, never a crash. */
#include "support.h"

#define REFUSED(call) FAILS(call, USMCL_ERROR_HANDLE, cause)

static void refused_as_a_context(void *handle, const char *cause) {
    char byte = 0;
    void *pointer;
    uint32_t device;
    usmcl_queue queue;
    REFUSED(usmcl_context_device(handle, &device));
    REFUSED(usmcl_context_wait(handle, 0));
    REFUSED(usmcl_context_release(handle));
    REFUSED(usmcl_queue_create(handle, 0, &queue));
    REFUSED(usmcl_queue_default(handle, &queue));
    REFUSED(usmcl_kind_describe(handle, USMCL_KIND_DEVICE, &SIZED(usmcl_kind_info)));
    REFUSED(usmcl_alloc(handle, USMCL_KIND_DEVICE, 1, NULL, &pointer));
    REFUSED(usmcl_free(handle, &byte));
    REFUSED(usmcl_free_blocking(handle, &byte));
    REFUSED(usmcl_host_access(handle, &byte));
    REFUSED(usmcl_pointer_query(handle, &byte, &SIZED(usmcl_pointer_info)));
    REFUSED(usmcl_copy(handle, &byte, "x", 1));
    REFUSED(usmcl_copy_async(handle, &byte, "x", 1, NULL, NULL));
    REFUSED(usmcl_fill(handle, &byte, "x", 1, 1));
    REFUSED(usmcl_fill_async(handle, &byte, "x", 1, 1, NULL, NULL));
    REFUSED(usmcl_prefetch(handle, &byte, 1, USMCL_KIND_HOST, NULL, NULL));
    REFUSED(usmcl_advise(handle, &byte, 1, USMCL_ADVICE_NONE, NULL, NULL));
    REFUSED(usmcl_pool_describe(handle, &SIZED(usmcl_pool_info)));
    REFUSED(usmcl_pool_trim(handle));
    REFUSED(usmcl_pool_set_idle_limit(handle, 0));
    REFUSED(usmcl_pool_set_collector(handle, NULL, NULL));
}

static void refused_as_a_queue(void *handle, const char *cause) {
    char byte;
    usmcl_event event;
    if (handle)
        REFUSED(usmcl_copy_async(test_context(), &byte, "x", 1, ORDER(.queue = handle), NULL));
    REFUSED(usmcl_queue_mark(handle, &event));
    REFUSED(usmcl_queue_wait(handle, 0));
    REFUSED(usmcl_queue_release(handle));
}

static void refused_as_an_event(usmcl_event handle, const char *cause) {
    char byte;
    uint64_t time;
    REFUSED(usmcl_copy_async(test_context(), &byte, "x", 1, ORDER(.after = &handle, .after_count = 1),
                             NULL));
    REFUSED(usmcl_event_wait(handle, 0));
    REFUSED(usmcl_event_elapsed(handle, handle, &time));
    REFUSED(usmcl_event_release(handle));
}

TEST(a_null_handle_is_refused_by_every_call) {
    refused_as_a_context(NULL, "NULL");
    refused_as_a_queue(NULL, "NULL");
    refused_as_an_event(NULL, "NULL");
}

TEST(a_released_handle_is_refused_by_every_call) {
    usmcl_context context = new_context();
    usmcl_queue queue = new_queue(context);
    usmcl_event event;
    SUCCEEDS(usmcl_queue_mark(queue, &event));
    release(context);
    refused_as_a_context(context, "released");
    release(queue);
    refused_as_a_queue(queue, "released");
    release(event);
    refused_as_an_event(event, "released");
    still_works(test_context());
}

TEST(a_handle_of_another_type_is_refused_and_stays_valid) {
    usmcl_queue queue = new_queue(test_context());
    refused_as_a_context(queue, "queue");
    refused_as_a_queue(test_context(), "context");
    refused_as_an_event((void *)queue, "queue");
    SUCCEEDS(usmcl_queue_release(queue));
    still_works(test_context());
}

TEST(an_address_that_never_was_a_handle_is_refused) {
    int on_stack = 0;
    void *const strays[] = {&on_stack, (void *)1, (void *)UINTPTR_MAX,
                            raw_of(test_context(), USMCL_RAW_CONTEXT)};
    for (size_t i = 0; i < LENGTH(strays); i++) {
        refused_as_a_context(strays[i], "context");
        ck_assert_int_eq(usmcl_handle_release_quiet(strays[i]), USMCL_ERROR_HANDLE);
    }
}

TEST(a_released_handle_never_comes_to_mean_a_newer_object) {
    usmcl_queue first, next;
    SUCCEEDS(usmcl_queue_default(test_context(), &first));
    release(first);
    for (int i = 0; i < 70000; i++) {
        SUCCEEDS(usmcl_queue_default(test_context(), &next));
        if (usmcl_handle_release_quiet(first) != USMCL_ERROR_HANDLE)
            ck_abort_msg("the handle came back after %d others", i);
        release(next);
    }
}

TEST(a_null_out_parameter_is_refused) {
    usmcl_context context = test_context();
    FAILS(usmcl_warning_take(NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_device_count(NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_device_describe(0, NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_device_select(NULL, NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_context_create(NULL, NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_context_device(context, NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_handle_raw(context, USMCL_RAW_DEVICE, NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_queue_create(context, 0, NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_queue_default(context, NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_kind_describe(context, USMCL_KIND_DEVICE, NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_pointer_query(context, NULL, NULL), USMCL_ERROR_VALUE, "NULL");
    FAILS(usmcl_pool_describe(context, NULL), USMCL_ERROR_VALUE, "NULL");
}

TEST(unknown_flags_and_missing_lists_are_refused) {
    usmcl_queue queue;
    char byte;
    FAILS(usmcl_queue_create(test_context(), 64, &queue), USMCL_ERROR_VALUE, "flags");
    FAILS(usmcl_copy_async(test_context(), &byte, "x", 1, ORDER(.after_count = 2), NULL),
          USMCL_ERROR_VALUE, "NULL");
}
