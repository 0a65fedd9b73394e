// CUDA's handles of textures and surfaces. HIP's are apart, so that a source may define either
// vendor's names as the other's.
#if !defined(ANYGPU_TEXTURE_TYPES_H) && !defined(ANYGPU_CUDA)
#define ANYGPU_TEXTURE_TYPES_H

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;

#endif
