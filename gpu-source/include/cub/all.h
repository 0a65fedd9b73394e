// <cub/cub.cuh>: all of CUB that runs inside a kernel. As CUB does, it brings `cuda::std`.
#ifndef ANYGPU_CUB_ALL_H
#define ANYGPU_CUB_ALL_H
#include <anygpu/cub/histogram.h>
#include <anygpu/cub/load_store.h>
#include <anygpu/cub/merge_sort.h>
#include <anygpu/cub/neighbours.h>
#include <anygpu/cub/radix_sort.h>
#include <cuda/std/functional>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif
