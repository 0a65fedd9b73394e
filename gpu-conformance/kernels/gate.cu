// Holds up its stream until the host sets a flag in pinned memory. Should the host hang, it gives up
// after about a minute.
__global__ void wait_for(const volatile unsigned* flag) {
    constexpr long long most_ticks = 100'000'000'000;
    const long long start = clock64();
    while (*flag == 0 && clock64() - start < most_ticks) {
    }
}
