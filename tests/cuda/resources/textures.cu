// Every way to read a texture and to use a surface, behind a few kernels.

// On an AMD GPU with texture units, these names would be those of HIP's own objects.
#if defined(ANYGPU_HIP) && !defined(hipTextureObject_t)
#define hipTextureObject_t cudaTextureObject_t
#define hipSurfaceObject_t cudaSurfaceObject_t
#endif

// Its Rust twin is `Read`.
enum Read { fetch, line, plane, volume, lines, planes, cube, cubes, gather, level };

__global__ void sample(cudaTextureObject_t from, int read, gpu::Span<const float4> points,
                       gpu::Span<float4> found) {
    if (gpu::index() >= points.size()) return;
    const float4 at = points[gpu::index()];
    float4 texel;
    switch (read) {
        case fetch: texel = tex1Dfetch<float4>(from, int(at.x)); break;
        case line: texel = tex1D<float4>(from, at.x); break;
        case plane: tex2D(&texel, from, at.x, at.y); break;
        case volume: texel = tex3D<float4>(from, at.x, at.y, at.z); break;
        case lines: texel = tex1DLayered<float4>(from, at.x, int(at.w)); break;
        case planes: texel = tex2DLayered<float4>(from, at.x, at.y, int(at.w)); break;
        case cube: texel = texCubemap<float4>(from, at.x, at.y, at.z); break;
        case cubes: texel = texCubemapLayered<float4>(from, at.x, at.y, at.z, int(at.w)); break;
        case gather: texel = tex2Dgather<float4>(from, at.x, at.y, int(at.w)); break;
        default: texel = tex2DLod<float4>(from, at.x, at.y, at.w); break;
    }
    found[gpu::index()] = texel;
}

__global__ void integers(hipTextureObject_t bytes, hipTextureObject_t shorts, int* found) {
    const uchar4 four = tex1Dfetch<uchar4>(bytes, 1);
    found[0] = four.x + 1000 * four.w;
    found[1] = tex1Dfetch<short>(shorts, 1);
}

// Sets each texel of a plane to its own value plus twice that of `from`.
__global__ void add_twice(cudaTextureObject_t from, cudaSurfaceObject_t to) {
    const int x = threadIdx.x, y = threadIdx.y;
    const float own = surf2Dread<float>(to, x * sizeof(float), y);
    surf2Dwrite(own + 2 * tex2D<float>(from, x, y), to, x * sizeof(float), y, cudaBoundaryModeTrap);
}

// Each surface is two texels wide, and two or one along its other axes.
__global__ void edges(cudaSurfaceObject_t line, hipSurfaceObject_t volume,
                      cudaSurfaceObject_t planes, int* found) {
    found[0] = surf1Dread<int>(line, 400, cudaBoundaryModeClamp);
    found[1] = surf1Dread<int>(line, -4, hipBoundaryModeClamp);
    found[2] = surf1Dread<int>(line, 8, hipBoundaryModeZero);
    surf3Dread(&found[3], volume, 4, 0, 1);
    found[4] = surf2DLayeredread<int>(planes, 0, 1, 1);
    surf1Dwrite(-1, line, 8, cudaBoundaryModeZero);
    surf3Dwrite(-2, volume, 0, 9, 0, cudaBoundaryModeClamp);
    surf2DLayeredwrite(-3, planes, 4, 0, 1);
}

struct Scene {
    cudaTextureObject_t texture;
};

__global__ void through_a_struct(Scene scene, float* found) {
    *found = tex2D<float>(scene.texture, 1, 0);
}
