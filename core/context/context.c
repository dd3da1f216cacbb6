/* Contexts: opening them, and ending them once their commands have, or the process does. */
#include "context/context.h"
#include "check/guard.h"
#include "os/process.h"
#include "platform/quirks.h"
#include "platform/select.h"
#include "queue/wait.h"
#include "queue/watch.h"
#include "queue/worker.h"
#include <stdlib.h>

static struct ucl_mutex lock;
static struct ucl_context *contexts;
static atomic_size_t ended_count;

static void demolish(struct ucl_context *context) {
    if (context->copier)
        ucl_release(context->copier);
    ucl_memory_close(context->memory);
    ucl_queues_close(&context->queues);
    ucl_cl.clReleaseContext(context->raw);
    for (struct ucl_hold *hold; (hold = context->holds); ucl_release(hold->object))
        context->holds = hold->next;
    free(context);
}

void ucl_context_hold(struct ucl_context *context, struct ucl_object *object, struct ucl_hold *hold) {
    ucl_retain(object);
    ucl_mutex_lock(&lock);
    *hold = (struct ucl_hold){context->holds, object};
    context->holds = hold;
    ucl_mutex_unlock(&lock);
}

/* Calls `action` on each context, with the list unlocked and the context kept in it. */
static void visit(void (*action)(struct ucl_context *, bool ended, void *), void *data) {
    ucl_mutex_lock(&lock);
    for (struct ucl_context *context = contexts; context; context = context->next) {
        bool ended = context->ended;
        context->visitors++;
        ucl_mutex_unlock(&lock);
        action(context, ended, data);
        ucl_mutex_lock(&lock);
        context->visitors--;
    }
    ucl_mutex_unlock(&lock);
}

static void poll_if_ended(struct ucl_context *context, bool ended, void *unused) {
    (void)unused;
    if (ended)
        ucl_queues_poll(&context->queues, true);
}

static struct ucl_context *unlist_one_drained(void) {
    ucl_mutex_lock(&lock);
    struct ucl_context **link = &contexts;
    while (*link && !((*link)->ended && !(*link)->visitors && ucl_queues_idle(&(*link)->queues)))
        link = &(*link)->next;
    struct ucl_context *context = *link;
    if (context) {
        *link = context->next;
        ended_count--;
    }
    ucl_mutex_unlock(&lock);
    return context;
}

static void sweep(void) {
    if (!ended_count || ucl_exiting)
        return;
    visit(poll_if_ended, NULL);
    for (struct ucl_context *context; (context = unlist_one_drained());)
        demolish(context);
}

/* A release never waits, so a context with pending commands stays until a later sweep. */
static void end(struct ucl_object *object) {
    struct ucl_context *context = (struct ucl_context *)object;
    struct ucl_work so_far;
    ucl_memory_tidy(context->memory);
    /* Other code's work on shared queues may still use freed memory. */
    if (!ucl_exiting && ucl_pool_backlog(&context->memory->pool, 0).count &&
        ucl_work_so_far(&context->queues, NULL, &so_far))
        (void)ucl_work_so_far(&context->queues, NULL, &so_far);
    ucl_mutex_lock(&lock);
    context->ended = true;
    ended_count++;
    ucl_mutex_unlock(&lock);
    sweep();
}

void ucl_context_waited(struct ucl_context *context) {
    ucl_queues_retire(&context->queues);
    ucl_memory_tidy(context->memory);
    sweep();
}

struct shortage {
    const struct ucl_device *device;
    uint64_t time;
    const struct ucl_patience *patience;
    bool unfinished;
};

static void shrink(struct ucl_context *context, bool ended, void *data) {
    struct shortage *shortage = data;
    if (context->device->id != shortage->device->id || shortage->unfinished)
        return;
    usmcl_pool_info pool;
    ucl_pool_describe(context->memory, &pool);
    if (ended || pool.pending_bytes)
        shortage->unfinished =
            ucl_outlast(&context->queues, shortage->time, shortage->patience) == USMCL_AGAIN;
    ucl_pool_trim(context->memory);
}

static int32_t relieve(const struct ucl_device *device, uint64_t time,
                       const struct ucl_patience *patience) {
    struct shortage shortage = {device, time, patience, false};
    visit(shrink, &shortage);
    sweep();
    return shortage.unfinished ? USMCL_AGAIN : 0;
}

static void drain(struct ucl_context *context, bool ended, void *data) {
    (void)ended;
    int64_t *patience_ns = data, now = ucl_now();
    const struct ucl_patience patience = {now, now + *patience_ns};
    if (context->device->quirks & UCL_QUIRK_NO_CALLS_AT_EXIT)
        return;
    (void)ucl_fence_in_time(&context->queues, &patience);
    if (ucl_settle(&context->queues, (struct ucl_work){NULL, ucl_clock}, &patience) == USMCL_AGAIN)
        *patience_ns = -1;
}

