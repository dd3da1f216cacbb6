/* The program's queues, and its waits. */
#include "queues.h"
#include "os/faults.h"
#include "provider/choice.h"
#include <stdlib.h>

struct records queues;
bool profiling;

#define ASK(raw, what, type, answer)                                                                   \
    UCL_DRIVER(clGetCommandQueueInfo, raw, what, sizeof(type), (void *)&(answer), NULL)

static void discard(struct queue *queue) {
    record_release(queue->leader);
    record_release(queue->use);
    record_release(queue->context);
    free(queue);
}

static void destroy(struct ucl_object *object) {
    record_remove(&queues, (struct record *)object);
    discard((struct queue *)object);
}

static int32_t adopt(cl_command_queue raw, struct queue *queue) {
    cl_context context = NULL;
    cl_command_queue_properties properties = 0;
    UCL_TRY(ASK(raw, CL_QUEUE_CONTEXT, cl_context, context));
    UCL_TRY(ASK(raw, CL_QUEUE_PROPERTIES, cl_command_queue_properties, properties));
    if (properties & CL_QUEUE_ON_DEVICE)
        return ucl_fail(CL_INVALID_COMMAND_QUEUE, "the queue is a device's, and not the host's");
    UCL_TRY(context_get(context, &queue->context));
    UCL_TRY(context_open(queue->context));
    return ucl_queue_share(&queue->context->core->queues, raw, properties, &queue->use);
}

/* A new record counts one reference of the program's. If there are more, it goes too soon and is made
 * again. Core keeps the queue until the driver's own count says that it is the last to. */
int32_t queue_get(cl_command_queue raw, struct queue **queue) {
    if ((*queue = record_get(&queues, raw)))
        return 0;
    if (!raw)
        return ucl_fail(CL_INVALID_COMMAND_QUEUE, "the queue is NULL");
    struct queue *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return ucl_fail_memory();
    int32_t status = adopt(raw, fresh);
    if (status) {
        discard(fresh);
        return status;
    }
    *queue = record_add(&queues, &fresh->record, raw, destroy);
    if (atomic_compare_exchange_strong(&(*queue)->record.held, &(size_t){0}, 1))
        ucl_retain(&(*queue)->record.object);
    return 0;
}

struct context *queue_context(cl_command_queue raw) {
    cl_context raw_context = NULL;
    struct context *context = NULL;
    if (raw && !ASK(raw, CL_QUEUE_CONTEXT, cl_context, raw_context))
        (void)context_find(raw_context, &context);
    return context;
}

/* On an out-of-order queue a marker with no list waits for all earlier commands, and PoCL's does so with
 * any list. A copy stands in, to a byte of its own: a race detector sees a driver's memcpy. */
int32_t queue_mark(const struct ucl_queue *queue, struct ucl_waits waits, cl_event *event) {
    static char bytes[UCL_PAGE];
    static atomic_size_t turns;
    if (!queue->out_of_order)
        return UCL_DRIVER(clEnqueueMarkerWithWaitList, queue->raw, UCL_WAITS(waits), event);
    char *to = bytes + 1 + turns++ % (sizeof bytes - 1);
    return ucl_providers_copy(&ucl_context_of(queue->all)->memory->providers, queue->raw,
                              (struct ucl_place){to, NULL}, (struct ucl_place){bytes, NULL}, 1, waits,
                              event);
}

static cl_int CL_API_CALL on_clRetainCommandQueue(cl_command_queue raw) {
    record_hold(record_get(&queues, raw));
    return ucl_cl.clRetainCommandQueue(raw);
}

/* The record goes last, so that core sees whether the program has let go. */
static cl_int CL_API_CALL on_clReleaseCommandQueue(cl_command_queue raw) {
    struct queue *queue = record_get(&queues, raw);
    context_await_gate(queue ? queue->context : NULL);
    cl_int code = ucl_cl.clReleaseCommandQueue(raw);
    record_let_go(queue);
    record_release(queue);
    return code;
}

