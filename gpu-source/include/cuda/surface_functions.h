// The functions that read and write surfaces. NVRTC has its own, which use the hardware.
#if !defined(ANYGPU_SURFACE_FUNCTIONS_H) && !defined(ANYGPU_CUDA)
#define ANYGPU_SURFACE_FUNCTIONS_H

#include <anygpu/detail/texels.h>

namespace gpu {
namespace detail {

// What an access outside a surface does. The vendors give the modes different numbers.
struct Boundary {
    enum Mode { zero, clamp, fault } mode = fault;

    Boundary() = default;
#ifdef ANYGPU_HIP
    ANYGPU_INLINE Boundary(hipSurfaceBoundaryMode named)
        : mode(named == hipBoundaryModeZero    ? zero
               : named == hipBoundaryModeClamp ? clamp
                                               : fault) {}
#endif
    template <class CudaMode> ANYGPU_INLINE Boundary(CudaMode named) : mode(Mode(named)) {}
};

// Where the `T` at byte `x` of a row lies, or null if the access is to do nothing.
template <class T>
ANYGPU_INLINE void* surface_address(const TextureLayout& layout, int x, int y, int z,
                                    Boundary outside) {
    constexpr int bytes = sizeof(T);
    static_assert(bytes <= 16 && (bytes & (bytes - 1)) == 0,
                  "a surface moves 1, 2, 4, 8 or 16 bytes");
    const int columns = int(layout.row_bytes / bytes);
    if (x % bytes != 0 || columns == 0) trap();
    const int column = clamp_index(x / bytes, columns);
    const int row = clamp_index(y, layout.size[1]), plane = clamp_index(z, layout.size[2]);
    if (column != x / bytes || row != y || plane != z) {
        if (outside.mode == Boundary::zero) return nullptr;
        if (outside.mode != Boundary::clamp) trap();
    }
    return __builtin_assume_aligned(texel_row(layout, row, plane) + column * bytes, bytes);
}

template <class T>
ANYGPU_INLINE T read_surface(const TextureLayout& layout, int x, int y, int z, Boundary outside) {
    T value{};
    const void* address = surface_address<T>(layout, x, y, z, outside);
    if (address) copy_bytes(&value, address, sizeof(T));
    return value;
}

template <class T>
ANYGPU_INLINE void write_surface(const T& value, const TextureLayout& layout, int x, int y, int z,
                                 Boundary outside) {
    void* address = surface_address<T>(layout, x, y, z, outside);
    if (address) copy_bytes(address, &value, sizeof(T));
}

}  // namespace detail
}  // namespace gpu

// The arguments after `plane` are the parameters that give a place.
#define ANYGPU_SURFACE_FUNCTIONS(name, row, plane, ...)                                   \
    template <class T>                                                                    \
    ANYGPU_INLINE T name##read(gpu::detail::TextureHandle from, __VA_ARGS__,              \
                               gpu::detail::Boundary outside = {}) {                      \
        return gpu::detail::read_surface<T>(*from.layout, x, row, plane, outside);        \
    }                                                                                     \
    template <class T>                                                                    \
    ANYGPU_INLINE void name##read(T* to, gpu::detail::TextureHandle from, __VA_ARGS__,    \
                                  gpu::detail::Boundary outside = {}) {                   \
        *to = gpu::detail::read_surface<T>(*from.layout, x, row, plane, outside);         \
    }                                                                                     \
    template <class T>                                                                    \
    ANYGPU_INLINE void name##write(T value, gpu::detail::TextureHandle to, __VA_ARGS__,   \
                                   gpu::detail::Boundary outside = {}) {                  \
        gpu::detail::write_surface(value, *to.layout, x, row, plane, outside);            \
    }

ANYGPU_SURFACE_FUNCTIONS(surf1D, 0, 0, int x)
ANYGPU_SURFACE_FUNCTIONS(surf2D, y, 0, int x, int y)
ANYGPU_SURFACE_FUNCTIONS(surf3D, y, z, int x, int y, int z)
ANYGPU_SURFACE_FUNCTIONS(surf1DLayered, 0, layer, int x, int layer)
ANYGPU_SURFACE_FUNCTIONS(surf2DLayered, y, layer, int x, int y, int layer)
ANYGPU_SURFACE_FUNCTIONS(surfCubemap, y, face, int x, int y, int face)
ANYGPU_SURFACE_FUNCTIONS(surfCubemapLayered, y, face, int x, int y, int face)

#undef ANYGPU_SURFACE_FUNCTIONS

#endif
