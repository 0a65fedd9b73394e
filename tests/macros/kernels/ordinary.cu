// Everyday CUDA. Each kernel appends one digit to `*out`.
// This comment's __global__ void commented(int) is no kernel, /* and it opens nothing.

typedef int digit_t;
using out_t = int*;

/* Nor is this one:
__global__ void commented(int n) {} */

__device__ void append(int* out, int digit) { *out = *out * 10 + digit; }

__global__ void declared(out_t out, digit_t digit = 1);

__global__ void quotes(int* out) {
    const char plain[] = "__global__ void quoted(int) { \" //";
    const char raw[] = R"cu(} __global__ void raw(int) { )" /*)cu";
    append(out, plain[0] == raw[2] ? 2 : '}');
}

extern "C" __global__ void single(int* __restrict__ out, const int* __restrict__ digit) {
    append(out, *digit);
}

#ifdef __cplusplus
extern "C" {
#endif
__global__ void in_block(int* out) { append(out, 4); }
#ifdef __cplusplus
}
#endif

namespace outer {
namespace inner::most {
__global__ void nested(out_t out) { append(out, 5); }
}  // namespace inner::most
}  // namespace outer

[[maybe_unused]] static __global__ __attribute__((used)) void __launch_bounds__(64)
    adorned(int* out, [[maybe_unused]] int unused) {
    append(out, 6);
}

#if 0
__global__ void chosen(float* out, it's never read) {
#elif defined(OTHER_DIGIT)
__global__ void chosen(int* out) {
    const int digit = OTHER_DIGIT;
#else
__global__ void chosen(int* out) {
    const int digit = 7;
#endif
    append(out, digit);
}

__global__ void declared(out_t out, digit_t digit) { append(out, digit); }

// The name of a built-in function.
__global__ void norm /* of nothing */ (int* out) { append(out, 8); }
