// What a kernel gets from the header of a library such as cuBLAS, whose functions are the host's.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
