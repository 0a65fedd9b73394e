// With `as_cuda`, the macros by which a source learns of its compiler say "nvcc" on every target.
// This follows the user's defines, each of which wins.

#ifndef ANYGPU_LANGUAGE
static_assert(gpu::warp_size == 32, "this back end cannot give `as_cuda` its warps of 32 lanes");
#endif

// Ada is the last architecture before clusters and tensor copies, which exist on NVIDIA alone, and
// the first for which sources keep their fp8 kernels.
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 890
#endif
#ifndef __CUDA_ARCH_LIST__
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#endif

// The headers are ours on every target, and lack the 4 and 6-bit floats of later toolkits.
#ifndef CUDART_VERSION
#define CUDART_VERSION 12040
#endif
#ifndef CUDA_VERSION
#define CUDA_VERSION CUDART_VERSION
#endif
#ifndef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ 12
#endif
#ifndef __CUDACC_VER_MINOR__
#define __CUDACC_VER_MINOR__ 4
#endif
#ifndef __CUDACC_VER_BUILD__
#define __CUDACC_VER_BUILD__ 0
#endif
#ifndef __CUDACC__
#define __CUDACC__ 1
#endif
#ifndef __NVCC__
#define __NVCC__ 1
#endif
#ifndef __linux__
#define __linux__ 1
#endif
#ifndef __unix__
#define __unix__ 1
#endif

// nvcc takes these two words from its host's compiler. The run-time compilers refuse them.
#if !defined(ANYGPU_HOST) && !defined(register)
#define register
#endif
#if defined(ANYGPU_CUDA) && !defined(typeof)
template <class T> struct AnygpuValue { using Type = T; };
template <class T> struct AnygpuValue<T&> { using Type = T; };
#define typeof(...) typename ::AnygpuValue<decltype(__VA_ARGS__)>::Type
#elif defined(ANYGPU_HIP) && !defined(typeof)
#define typeof __typeof__
#endif

// NVRTC lacks GNU's spellings of inline assembly.
#if defined(ANYGPU_CUDA) && !defined(__asm__)
#define __asm__ asm
#endif
#if defined(ANYGPU_CUDA) && !defined(__volatile__)
#define __volatile__ volatile
#endif
