/* Holds commands back behind an OpenCL user event, so that no test depends on how long work takes. */
#include "support.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

enum { PATIENCE_SECONDS = 15 };

struct gate_state {
    struct gate gate;
    cl_event latch;
    pthread_t keeper;
    sem_t asked;
    bool forced;
};

static void *keep(void *argument) {
    struct gate_state *state = argument;
    const struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    state->forced = sem_timedwait(&state->asked, &deadline) != 0;
    clSetUserEventStatus(state->latch, CL_COMPLETE);
    return NULL;
}

struct gate *gate_close(usmcl_context context) {
    if (test_is_simulated())
        test_skip("commands that run in the background");
    struct gate_state *state = calloc(1, sizeof *state);
    ck_assert_ptr_nonnull(state);
    cl_int error;
    state->latch = clCreateUserEvent(raw_of(context, USMCL_RAW_CONTEXT), &error);
    ck_assert_int_eq(error, CL_SUCCESS);
    sem_init(&state->asked, 0, 0);
    ck_assert_int_eq(pthread_create(&state->keeper, NULL, keep, state), 0);

    usmcl_queue queue = new_queue(context);
    ck_assert_int_eq(
        clEnqueueBarrierWithWaitList(raw_of(queue, USMCL_RAW_QUEUE), 1, &state->latch, NULL),
        CL_SUCCESS);
    SUCCEEDS(usmcl_queue_mark(queue, &state->gate.event));
    release(queue);
    return &state->gate;
}

void gate_open(struct gate *gate) {
    struct gate_state *state = (struct gate_state *)gate;
    sem_post(&state->asked);
    pthread_join(state->keeper, NULL);
    const bool forced = state->forced;
    release(gate->event);
    clReleaseEvent(state->latch);
    free(state);
    ck_assert_msg(!forced, "a call waited for queued work");
}
