/* What the layer's functions share. */
#include "entry.h"
#include "pool/block.h"
#include <string.h>

bool tracing;

cl_int conclude_aloud(const char *function, int32_t status) {
    if (!status) {
        ucl_log(UCL_LOG_TRACE, "%s", function);
        return CL_SUCCESS;
    }
    if (status == USMCL_ERROR_VALUE || status == USMCL_ERROR_POINTER)
        status = CL_INVALID_VALUE;
    else if (status == USMCL_ERROR_UNSUPPORTED)
        status = CL_INVALID_OPERATION;
    else if (status > 0)
        status = CL_OUT_OF_RESOURCES;
    ucl_publish(function, status);
    return status;
}

void *conclude_with(const char *function, int32_t status, void *object, cl_int *error) {
    status = conclude(function, status);
    if (error)
        *error = status;
    return status ? NULL : object;
}

int32_t answer(const void *bytes, size_t size, QUERY_PARAMETERS) {
    if (value && room < size)
        return ucl_fail(CL_INVALID_VALUE, "the answer takes %zu bytes, and has room for %zu", size,
                        room);
    if (value)
        memcpy(value, bytes, size);
    if (needed)
        *needed = size;
    return 0;
}

void bring_for_driver(const void *bytes, size_t size) {
    if (!bytes || !size)
        return;
    const volatile char *first = bytes, *last = first + size - 1;
    (void)*first;
    if ((uintptr_t)first / UCL_PAGE != (uintptr_t)last / UCL_PAGE &&
        ucl_pointer_migrates((const void *)last))
        (void)*last;
}
