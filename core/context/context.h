/* A context: one device, with its queues and its memory. */
#ifndef UCL_CONTEXT_CONTEXT_H
#define UCL_CONTEXT_CONTEXT_H

#include "check/check.h"
#include "check/guard.h"
#include "memory/allocate.h"
#include "memory/memory.h"
#include "os/process.h"

/* A reference that a context keeps until it goes. */
struct ucl_hold {
    struct ucl_hold *next;
    struct ucl_object *object;
};

struct ucl_context {
    struct ucl_object object;
    const struct ucl_device *device;
    cl_context raw;
    struct ucl_queues queues;
    struct ucl_memory *memory;
    struct ucl_check check;
    struct ucl_object
        *_Atomic copier; /* the program for strided copies, which holds no context; or NULL */
    /* The lock of the list of contexts guards these four. */
    struct ucl_hold *holds;
    struct ucl_context *next;
    bool ended;      /* it has no users, and goes when its commands have ended */
    size_t visitors; /* threads that wait for it without a reference */
};

/* With NULL for `raw` it makes a cl_context. The device must outlast it. */
int32_t ucl_context_open(const struct ucl_device *device, cl_context raw, uint32_t flags,
                         struct ucl_context **context);
int32_t ucl_context_create(const char *selector, uint32_t flags, struct ucl_context **context);
int32_t ucl_context_adopt(cl_context raw, cl_device_id id, struct ucl_context **context);

/* Waits for the commands of every context, for exit(). Gives false if some did not end in time. */
bool ucl_contexts_drain(int64_t patience_ns);

/* Call it after a wait: it takes back what the ended commands held. */
void ucl_context_waited(struct ucl_context *context);

/* For what commands may still use after a wait for them has failed. `hold` must last as long as `object`. */
void ucl_context_hold(struct ucl_context *context, struct ucl_object *object, struct ucl_hold *hold);

/* ucl_alloc and ucl_free, with what USMCL_CHECK adds to them. */
static inline int32_t ucl_context_alloc(struct ucl_context *context, uint32_t kind, size_t size,
                                        const usmcl_alloc_options *options, struct ucl_manner manner,
                                        void **pointer) {
    void *base = NULL;
    UCL_TRY(ucl_alloc(context->memory, kind, size, options, manner, &base));
    int32_t status = context->check.memory ? ucl_guard_write(context->memory, base) : 0;
    if (status)
        (void)ucl_free(context->memory, base);
    else
        *pointer = base;
    return status;
}

static inline int32_t ucl_context_free(struct ucl_context *context, void *pointer) {
    if (context->check.memory && !ucl_exiting)
        ucl_poison(context->memory, pointer);
    return ucl_free(context->memory, pointer);
}

static inline struct ucl_context *ucl_context_of(struct ucl_queues *queues) {
    return (struct ucl_context *)queues->owner;
}

#endif
