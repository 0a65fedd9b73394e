// Holds up its stream until the host sets a flag in pinned memory. The host always does, within a
// few seconds.
__global__ void wait_for(const volatile unsigned* flag) {
    while (*flag == 0) {
    }
}
