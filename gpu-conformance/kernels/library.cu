// The kernel of a library that is generic over its item type.
// check: --kernel 'track<float>' --kernel 'track<double>'

// Moves each average towards its new sample.
template <class Real>
__global__ void track(gpu::Span<Real> averages, gpu::Span<const Real> samples, Real rate) {
    for (size_t i = gpu::index(); i < averages.size(); i += gpu::stride()) {
        averages[i] += rate * (samples[i] - averages[i]);
    }
}
