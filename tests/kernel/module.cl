/* The source of the tests' SPIR-V module. */
typedef struct { global int *target; } box;
typedef struct { char tag; float3 at; short tail[3]; } roomy;
typedef struct __attribute__((packed)) { char tag; int value; } tight;

int __attribute__((overloadable)) __spirv_SpecConstant(int id, int otherwise);
float __attribute__((overloadable)) __spirv_SpecConstant(int id, float otherwise);
bool __attribute__((overloadable)) __spirv_SpecConstant(int id, bool otherwise);

kernel void set(box b) { *b.target = 1; }

kernel void constants(global float *out) {
    out[0] = __spirv_SpecConstant(7, 1);
    out[1] = __spirv_SpecConstant(8, 2.0f);
    out[2] = __spirv_SpecConstant(9, false);
}

kernel void mixed(global float *out, uint n, float2 v, roomy r, tight t) {
    *out = n + v.y + r.tail[2] + t.value;
}

kernel void dotted(global int *out) __asm__("a.dotted.name");
kernel void dotted(global int *out) { *out = 5; }
