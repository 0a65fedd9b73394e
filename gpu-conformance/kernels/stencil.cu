// Heat in a plate, with one layer of ghost cells round it.
// check: --kernel 'set_ghosts<Boundary::Periodic>'

enum class Boundary : int { Cold, Periodic };

struct Plate {
    int width;
    int height;
    const double* conductivity;
    const double* heating;
};

__constant__ Plate plate;

__device__ int cell(int x, int y) { return y * plate.width + x; }

// `after` may be `before`.
__global__ void heat(double* after, const double* before, double seconds) {
    int i = int(gpu::index());
    if (i < plate.width * plate.height) after[i] = before[i] + seconds * plate.heating[i];
}

__global__ void conduct(double* after, const double* before) {
    int x = int(gpu::index()) + 1, y = int(gpu::index_y()) + 1;
    if (x >= plate.width - 1 || y >= plate.height - 1) return;
    double around = before[cell(x - 1, y)] + before[cell(x + 1, y)] + before[cell(x, y - 1)] +
                    before[cell(x, y + 1)];
    int i = cell(x, y);
    after[i] = before[i] + plate.conductivity[i] * (around - 4 * before[i]);
}

// Sets the ghost cells of one row and one column a thread. The corners are never read.
template <Boundary Kind>
__global__ void set_ghosts(double* field) {
    int along = int(gpu::index()) + 1, right = plate.width - 1, top = plate.height - 1;
    constexpr bool wraps = Kind == Boundary::Periodic;
    if (along < top) {
        field[cell(0, along)] = wraps ? field[cell(right - 1, along)] : 0;
        field[cell(right, along)] = wraps ? field[cell(1, along)] : 0;
    }
    if (along < right) {
        field[cell(along, 0)] = wraps ? field[cell(along, top - 1)] : 0;
        field[cell(along, top)] = wraps ? field[cell(along, 1)] : 0;
    }
}
