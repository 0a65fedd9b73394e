// Carries bytes to device memory as a launch's argument. Unlike a copy from the host, that never
// waits, and a graph can hold it.

namespace algo {

struct Piece {
    unsigned char bytes[2048];
};

__global__ void store_piece(gpu::Span<unsigned char> target, Piece piece) {
    if (gpu::index() < target.size()) target[gpu::index()] = piece.bytes[gpu::index()];
}

}  // namespace algo
