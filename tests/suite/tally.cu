// Adds `step` to each item of `counts`, and stores the sums in `copies` too.
__global__ void tally(unsigned step, unsigned* counts, unsigned* copies, size_t len) {
    size_t i = gpu::index();
    if (i < len) copies[i] = counts[i] += step;
}