/* Other code may go by the count as core does, and each would keep the queue for the other. */
static cl_int CL_API_CALL on_clGetCommandQueueInfo(cl_command_queue raw, cl_command_queue_info what,
                                                   QUERY_PARAMETERS) {
    struct context *context =
        what == CL_QUEUE_REFERENCE_COUNT && value && open_cores ? queue_context(raw) : NULL;
    struct ucl_queue *ours = context && context->core ? context->core->queues.first : NULL;
    while (ours && ours->raw != raw)
        ours = ours->next;
    if (ours)
        ucl_pending_poll(ours, false);
    cl_int code = ucl_cl.clGetCommandQueueInfo(raw, what, QUERY);
    if (ours && !code)
        --*(cl_uint *)value;
    record_release(context);
    return code;
}

/* ---- Waits ---- */

void context_waited(struct context *context) {
    struct ucl_context *core = context->core;
    /* The program may have installed a handler since the pages were protected, and may touch them next. */
    if (core->memory->migration.blocks)
        ucl_faults_rearm();
    if (profiling || core->memory->pool.untidy) {
        ucl_queues_poll(&core->queues, false);
        ucl_memory_tidy(core->memory);
    }
}

static cl_int CL_API_CALL on_clFinish(cl_command_queue raw) {
    struct queue *queue = record_get(&queues, raw);
    if (!queue)
        return ucl_cl.clFinish(raw);
    struct ucl_queue *ours = queue->use->queue;
    uint64_t issued = ours->issued;
    cl_int code = ucl_cl.clFinish(raw);
    /* Or a touch would need a marker, and wait for the later commands that lie ahead of that. */
    if (!code && issued > ours->ended) {
        ours->finished = issued;
        ucl_pending_poll(ours, false);
    }
    context_waited(queue->context);
    record_release(queue);
    return code;
}

static cl_int CL_API_CALL on_clWaitForEvents(cl_uint count, const cl_event *events) {
    if (!open_cores)
        return ucl_cl.clWaitForEvents(count, events);
    bring_for_driver((const void *)events, count * sizeof(cl_event));
    cl_int code = ucl_cl.clWaitForEvents(count, events);
    cl_context raw = NULL;
    struct context *context = NULL;
    ucl_faults_rearm();
    if (profiling && !code &&
        !ucl_cl.clGetEventInfo(*events, CL_EVENT_CONTEXT, sizeof(cl_context), (void *)&raw, NULL) &&
        !context_find(raw, &context) && context && context->core)
        context_waited(context);
    record_release(context);
    return code;
}

/* ---- Under USMCL_PROFILE, queues keep times ---- */

static cl_command_queue CL_API_CALL on_clCreateCommandQueue(cl_context context, cl_device_id device,
                                                            cl_command_queue_properties properties,
                                                            cl_int *error) {
    properties |= device_served(device) ? CL_QUEUE_PROFILING_ENABLE : 0;
    return ucl_cl.clCreateCommandQueue(context, device, properties, error);
}

static cl_command_queue CL_API_CALL on_clCreateCommandQueueWithProperties(
    cl_context context, cl_device_id device, const cl_queue_properties *properties, cl_int *error) {
    enum { ROOM = 32 };
    cl_queue_properties timed[ROOM] = {0};
    size_t end = 0, flags = ROOM;
    for (; properties && properties[end] && end < ROOM - 4; end += 2) {
        timed[end] = properties[end];
        timed[end + 1] = properties[end + 1];
        flags = properties[end] == CL_QUEUE_PROPERTIES ? end : flags;
    }
    flags = ucl_min(flags, end);
    timed[flags] = CL_QUEUE_PROPERTIES;
    timed[flags + 1] |= CL_QUEUE_PROFILING_ENABLE;
    bool replaces = !(properties && properties[end]) && device_served(device);
    return ucl_cl.clCreateCommandQueueWithProperties(context, device, replaces ? timed : properties,
                                                     error);
}

void hook_queues(cl_icd_dispatch *table) {
    HOOK(clRetainCommandQueue);
    HOOK(clReleaseCommandQueue);
    HOOK(clGetCommandQueueInfo);
    HOOK(clFinish);
    HOOK(clWaitForEvents);
    if (profiling) {
        HOOK(clCreateCommandQueue);
        HOOK(clCreateCommandQueueWithProperties);
    }
}
