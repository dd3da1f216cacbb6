/* The program's contexts that have a served device. Each gets a context of core's at its first use of USM. */
#ifndef UCL_LAYER_CONTEXTS_H
#define UCL_LAYER_CONTEXTS_H

#include "devices.h"
#include "records.h"

/* The program's references keep it, as do its queues, kernels, user events and live allocations. */
struct context {
    struct record record;
    cl_context raw;
    struct ucl_context *_Atomic core;
    bool has_several_roots;
    bool
        is_plain_svm; /* of an open one: all its memory is SVM that stays put, and any address will do */

    struct ucl_mutex lock; /* to open `core`; it guards `svm` */
    struct ucl_list svm;   /* the program's own coarse SVM */

    /* See gates.h. */
    struct ucl_mutex gate_lock;
    atomic_size_t user_events; /* that are not set yet */
    atomic_size_t entering;    /* commands that saw none of those, and are not yet queued */
    uint64_t user_events_made;
    uint64_t fenced_at; /* by ucl_clock: the commands up to then are free to run */
    struct held *held;  /* those since then */
    size_t held_count, held_limit;

    size_t member_count;
    struct member {
        cl_device_id id;
        const struct ucl_device *served; /* NULL if it is not */
    } members[];
};

/* How many contexts have a `core`. While none has, no pointer is the layer's. */
extern atomic_size_t open_cores;

/* Gives a retained record; or NULL, for a context that the layer does not serve. */
int32_t context_find(cl_context raw, struct context **context);
/* The same, but such a context is a failure. */
int32_t context_get(cl_context raw, struct context **context);
/* Makes sure of `core`. */
int32_t context_open(struct context *context);

/* The context whose gate the layer's thread is opening, until that has dropped its references. */
extern const struct context *_Atomic context_at_gate;
/* Before a release of the program's, so that the context does not end in that thread, during an exit. */
void context_await_gate(const struct context *context);

/* The first served device, or with an `id` that one. NULL if the context has no such device. */
const struct member *context_member(const struct context *context, cl_device_id id);
/* The kind of core's memory that stands for a kind of USM, in an open context. */
uint32_t context_kind(const struct context *context, uint32_t kind);
/* Whether the pointer is in one of the context's blocks, live or not. */
bool context_has(const struct context *context, const void *pointer, struct ucl_found *found);

void hook_contexts(cl_icd_dispatch *table);

#endif
