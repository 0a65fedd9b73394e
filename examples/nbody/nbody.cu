// Newtonian gravity between all pairs of bodies, in units where G = 1.
#include "bodies.h"

constexpr unsigned tile = 128;

// Each block has `tile` threads. They load a tile of sources together, and then each sums over it.
__global__ void gravity(gpu::Span<const Body> bodies, gpu::Span<Field> fields, double softening) {
    __shared__ double4 sources[tile];
    const size_t own = gpu::index();
    const double3 here = own < bodies.size() ? bodies[own].position : double3{};
    Field field = {};
    for (size_t first = 0; first < bodies.size(); first += tile) {
        const unsigned count = bodies.size() - first < tile ? bodies.size() - first : tile;
        if (threadIdx.x < count) {
            const Body& source = bodies[first + threadIdx.x];
            const double3 at = source.position;
            sources[threadIdx.x] = {at.x, at.y, at.z, source.mass};
        }
        __syncthreads();
        for (unsigned other = 0; other < count; ++other) {
            const double4 source = sources[other];
            const double x = source.x - here.x, y = source.y - here.y, z = source.z - here.z;
            const double squared = x * x + y * y + z * z + softening * softening;
            const double inverse = first + other == own ? 0 : rsqrt(squared);
            const double pull = source.w * inverse * inverse * inverse;
            field.x += pull * x;
            field.y += pull * y;
            field.z += pull * z;
            field.w -= source.w * inverse;
        }
        __syncthreads();
    }
    if (own < bodies.size()) fields[own] = field;
}

__device__ inline void advance(double3& value, double x, double y, double z, double time) {
    value = {value.x + time * x, value.y + time * y, value.z + time * z};
}

// Changes each velocity over the time `kick`, and then each position over the time `drift`.
__global__ void leap(gpu::Span<Body> bodies, gpu::Span<const Field> fields, double kick, double drift) {
    if (gpu::index() >= bodies.size()) return;
    Body& body = bodies[gpu::index()];
    const Field field = fields[gpu::index()];
    advance(body.velocity, field.x, field.y, field.z, kick);
    advance(body.position, body.velocity.x, body.velocity.y, body.velocity.z, drift);
}
