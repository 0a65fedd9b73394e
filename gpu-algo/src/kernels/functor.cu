// Calls the user's struct at each point of a range.
#include "settings.h"

namespace algo {

// A struct that is too large for a launch's arguments waits in device memory.
using Given = Choose<is_by_value, Functor, const Functor*>;

__device__ __forceinline__ const Functor& reach(const Functor& functor) { return functor; }
__device__ __forceinline__ const Functor& reach(const Functor* functor) { return *functor; }

template <class Body>
__device__ __forceinline__ void call(const Body& body, size_t nx, size_t ny, size_t nz) {
    if (gpu::index() >= nx) return;
    if constexpr (axes == 1) {
        body(gpu::index());
    } else if constexpr (axes == 2) {
        if (gpu::index_y() < ny) body(gpu::index(), gpu::index_y());
    } else {
        if (gpu::index_y() < ny && gpu::index_z() < nz) {
            body(gpu::index(), gpu::index_y(), gpu::index_z());
        }
    }
}

__global__ void for_each(Given functor, size_t nx, size_t ny, size_t nz) {
    call(reach(functor), nx, ny, nz);
}

}  // namespace algo
