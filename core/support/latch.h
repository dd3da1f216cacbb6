/* A lock for sections that are short and never wait. It takes one atomic instruction where a mutex
 * takes two, and those are most of the cost of an allocation. It starts as zeros. */
#ifndef UCL_SUPPORT_LATCH_H
#define UCL_SUPPORT_LATCH_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

struct ucl_latch {
    atomic_bool held;
};

static inline bool ucl_latch_try(struct ucl_latch *latch) {
    return !atomic_exchange_explicit(&latch->held, true, memory_order_acquire);
}

/* The naps let a holder of lower priority run. */
static inline void ucl_latch_take(struct ucl_latch *latch) {
    enum { YIELDS = 64 };
    for (unsigned tries = 0; !ucl_latch_try(latch); tries++)
        if (tries < YIELDS)
            sched_yield();
        else
            nanosleep(&(struct timespec){0, 20000}, NULL);
}

static inline void ucl_latch_give(struct ucl_latch *latch) {
    atomic_store_explicit(&latch->held, false, memory_order_release);
}

#endif
