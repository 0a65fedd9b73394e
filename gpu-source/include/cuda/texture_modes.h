// The names of the modes of textures and surfaces.
#ifndef ANYGPU_TEXTURE_MODES_H
#define ANYGPU_TEXTURE_MODES_H

#ifndef ANYGPU_CUDA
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
typedef cudaSurfaceBoundaryMode hipSurfaceBoundaryMode;
constexpr hipSurfaceBoundaryMode hipBoundaryModeZero = cudaBoundaryModeZero;
constexpr hipSurfaceBoundaryMode hipBoundaryModeClamp = cudaBoundaryModeClamp;
constexpr hipSurfaceBoundaryMode hipBoundaryModeTrap = cudaBoundaryModeTrap;
#endif

#endif
