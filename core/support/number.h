/* Arithmetic on sizes and addresses. */
#ifndef UCL_SUPPORT_NUMBER_H
#define UCL_SUPPORT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UCL_KIB ((size_t)1 << 10)
#define UCL_MIB ((size_t)1 << 20)

static inline size_t ucl_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t ucl_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline bool ucl_is_power_of_two(size_t n) {
    return n && !(n & (n - 1));
}

/* `step` is a power of two in these two. */
static inline size_t ucl_round_up(size_t n, size_t step) {
    return (n + step - 1) & ~(step - 1);
}

static inline size_t ucl_gap_to(const void *address, size_t step) {
    return -(uintptr_t)address & (step - 1);
}

/* Wraps round to a huge number for an address below the base, so one comparison tests a range. */
static inline size_t ucl_offset(const void *address, const void *base) {
    return (uintptr_t)address - (uintptr_t)base;
}

/* Numbers sizes from 0 in eight steps to each doubling: 0 to 16, 18, 20, ... 32, 36, ... */
static inline unsigned ucl_step_below(size_t n) {
    unsigned shift = n < 16 ? 0 : 60 - (unsigned)__builtin_clzll(n);
    return 8 * shift + (unsigned)(n >> shift);
}

static inline size_t ucl_step_size(unsigned step) {
    return step < 16 ? step : (size_t)(8 + step % 8) << (step / 8 - 1);
}

#endif
