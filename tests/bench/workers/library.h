/* What the two files of the usmcl contender share. */
#ifndef BENCH_LIBRARY_H
#define BENCH_LIBRARY_H

#include "worker.h"
#include <usmcl.h>

extern usmcl_context context;

static inline void check(int32_t status) {
    if (status)
        fail("%s", usmcl_last_message());
}

#endif
