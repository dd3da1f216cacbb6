/* Reference counting, as the first member of every object that a handle can own. */
#ifndef UCL_SUPPORT_OBJECT_H
#define UCL_SUPPORT_OBJECT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct ucl_object {
    atomic_size_t references;
    void (*destroy)(struct ucl_object *object); /* never waits for the device */
};

static inline void ucl_object_init(struct ucl_object *object, void (*destroy)(struct ucl_object *)) {
    atomic_init(&object->references, 1);
    object->destroy = destroy;
}

static inline void ucl_retain(struct ucl_object *object) {
    atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
}

/* For an object that a list still names while its last reference goes. */
static inline bool ucl_retain_if_alive(struct ucl_object *object) {
    size_t references = object->references;
    while (references &&
           !atomic_compare_exchange_weak(&object->references, &references, references + 1))
        ;
    return references;
}

static inline void ucl_release(struct ucl_object *object) {
    if (atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1)
        object->destroy(object);
}

#endif
