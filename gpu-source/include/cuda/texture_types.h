// The handles of textures and surfaces, and the names of their modes, in both vendors' spellings.
#ifndef ANYGPU_TEXTURE_TYPES_H
#define ANYGPU_TEXTURE_TYPES_H

#ifndef ANYGPU_CUDA
typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;

enum cudaTextureAddressMode {
    cudaAddressModeWrap,
    cudaAddressModeClamp,
    cudaAddressModeMirror,
    cudaAddressModeBorder,
};
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
#endif

#ifndef ANYGPU_HIP
typedef cudaTextureObject_t hipTextureObject_t;
typedef cudaSurfaceObject_t hipSurfaceObject_t;

typedef cudaSurfaceBoundaryMode hipSurfaceBoundaryMode;
constexpr hipSurfaceBoundaryMode hipBoundaryModeZero = cudaBoundaryModeZero;
constexpr hipSurfaceBoundaryMode hipBoundaryModeClamp = cudaBoundaryModeClamp;
constexpr hipSurfaceBoundaryMode hipBoundaryModeTrap = cudaBoundaryModeTrap;
#elif __HIP_NO_IMAGE_SUPPORT || defined(ANYGPU_AS_CUDA)
// hipRTC declares these for a chip with no texture units too, but refuses every use of them. On
// other chips, without `as_cuda`, they stay hipRTC's own and take the objects that HIP makes.
#define hipTextureObject_t cudaTextureObject_t
#define hipSurfaceObject_t cudaSurfaceObject_t
#endif

#endif
