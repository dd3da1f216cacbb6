/* Prefetch and advice: they never fail for the device's sake, and say when they did nothing. */
#include "support.h"

static const char *take_warning(void) {
    const char *warning = "not set";
    SUCCEEDS(usmcl_warning_take(&warning));
    return warning;
}

typedef int32_t hint_function(usmcl_context, const void *, size_t, uint32_t, const usmcl_order *,
                              usmcl_event *);

/* The Intel CPU runtime refuses a migration to the device, and advice 0. */
static const struct {
    hint_function *give;
    uint32_t value;
} hints[] = {
    {usmcl_prefetch, USMCL_KIND_DEVICE},      {usmcl_prefetch, USMCL_KIND_HOST},
    {usmcl_advise, USMCL_ADVICE_NONE},        {usmcl_advise, USMCL_ADVICE_READ_MOSTLY},
    {usmcl_advise, USMCL_ADVICE_PREFER_HOST}, {usmcl_advise, USMCL_ADVICE_PREFER_DEVICE},
};

TEST_KINDS(every_hint_succeeds_and_keeps_the_data) {
    usmcl_context context = test_context();
    uint32_t *words = allocate_words(context, kind, 64, 0);
    for (size_t i = 0; i < LENGTH(hints); i++) {
        usmcl_event event;
        SUCCEEDS(launch(kernels()->add, words, 1, RANGE(64), NULL));
        SUCCEEDS(hints[i].give(context, words + 1, 200, hints[i].value, NULL, &event));
        SUCCEEDS(hints[i].give(context, words, 0, hints[i].value, NULL, NULL));
        SUCCEEDS(usmcl_event_wait(event, USMCL_FOREVER));
        release(event);
    }
    HOLDS_WORDS(context, words, 64, LENGTH(hints));
    SUCCEEDS(usmcl_free(context, words));
    take_warning();
}

TEST_KINDS(a_hint_keeps_its_place_in_the_order) {
    usmcl_context context = test_context();
    void *memory = allocate(context, kind, 256);
    usmcl_event events[LENGTH(hints)];
    struct gate *gate = gate_close(context);
    for (size_t i = 0; i < LENGTH(hints); i++) {
        usmcl_queue queue = new_queue(context);
        SUCCEEDS(hints[i].give(context, memory, 256, hints[i].value,
                               ORDER(.queue = queue, .after = &gate->event, .after_count = 1),
                               &events[i]));
        FAILS(usmcl_event_wait(events[i], MILLISECOND), USMCL_ERROR_TIMEOUT);
        release(queue);
    }
    gate_open(gate);
    for (size_t i = 0; i < LENGTH(hints); i++) {
        SUCCEEDS(usmcl_event_wait(events[i], USMCL_FOREVER));
        release(events[i]);
    }
    SUCCEEDS(usmcl_free(context, memory));
    take_warning();
}

TEST_KINDS(a_prefetch_warns_once_exactly_when_it_is_not_honoured) {
    usmcl_context context = test_context();
    void *memory = allocate(context, kind, 256);
    take_warning();
    SUCCEEDS(usmcl_prefetch(context, memory, 256, USMCL_KIND_HOST, NULL, NULL));
    if (!test_has(kind, USMCL_FEATURE_PREFETCH))
        CONTAINS(take_warning(), "prefetch");
    ck_assert_ptr_null(take_warning());
    SUCCEEDS(usmcl_free(context, memory));
}

TEST(advice_for_device_memory_warns_and_leaves_the_message_alone) {
    usmcl_context context = test_context();
    void *memory = allocate(context, USMCL_KIND_DEVICE, 256);
    FAILS(usmcl_queue_release(NULL), USMCL_ERROR_HANDLE);
    SUCCEEDS(usmcl_advise(context, memory, 256, USMCL_ADVICE_READ_MOSTLY, NULL, NULL));
    CONTAINS(take_warning(), "advi");
    CONTAINS(usmcl_last_message(), "usmcl_queue_release");
    SUCCEEDS(usmcl_free(context, memory));
}

TEST_KINDS(a_hint_with_a_bad_range_or_value_is_an_error) {
    usmcl_context context = test_context();
    char *memory = allocate(context, kind, 256), host[8];
    for (size_t i = 0; i < LENGTH(hints); i++) {
        FAILS(hints[i].give(context, memory + 1, 256, hints[i].value, NULL, NULL), USMCL_ERROR_POINTER,
              "256");
        FAILS(hints[i].give(context, host, 8, hints[i].value, NULL, NULL), USMCL_ERROR_POINTER);
        FAILS(hints[i].give(context, memory, 256, 77, NULL, NULL), USMCL_ERROR_VALUE, "77");
    }
    FAILS(usmcl_prefetch(context, memory, 256, USMCL_KIND_SHARED, NULL, NULL), USMCL_ERROR_VALUE);
    SUCCEEDS(usmcl_free(context, memory));
}
