/* The host allocations of the library, and not those of the driver: counted, and failed on demand. */
#ifndef USMCL_FAULTS_HEAP_H
#define USMCL_FAULTS_HEAP_H

#include <stdbool.h>
#include <stdint.h>

/* Fails the nth allocation from now, and with `lasting` all after it. 0 fails none. */
void heap_fail(int nth, bool lasting);
/* The function that the last heap_fail hit, or NULL. */
const char *heap_failed_call(void);
/* Live blocks and mappings. */
int64_t heap_count(void);

#endif
