//! The headers of what a launch provides: textures, surfaces and the barrier of a grid.

use super::Header;

pub(super) const OWN: &[Header] = headers! {
    "cuda/texture_types.h": "texture_types.h surface_types.h cuda_texture_types.h \
        cuda_surface_types.h" for "cudaTextureObject_t cudaSurfaceObject_t",
    "cuda/hip_texture_types.h": "hip/hip_texture_types.h"
        for "hipTextureObject_t hipSurfaceObject_t",
    "cuda/texture_modes.h": "anygpu/detail/texture_modes.h"
        for "cudaAddressMode cudaFilterMode cudaReadMode cudaBoundaryMode cudaTextureAddressMode \
        cudaTextureFilterMode cudaTextureReadMode cudaSurfaceBoundaryMode hipBoundaryMode \
        hipSurfaceBoundaryMode",
    "cuda/texture_functions.h": "texture_indirect_functions.h texture_fetch_functions.h"
        for "tex1D tex2D tex3D texCubemap",
    "cuda/surface_functions.h": "surface_indirect_functions.h surface_functions.h"
        for "surf1D surf2D surf3D surfCubemap",
    "cuda/texels.h": "anygpu/detail/texels.h",
    "cuda/grid_barrier.h": "anygpu/detail/grid_barrier.h",
};