bool ucl_contexts_drain(int64_t patience_ns) {
    visit(drain, &patience_ns);
    for (int64_t start = ucl_now(); ucl_workers_busy() || ucl_watchers_busy();
         ucl_sleep(100 * UCL_MICROSECOND))
        if (ucl_now() - start > patience_ns)
            return false;
    return patience_ns >= 0;
}

/* ---- Opening ---- */

/* Takes over the reference to `raw`. */
static int32_t open_around(const struct ucl_device *device, cl_context raw, uint32_t flags,
                           struct ucl_context **result) {
    struct ucl_context *context = calloc(1, sizeof *context);
    if (!context) {
        ucl_cl.clReleaseContext(raw);
        return ucl_fail_memory();
    }
    ucl_object_init(&context->object, end);
    context->device = device;
    context->raw = raw;
    size_t guard_size = 0;
    int32_t status = flags & UCL_CONTEXT_OF_LAYER ? 0 : ucl_check_guard_size(&guard_size);
    if (!status)
        status = ucl_queues_open(&context->queues, &context->object, device, raw,
                                 flags & USMCL_CONTEXT_PROFILE);
    if (!status)
        status = ucl_memory_open(&context->queues, relieve, guard_size, flags, &context->memory);
    if (!status && guard_size)
        ucl_check_open(&context->check, context->memory);
    if (status) {
        demolish(context);
        return status;
    }
    ucl_mutex_lock(&lock);
    context->next = contexts;
    contexts = *result = context;
    ucl_mutex_unlock(&lock);
    return 0;
}

static int32_t get_raw(const struct ucl_device *device, cl_context *raw) {
    if (*raw)
        return UCL_DRIVER(clRetainContext, *raw);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->platform, 0};
    cl_int code = 0;
    *raw = ucl_cl.clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    return ucl_driver(code, "clCreateContext");
}

int32_t ucl_context_open(const struct ucl_device *device, cl_context raw, uint32_t flags,
                         struct ucl_context **context) {
    sweep();
    int32_t status = get_raw(device, &raw);
    if (!status)
        status = open_around(device, raw, flags, context);
    return status;
}

int32_t ucl_context_create(const char *selector, uint32_t flags, struct ucl_context **context) {
    const struct ucl_device *device = NULL;
    if (flags & ~(uint32_t)(USMCL_CONTEXT_LARGE_ALLOCATIONS | USMCL_CONTEXT_PROFILE))
        return ucl_fail(USMCL_ERROR_VALUE, "the flags 0x%x hold an unknown bit", flags);
    UCL_TRY(ucl_device_select(selector, &device));
    return ucl_context_open(device, NULL, flags, context);
}

/* PoCL 7.1 lists a sub-device's parent in its place, and no query tells that context from the parent's. */
static int32_t pick_device(const cl_device_id *ids, size_t count, cl_device_id id,
                           const struct ucl_device **device) {
    if (!id && count != 1)
        return ucl_fail(USMCL_ERROR_VALUE, "the cl_context has %zu devices; name one of them", count);
    id = id ? id : ids[0];
    while (count && ids[count - 1] != id)
        count--;
    if (!count)
        return ucl_fail(USMCL_ERROR_VALUE,
                        "the device %p is not one of the cl_context's, or is a sub-device; adopt a "
                        "whole device's context",
                        (void *)id);
    const struct ucl_device *devices = NULL;
    uint32_t known = 0;
    UCL_TRY(ucl_devices(&devices, &known));
    for (*device = devices; *device < devices + known; ++*device)
        if ((*device)->id == id)
            return 0;
    return ucl_fail(USMCL_ERROR_UNSUPPORTED, "the cl_context's device is a sub-device, or comes from "
                                             "another OpenCL loader; adopt a whole device's context");
}

int32_t ucl_context_adopt(cl_context raw, cl_device_id id, struct ucl_context **context) {
    const struct ucl_device *devices = NULL;
    uint32_t known = 0;
    size_t size = 0;
    UCL_TRY(ucl_devices(&devices, &known)); /* it opens the loader */
    UCL_TRY(UCL_DRIVER(clGetContextInfo, raw, CL_CONTEXT_DEVICES, 0, NULL, &size));
    cl_device_id *ids = (cl_device_id *)malloc(size);
    if (!ids)
        return ucl_fail_memory();
    const struct ucl_device *device = NULL;
    int32_t status = UCL_DRIVER(clGetContextInfo, raw, CL_CONTEXT_DEVICES, size, (void *)ids, NULL);
    if (!status)
        status = pick_device(ids, size / sizeof(cl_device_id), id, &device);
    free((void *)ids);
    return status ? status : ucl_context_open(device, raw, 0, context);
}
