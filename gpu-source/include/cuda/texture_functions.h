// The functions that read textures. NVRTC has its own, which use the hardware.
#if !defined(ANYGPU_TEXTURE_FUNCTIONS_H) && !defined(ANYGPU_CUDA)
#define ANYGPU_TEXTURE_FUNCTIONS_H

#include <anygpu/detail/texels.h>

#define ANYGPU_UNWRAPPED(...) __VA_ARGS__

// A function that returns its texel, and its twin that stores it through a pointer.
#define ANYGPU_TEXTURE_FUNCTION(name, parameters, texel)                                           \
    template <class T>                                                                             \
    ANYGPU_INLINE T name(gpu::detail::TextureHandle from, ANYGPU_UNWRAPPED parameters) {           \
        return gpu::detail::texel_as<T>(gpu::detail::texel);                                       \
    }                                                                                              \
    template <class T>                                                                             \
    ANYGPU_INLINE void name(T* to, gpu::detail::TextureHandle from, ANYGPU_UNWRAPPED parameters) { \
        *to = gpu::detail::texel_as<T>(gpu::detail::texel);                                        \
    }

// No texture has mipmaps, so a level of detail or a gradient changes nothing.
#define ANYGPU_TEXTURE_FAMILY(name, parameters, Gradient, texel)                                   \
    ANYGPU_TEXTURE_FUNCTION(name, parameters, texel)                                               \
    ANYGPU_TEXTURE_FUNCTION(name##Lod, (ANYGPU_UNWRAPPED parameters, float), texel)                \
    ANYGPU_TEXTURE_FUNCTION(name##Grad, (ANYGPU_UNWRAPPED parameters, Gradient, Gradient), texel)

ANYGPU_TEXTURE_FUNCTION(tex1Dfetch, (int x), fetch_texel(*from.layout, x))
ANYGPU_TEXTURE_FUNCTION(tex2Dgather, (float x, float y, int channel = 0),
                        gather_texels(*from.layout, x, y, channel))
ANYGPU_TEXTURE_FAMILY(tex1D, (float x), float, sample_texture<1>(*from.layout, x, 0, 0, 0))
ANYGPU_TEXTURE_FAMILY(tex2D, (float x, float y), float2,
                      sample_texture<2>(*from.layout, x, y, 0, 0))
ANYGPU_TEXTURE_FAMILY(tex3D, (float x, float y, float z), float4,
                      sample_texture<3>(*from.layout, x, y, z, 0))
ANYGPU_TEXTURE_FAMILY(tex1DLayered, (float x, int layer), float,
                      sample_texture<1>(*from.layout, x, 0, 0, layer))
ANYGPU_TEXTURE_FAMILY(tex2DLayered, (float x, float y, int layer), float2,
                      sample_texture<2>(*from.layout, x, y, 0, layer))
ANYGPU_TEXTURE_FAMILY(texCubemap, (float x, float y, float z), float4,
                      sample_cube(*from.layout, x, y, z, 0))
ANYGPU_TEXTURE_FAMILY(texCubemapLayered, (float x, float y, float z, int layer), float4,
                      sample_cube(*from.layout, x, y, z, layer))

#undef ANYGPU_TEXTURE_FAMILY
#undef ANYGPU_TEXTURE_FUNCTION
#undef ANYGPU_UNWRAPPED

#endif
