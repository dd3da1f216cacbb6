/* Contexts: opening them, and ending them once their commands have, or the process does. */
#include "context/context.h"
#include "platform/quirks.h"
#include "platform/select.h"
#include "queue/wait.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ucl_context *contexts;
static atomic_size_t ended_count;

static void demolish(struct ucl_context *context) {
    ucl_memory_close(context->memory);
    ucl_timeline_close(&context->timeline);
    clReleaseContext(context->raw);
    free(context);
}

/* Calls `action` on each context, with the list unlocked and the context kept in it. */
static void visit(void (*action)(struct ucl_context *, bool ended, void *), void *data) {
    pthread_mutex_lock(&lock);
    for (struct ucl_context *context = contexts; context; context = context->next) {
        bool ended = context->ended;
        context->visitors++;
        pthread_mutex_unlock(&lock);
        action(context, ended, data);
        pthread_mutex_lock(&lock);
        context->visitors--;
    }
    pthread_mutex_unlock(&lock);
}

static void poll_if_ended(struct ucl_context *context, bool ended, void *unused) {
    (void)unused;
    if (ended)
        ucl_timeline_poll(&context->timeline);
}

static struct ucl_context *unlist_one_drained(void) {
    pthread_mutex_lock(&lock);
    struct ucl_context **link = &contexts;
    while (*link && !((*link)->ended && !(*link)->visitors && ucl_timeline_idle(&(*link)->timeline)))
        link = &(*link)->next;
    struct ucl_context *context = *link;
    if (context) {
        *link = context->next;
        ended_count--;
    }
    pthread_mutex_unlock(&lock);
    return context;
}

static void sweep(void) {
    if (!ended_count || ucl_exiting)
        return;
    visit(poll_if_ended, NULL);
    for (struct ucl_context *context; (context = unlist_one_drained());)
        demolish(context);
}

/* A release never waits, so a context with commands in flight stays until a later sweep. */
static void end(struct ucl_object *object) {
    pthread_mutex_lock(&lock);
    ((struct ucl_context *)object)->ended = true;
    ended_count++;
    pthread_mutex_unlock(&lock);
    sweep();
}

void ucl_context_waited(struct ucl_context *context) {
    ucl_memory_tidy(context->memory);
    sweep();
}

static void shrink(struct ucl_context *context, bool ended, void *device) {
    if (context->device != device)
        return;
    usmcl_pool_info pool;
    ucl_pool_describe(context->memory, &pool);
    if (ended || pool.pending_bytes)
        (void)ucl_settle(&context->timeline, UCL_ALL_QUEUES, context->timeline.issued, USMCL_FOREVER);
    ucl_pool_trim(context->memory);
}

static void relieve(const struct ucl_device *device) {
    visit(shrink, (void *)device);
    sweep();
}

/* ---- The end of the process ---- */

/* Drivers crash if exit() tears them down under a kernel or a compilation, so it first waits. */
static int64_t exit_patience_ns = INT64_C(10000000000);

static void drain(struct ucl_context *context, bool ended, void *busy) {
    (void)ended;
    struct ucl_timeline *timeline = &context->timeline;
    uint64_t number = 0;
    if (timeline->device->quirks & UCL_QUIRK_NO_CALLS_AT_EXIT)
        return;
    (void)ucl_timeline_fence(timeline, &number);
    if (ucl_settle(timeline, UCL_ALL_QUEUES, number, exit_patience_ns) == USMCL_ERROR_TIMEOUT) {
        exit_patience_ns = 0;
        *(bool *)busy = true;
    }
}

static bool drain_all(void) {
    bool busy = false;
    if (!ucl_forked)
        visit(drain, &busy);
    return !busy;
}

static void at_main_thread_end(void *unused) {
    (void)unused;
    drain_all();
}

static void at_process_end(int status, void *unused) {
    (void)unused;
    ucl_exiting = true;
    /* In a fork, the Intel CPU runtime's destructor waits for threads that are not there. */
    if (!ucl_forked && drain_all())
        return;
    if (!ucl_forked)
        ucl_log(UCL_LOG_WARNING, "the process ends with commands still running");
    (void)fflush(NULL);
    _exit(status);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* A driver's compiler registers destructors at any time, and the newest run first. Only those of the
 * exiting thread's own variables come before them all. */
__attribute__((constructor)) static void watch_main_thread(void) {
    static _Thread_local bool watched;
    if (!watched && gettid() == getpid())
        watched = !__cxa_thread_atexit_impl(at_main_thread_end, NULL, (void *)&__dso_handle);
}

static void watch_process(void) {
    on_exit(at_process_end, NULL);
}

/* ---- Opening ---- */

/* Takes over the reference to `raw`. */
static int32_t open_around(const struct ucl_device *device, cl_context raw,
                           struct ucl_context **result) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct ucl_context *context = calloc(1, sizeof *context);
    if (!context) {
        clReleaseContext(raw);
        return ucl_fail_memory();
    }
    ucl_object_init(&context->object, end);
    context->device = device;
    context->raw = raw;
    int32_t status = ucl_timeline_open(&context->timeline, &context->object, device, raw);
    if (!status)
        status = ucl_memory_open(&context->timeline, relieve, &context->memory);
    if (status) {
        demolish(context);
        return status;
    }
    pthread_once(&once, watch_process);
    watch_main_thread();
    pthread_mutex_lock(&lock);
    context->next = contexts;
    contexts = *result = context;
    pthread_mutex_unlock(&lock);
    return 0;
}

static int32_t get_raw(const struct ucl_device *device, cl_context *raw) {
    if (*raw)
        return UCL_DRIVER(clRetainContext, *raw);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->platform, 0};
    cl_int code = 0;
    *raw = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    return ucl_driver(code, "clCreateContext");
}

/* With NULL for `raw` it makes a cl_context. */
static int32_t open_context(const struct ucl_device *device, cl_context raw,
                            struct ucl_context **context) {
    sweep();
    struct ucl_signals signals;
    ucl_signals_save(&signals);
    int32_t status = get_raw(device, &raw);
    if (!status)
        status = open_around(device, raw, context);
    ucl_signals_repair(&signals);
    if (!status)
        ucl_memory_watch((*context)->memory);
    return status;
}

int32_t ucl_context_create(const char *selector, struct ucl_context **context) {
    const struct ucl_device *device = NULL;
    UCL_TRY(ucl_device_select(selector, &device));
    return open_context(device, NULL, context);
}

static int32_t pick_device(const cl_device_id *ids, size_t count, cl_device_id id,
                           const struct ucl_device **device) {
    if (!id && count != 1)
        return ucl_fail(USMCL_ERROR_VALUE, "the cl_context has %zu devices; name one of them", count);
    id = id ? id : ids[0];
    while (count && ids[count - 1] != id)
        count--;
    if (!count)
        return ucl_fail(USMCL_ERROR_VALUE, "the device %p is not one of the cl_context's", (void *)id);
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
    size_t size = 0;
    UCL_TRY(UCL_DRIVER(clGetContextInfo, raw, CL_CONTEXT_DEVICES, 0, NULL, &size));
    cl_device_id *ids = (cl_device_id *)malloc(size);
    if (!ids)
        return ucl_fail_memory();
    const struct ucl_device *device = NULL;
    int32_t status = UCL_DRIVER(clGetContextInfo, raw, CL_CONTEXT_DEVICES, size, (void *)ids, NULL);
    if (!status)
        status = pick_device(ids, size / sizeof(cl_device_id), id, &device);
    free((void *)ids);
    return status ? status : open_context(device, raw, context);
}
