/* The strict layer's controls. docs/strict-layer.md lists the settings and the counters.
 *
 * A test reaches them by linking the layer, or by loading the file that OPENCL_LAYERS names. */
#ifndef STRICT_H
#define STRICT_H

#include <stdint.h>

#define STRICT_EXPORT __attribute__((visibility("default")))

/* Applies settings in the syntax of USMCL_STRICT, such as "cap=64M,hold=wait". A typo aborts. */
STRICT_EXPORT void strict_set(const char *settings);
/* Reads a counter, such as "events" or "bytes", or the number of calls to an OpenCL function. */
STRICT_EXPORT int64_t strict_count(const char *what);
/* With reports=keep, takes the first report since the last call; NULL if there was none. */
STRICT_EXPORT const char *strict_take_report(void);
/* The function that the last `fail` or `fail-command` setting hit; NULL if it has hit none yet. */
STRICT_EXPORT const char *strict_failed_call(void);

#endif
