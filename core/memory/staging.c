/* Large copies between ordinary host memory and a GPU, pipelined through pinned memory.
 *
 * The stage is a ring of slices. One thread's memcpy cannot feed the link, so helpers take the chunks of
 * each slice in turn. Only the caller talks to the driver: threads that meet in its locks go to sleep. */
#include "memory/staging.h"
#include "memory/locate.h"
#include "memory/transfer.h"
#include "platform/quirks.h"
#include "queue/wait.h"
#include <stdlib.h>
#include <string.h>

#define CHUNK (128 * UCL_KIB)
#define LARGEST_SLICE (4 * UCL_MIB)
enum { PLACES = 8, MOST_THREADS = 12 };

struct pipeline {
    struct ucl_memory *memory;
    struct ucl_queue *queue;
    char *to;
    const char *from;
    size_t size, slice;
    bool upload;
    size_t sent, arrived; /* counts of slices; those in between have an event */
    struct ucl_event *events[PLACES];
    atomic_size_t taken, open;    /* the host's threads have taken the bytes up to one, of the other */
    atomic_size_t copied[PLACES]; /* by those threads, since the place's last transfer */
};

static char *staged(const struct pipeline *pipeline, size_t offset) {
    return pipeline->memory->stage.pinned.origin + offset % (PLACES * pipeline->slice);
}

/* Gives false if none is open. */
static bool copy_chunk(struct pipeline *pipeline) {
    size_t at = pipeline->taken;
    do
        if (at >= ucl_min(pipeline->open, pipeline->size))
            return false;
    while (!atomic_compare_exchange_weak(&pipeline->taken, &at, at + CHUNK));
    size_t size = ucl_min(CHUNK, pipeline->size - at);
    if (pipeline->upload)
        memcpy(staged(pipeline, at), pipeline->from + at, size);
    else
        memcpy(pipeline->to + at, staged(pipeline, at), size);
    pipeline->copied[at / pipeline->slice % PLACES] += size;
    return true;
}

/* Another thread's kernel may get in between two slices, and take any time. */
static void help(void *argument) {
    enum { YIELDS = 4096 };
    struct pipeline *pipeline = argument;
    for (size_t idle = 0; pipeline->taken < pipeline->size; idle++)
        if (copy_chunk(pipeline))
            idle = 0;
        else if (idle < YIELDS)
            ucl_yield();
        else
            ucl_sleep(UCL_MILLISECOND);
}

/* Sends the next slice, once the host has filled its place, or emptied it. */
static int32_t send_slice(struct pipeline *pipeline) {
    size_t at = pipeline->sent * pipeline->slice, place = pipeline->sent % PLACES;
    if (at >= pipeline->size)
        return 0;
    size_t size = ucl_min(pipeline->slice, pipeline->size - at);
    if (pipeline->copied[place] < (pipeline->upload ? size : pipeline->slice))
        return 0;
    pipeline->copied[place] = 0;
    UCL_TRY(ucl_event_create(pipeline->queue->all, &pipeline->events[place]));
    pipeline->sent++;
    UCL_TRY(ucl_copy_directly(pipeline->memory,
                              pipeline->upload ? pipeline->to + at : staged(pipeline, at),
                              pipeline->upload ? staged(pipeline, at) : pipeline->from + at, size,
                              &(struct ucl_order){pipeline->queue, .event = pipeline->events[place]}));
    return ucl_pending_flush(pipeline->queue);
}

/* Gives the oldest slice's place to the host, if its transfer has ended. */
static int32_t receive_slice(struct pipeline *pipeline, bool wait) {
    struct ucl_event *event = pipeline->events[pipeline->arrived % PLACES];
    int32_t status = ucl_settle(event->all, event->work, wait ? NULL : &(struct ucl_patience){0});
    if (status || (status = event->outcome.status))
        return status == USMCL_AGAIN ? 0 : status;
    ucl_release(&event->object);
    pipeline->arrived++;
    pipeline->open += pipeline->slice;
    return 0;
}

