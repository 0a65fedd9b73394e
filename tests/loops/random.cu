// `gpu::Philox` in a C++ kernel, beside cuRAND's header.
#include <anygpu/random.h>
#include <curand_kernel.h>

// Every draw of an index, as a double. The last is cuRAND's word for it.
__global__ void draw(gpu::Philox from, size_t first, gpu::Span<double> out) {
    constexpr size_t kinds = 8;
    if (gpu::index() >= out.size() / kinds) return;
    const size_t index = first + gpu::index();
    float three[3];
    from.uniforms(index, three);
    curandStatePhilox4_32_10 state;
    curand_init(from.seed, from.sequence, index, &state);
    const double draws[kinds] = {
        from.uniform<float>(index),
        from.uniform<double>(index),
        three[2],
        double(from.integer(index, -3, 4)),
        double(from.with_sequence(1).integer<size_t>(index, 5, 1ull << 40)),
        from.normal<double>(index),
        double(from.bits(index)),
        double(curand(&state)),
    };
    for (size_t kind = 0; kind < kinds; ++kind) out[kinds * gpu::index() + kind] = draws[kind];
}
