// HIP's handles of textures and surfaces.
#ifndef ANYGPU_HIP_TEXTURE_TYPES_H
#define ANYGPU_HIP_TEXTURE_TYPES_H

// hipRTC declares them for a chip with no texture units too, but refuses every use of them. On
// other chips, without `as_cuda`, they stay hipRTC's own and take the objects that HIP makes.
#if defined(ANYGPU_HIP) && (__HIP_NO_IMAGE_SUPPORT || defined(ANYGPU_AS_CUDA))
#define hipTextureObject_t anygpu_hipTextureObject_t
#define hipSurfaceObject_t anygpu_hipSurfaceObject_t
#endif

#if !defined(ANYGPU_HIP) || defined(hipTextureObject_t)
typedef unsigned long long hipTextureObject_t;
typedef unsigned long long hipSurfaceObject_t;
#endif

#endif
