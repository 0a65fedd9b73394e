// The types of CUDA's runtime that structs carry into kernels. NVRTC has them built in.
#if !defined(ANYGPU_HANDLES_H) && !defined(ANYGPU_CUDA)
#define ANYGPU_HANDLES_H

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct cudaArray* cudaArray_t;

struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };
struct cudaPitchedPtr {
    void* ptr;
    size_t pitch, xsize, ysize;
};

#endif
