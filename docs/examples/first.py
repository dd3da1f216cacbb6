"""Builds a kernel, and runs it on device and shared memory."""

import numpy as np
import usmcl

ctx = usmcl.Context()  # best device; or Context("intel"), or USMCL_DEVICE
prog = ctx.build("""
    kernel void saxpy(global float *y, global const float *x, float a) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }""")  # also: options="-DN=4"
x = ctx.array(np.arange(1000, dtype="f4"))  # kind="device" unless told
y = ctx.zeros(1000, "f4", kind="shared")  # and ctx.empty(...); kind="host" too
prog.saxpy(y, x, 2, size=1000)  # 2 becomes a float: the kernel's signature says so
print(y.numpy()[-3:])  # waits, then a NumPy view with no copy
print(x.get()[-3:])  # a NumPy copy of any kind
info = ctx.pointer_info(y.ptr + 8)  # .kind is None if the pointer is not ours
print(info.kind, info.size, info.base == y.ptr)
if "cl_intel_unified_shared_memory" in ctx.device.extensions:
    query = ctx.ext.clGetMemAllocInfoINTEL  # any extension function, typed
    print(query(ctx, y.ptr, ctx.ext.CL_MEM_ALLOC_TYPE_INTEL) == ctx.ext.CL_MEM_TYPE_SHARED_INTEL)