static int32_t pump(struct pipeline *pipeline) {
    while (pipeline->arrived * pipeline->slice < pipeline->size) {
        size_t sent = pipeline->sent;
        UCL_TRY(send_slice(pipeline));
        if (pipeline->sent > sent)
            continue;
        bool idle = !copy_chunk(pipeline);
        if (pipeline->arrived < sent)
            UCL_TRY(receive_slice(pipeline, idle));
        else if (idle)
            ucl_yield();
    }
    help(pipeline);
    return 0;
}

static bool run(struct pipeline *pipeline) {
    size_t size = pipeline->size, started = 0;
    pipeline->slice = ucl_min(ucl_round_up(size / 32, UCL_MIB), LARGEST_SLICE);
    pipeline->open = pipeline->upload ? PLACES * pipeline->slice : 0;
    for (size_t place = 0; place < PLACES; place++)
        pipeline->copied[place] = pipeline->upload ? 0 : pipeline->slice;
    /* To start a thread takes as long as to copy two chunks. */
    size_t threads = ucl_min(ucl_min(ucl_core_count(), MOST_THREADS), 2 + size / (2 * UCL_MIB));
    struct ucl_thread helpers[MOST_THREADS];
    while (started + 1 < threads && ucl_thread_start(&helpers[started], help, pipeline))
        started++;
    int32_t status = pump(pipeline);
    pipeline->taken = size;
    while (started)
        ucl_thread_join(&helpers[--started]);
    while (pipeline->arrived < pipeline->sent)
        ucl_release(&pipeline->events[pipeline->arrived++ % PLACES]->object);
    return !status;
}

static bool is_across_the_link(struct pipeline *pipeline) {
    struct ucl_target to, from;
    if (ucl_locate(pipeline->memory, "", pipeline->to, pipeline->size, UCL_OR_HOST_MEMORY, &to) ||
        ucl_locate(pipeline->memory, "", pipeline->from, pipeline->size, UCL_OR_HOST_MEMORY, &from))
        return false;
    pipeline->upload = to.kind;
    return !to.kind != !from.kind && to.kind != USMCL_KIND_HOST && from.kind != USMCL_KIND_HOST;
}

static bool has_stage(struct ucl_memory *memory) {
    const struct ucl_backend *backend = ucl_backend_of(memory, USMCL_KIND_HOST);
    struct ucl_region pinned = {.backend = backend, .size = PLACES * LARGEST_SLICE};
    if (!memory->stage.pinned.origin && backend->provider &&
        !backend->provider->allocate(&pinned, 1, 0))
        memory->stage.pinned = pinned;
    return memory->stage.pinned.origin;
}

int32_t ucl_copy_staged(struct ucl_memory *memory, void *to, const void *from, size_t size,
                        struct ucl_queue *queue, bool *done) {
    struct pipeline pipeline = {memory, queue ? queue : memory->queues->main, .to = to, .from = from,
                                .size = size};
    if (size < UCL_SMALLEST_PIPELINED ||
        !(memory->providers.device->quirks & UCL_QUIRK_SLOW_PAGEABLE_COPIES) ||
        !is_across_the_link(&pipeline))
        return 0;
    UCL_TRY(queue ? ucl_queue_wait(queue) : ucl_queues_wait(memory->queues));
    if (!ucl_mutex_try(&memory->stage.lock))
        return 0;
    int32_t status = 0;
    if (has_stage(memory)) {
        *done = run(&pipeline);
        status = ucl_queue_wait(pipeline.queue);
    }
    ucl_mutex_unlock(&memory->stage.lock);
    return status;
}

static void trim(struct ucl_memory *memory, struct ucl_stage *stage) {
    struct ucl_region *pinned = &stage->pinned;
    if (!ucl_mutex_try(&stage->lock))
        return;
    /* After a wait that failed or was given up, slices may still be on their way. */
    if (pinned->origin && ucl_queues_idle(memory->queues)) {
        if (pinned->backend)
            pinned->backend->provider->release(pinned);
        else
            free(pinned->origin);
        pinned->origin = NULL;
    }
    ucl_mutex_unlock(&stage->lock);
}

void ucl_stage_trim(struct ucl_memory *memory) {
    trim(memory, &memory->stage);
    trim(memory, &memory->brief);
}
