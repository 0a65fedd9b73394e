// hipCUB, which is CUB under another name.
#ifndef ANYGPU_CUB_HIP_H
#define ANYGPU_CUB_HIP_H

// Portable sources say `namespace cub = hipcub;`. That may repeat an alias, but would clash with a
// real namespace, so `hipcub` is the real one if it comes first.
#ifdef ANYGPU_CUB_UTILITIES_H
#include <anygpu/cub/all.h>
namespace hipcub = cub;
#else
#define cub hipcub
#include <anygpu/cub/all.h>
#undef cub
namespace cub = hipcub;
#endif

#define HIPCUB_DEVICE_WARP_THREADS (::gpu::warp_size)
#define HIPCUB_WARP_THREADS HIPCUB_DEVICE_WARP_THREADS

#endif
