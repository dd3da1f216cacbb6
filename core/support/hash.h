/* A quick digest of bytes (FNV-1a). It tells of accidents, and is no defence against forgery. */
#ifndef UCL_SUPPORT_HASH_H
#define UCL_SUPPORT_HASH_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t ucl_hash(const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    return hash;
}

#endif
