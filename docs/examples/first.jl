# Builds a kernel, and runs it on device and shared memory.

using USMCL

source = """
    kernel void saxpy(global float *y, global const float *x, float a) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }"""

ctx  = Context()
prog = build(ctx, source)
x = USMArray(ctx, Float32.(0:999))
y = USMArray(ctx, zeros(Float32, 1000); kind = :shared)
prog.saxpy(y, x, 2; size = 1000)
println(Array(y)[end-2:end])                     # a copy; unsafe_wrap(Array, y) is the view
println(pointer_info(ctx, pointer(y) + 8).kind)  # :shared
