/* The arguments of one call of an extension function, as the driver will get them. */
#ifndef UCL_EXTENSION_FRAME_H
#define UCL_EXTENSION_FRAME_H

#include "extension/call.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrow number is the start of a wide one");

struct ucl_argument {
    usmcl_value word; /* a narrower number is followed by zeros */
    bool has_extent;  /* the bytes behind the pointer are known */
    size_t extent;
    void *array; /* made from a list, and freed with the frame */
};

struct ucl_frame {
    const struct ucl_prototype *signature;
    const struct ucl_device *device;
    struct ucl_lender *lender;
    struct ucl_argument arguments[UCL_MAX_FUNCTION_PARAMETERS];
};

/* Converts and checks the first `count` arguments of a zeroed frame. Clear it whatever happens. */
int32_t ucl_frame_fill(struct ucl_frame *frame, const usmcl_arg *args, size_t count);
void ucl_frame_clear(struct ucl_frame *frame);

/* Refuses one argument that would make the driver overrun it, or free what the pool owns. */
int32_t ucl_frame_guard(const struct ucl_frame *frame, size_t index);

/* For USMCL_LOG=trace. The call is printed before it is made, in case it never returns. */
void ucl_frame_trace(const struct ucl_frame *frame);
void ucl_frame_trace_result(const struct ucl_frame *frame, int32_t status, usmcl_value result);

#endif
