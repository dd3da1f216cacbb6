/* A command that the driver accepts, and that then fails. */
#include "sweep.h"

static uint32_t *words_on_the_device(uint32_t kind) {
    kernels();
    return allocate_words(test_context(), kind, WORDS, 1);
}

enum { BY_CONTEXT, BY_QUEUE, BY_EVENT, BY_TIMED_WAIT, BY_COPY, WAYS };

static int32_t wait_by(int way, usmcl_queue queue, usmcl_event event, const void *words) {
    uint32_t word;
    switch (way) {
    case BY_CONTEXT: return usmcl_context_wait(test_context(), USMCL_FOREVER);
    case BY_QUEUE: return usmcl_queue_wait(queue, USMCL_FOREVER);
    case BY_EVENT: return usmcl_event_wait(event, USMCL_FOREVER);
    case BY_TIMED_WAIT: return usmcl_event_wait(event, 60000 * MILLISECOND);
    default: return usmcl_copy(test_context(), &word, words, sizeof word);
    }
}

static void poll_to_the_end(usmcl_event event) {
    for (uint32_t ended = 0; !ended;)
        SUCCEEDS(usmcl_event_poll(event, &ended));
}

/* In the second half, a poll has already taken the command off the books. */
TEST_EACH(a_failed_command_shows_at_the_next_wait_and_only_once, 2 * WAYS) {
    uint32_t *words = words_on_the_device(USMCL_KIND_DEVICE);
    usmcl_queue queue = new_queue(test_context());
    usmcl_event later;
    strict_set("fail-command=1");
    SUCCEEDS(launch(kernels()->add, words, 2, RANGE(WORDS, .queue = queue), NULL));
    SUCCEEDS(usmcl_queue_mark(queue, &later));
    if (_i >= WAYS)
        poll_to_the_end(later);
    FAILS(wait_by(_i % WAYS, queue, later, words), CL_OUT_OF_RESOURCES, "failed", "add");
    for (int way = 0; way < WAYS; way++)
        SUCCEEDS(wait_by(way, queue, later, words));
    SUCCEEDS(launch(kernels()->add, words, 4, RANGE(WORDS, .queue = queue), NULL));
    HOLDS_WORDS(test_context(), words, WORDS, 5);
    release(later);
    release(queue);
    SUCCEEDS(usmcl_free(test_context(), words));
}

TEST_EACH(a_failed_command_outlives_its_queue, 2) {
    uint32_t *words = words_on_the_device(USMCL_KIND_DEVICE);
    usmcl_queue queue = new_queue(test_context());
    usmcl_event event;
    strict_set("fail-command=1");
    SUCCEEDS(launch(kernels()->add, words, 2, RANGE(WORDS, .queue = queue), &event));
    release(queue);
    poll_to_the_end(event);
    FAILS(wait_by(_i ? BY_EVENT : BY_CONTEXT, NULL, event, words), CL_OUT_OF_RESOURCES, "add");
    release(event);
    SUCCEEDS(usmcl_free_blocking(test_context(), words));
}

/* The second round has more failures than the library lists. */
TEST_EACH(each_failed_command_shows_at_a_wait_that_covers_it, 2) {
    uint32_t *words = words_on_the_device(USMCL_KIND_DEVICE);
    usmcl_queue queue = new_queue(test_context());
    usmcl_event events[40], bystander;
    const size_t count = _i ? LENGTH(events) : 3;
    for (size_t i = 0; i < count; i++) {
        strict_set("fail-command=1");
        SUCCEEDS(launch(kernels()->add, words, 2, RANGE(WORDS, .queue = queue), &events[i]));
    }
    release(queue);
    poll_to_the_end(events[count - 1]);
    SUCCEEDS(launch(kernels()->add, words, 2, RANGE(WORDS), &bystander));
    if (!_i)
        SUCCEEDS(usmcl_event_wait(bystander, USMCL_FOREVER));
    FAILS(usmcl_event_wait(events[0], USMCL_FOREVER), CL_OUT_OF_RESOURCES, "add");
    FAILS(usmcl_event_wait(events[count - 2], USMCL_FOREVER), CL_OUT_OF_RESOURCES, "add");
    FAILS(usmcl_event_wait(events[count - 1], USMCL_FOREVER), CL_OUT_OF_RESOURCES, "add");
    for (size_t i = 0; i < count; i++)
        release(events[i]);
    release(bystander);
    SUCCEEDS(usmcl_free_blocking(test_context(), words));
}

TEST(a_failed_move_shows_at_the_wait_for_the_launch_that_needed_it) {
    test_need(USMCL_KIND_SHARED, USMCL_FEATURE_MAPPED);
    uint32_t *words = words_on_the_device(USMCL_KIND_SHARED);
    usmcl_event event;
    SUCCEEDS(usmcl_host_access(test_context(), words));
    strict_set("fail-command=1");
    SUCCEEDS(launch(kernels()->add, words, 2, RANGE(WORDS), &event));
    FAILS(usmcl_event_wait(event, USMCL_FOREVER), CL_OUT_OF_RESOURCES, "shared memory");
    release(event);
    SUCCEEDS(usmcl_free_blocking(test_context(), words));
}

TEST(a_driver_that_stops_answering_is_called_lost) {
    uint32_t *words = words_on_the_device(USMCL_KIND_DEVICE);
    SUCCEEDS(launch(kernels()->add, words, 2, RANGE(WORDS), NULL));
    fault_begin(ALL_CALLS, 1);
    const int32_t status = usmcl_context_wait(test_context(), USMCL_FOREVER);
    fault_end();
    FAILS(status, -9999, "lost", "new one");
    SUCCEEDS(usmcl_free_blocking(test_context(), words));
}

/* Its caller would go on to free the host memory that the copy writes. */
TEST(one_failure_in_a_wait_does_not_end_a_blocking_copy_early) {
    uint32_t *words = words_on_the_device(USMCL_KIND_DEVICE);
    strict_set("fail=1,only=clFlush");
    SUCCEEDS(read_as(test_context(), words, 1));
    ck_assert_pstr_eq(fault_end(), "clFlush");
    SUCCEEDS(usmcl_free(test_context(), words));
}
