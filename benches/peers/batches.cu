// Loops of short kernels as an expert writes them. `benches/batches` loads this as a library.
// Each exported function returns a CUDA status once its work is finished.
//
// check: skip it is a host program for nvcc

#include <algorithm>
#include <cub/block/block_reduce.cuh>

constexpr unsigned threads = 256;

static cudaStream_t stream() {
    static cudaStream_t made = nullptr;
    if (!made) cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking);
    return made;
}

static int finish() {
    cudaStreamSynchronize(stream());
    return cudaGetLastError();
}

// The graph that was prepared last.
static cudaGraphExec_t graph;

extern "C" int replay(size_t times) {
    for (size_t time = 0; time < times; ++time) cudaGraphLaunch(graph, stream());
    return finish();
}

// Smoothing along a ring, with one item for each thread.

__global__ void smooth(float* to, const float* from, unsigned n, float gain) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) to[i] = gain * (from[i ? i - 1 : n - 1] + from[i] + from[i + 1 < n ? i + 1 : 0]);
}

static void queue_smoothing(float* now, float* next, unsigned n, size_t steps) {
    for (size_t step = 0; step < steps; ++step) {
        smooth<<<(n + threads - 1) / threads, threads, 0, stream()>>>(next, now, n, 1.0f / 3);
        std::swap(now, next);
    }
}

extern "C" int launch_smoothing(float* now, float* next, size_t n, size_t steps) {
    queue_smoothing(now, next, n, steps);
    return finish();
}

extern "C" int prepare_smoothing(float* now, float* next, size_t n, size_t steps) {
    cudaGraph_t captured;
    cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal);
    queue_smoothing(now, next, n, steps);
    cudaStreamEndCapture(stream(), &captured);
    cudaGraphInstantiate(&graph, captured, 0);
    cudaGraphDestroy(captured);
    return finish();
}

// Conjugate gradients on a cube whose edge is a power of two: three fused kernels, with the scalars
// on the device.

struct Scalars {
    double rr, pap, next_rr;
    unsigned rounds, arrivals;
};

struct Problem {
    double *x, *r, *p, *ap, *partials;
    Scalars* scalars;
    int edge_bits, cells;
    unsigned rounds;
};

static Problem problem;

#define FOR_EACH_CELL(cell) \
    for (int cell = blockIdx.x * threads + threadIdx.x; cell < on.cells; cell += gridDim.x * threads)

// Adds up `sum` over the grid. It is true in the one thread that has the total.
__device__ bool add_up(double& sum, const Problem& on) {
    using Reduce = cub::BlockReduce<double, threads>;
    __shared__ Reduce::TempStorage room;
    __shared__ bool is_last;
    sum = Reduce(room).Sum(sum);
    if (threadIdx.x == 0) {
        on.partials[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(&on.scalars->arrivals, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return false;
    sum = 0;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += threads) sum += __ldcg(on.partials + block);
    sum = Reduce(room).Sum(sum);
    return threadIdx.x == 0;
}

__global__ void begin(Problem on) {
    FOR_EACH_CELL(cell) on.x[cell] = 0, on.r[cell] = 1, on.p[cell] = 1;
    if (blockIdx.x == 0 && threadIdx.x == 0) *on.scalars = {0, 0, double(on.cells), 0, 0};
}

__global__ void apply(double* __restrict__ ap, const double* __restrict__ p, Problem on) {
    const int edge = 1 << on.edge_bits, last = edge - 1, plane = edge * edge;
    double sum = 0;
    FOR_EACH_CELL(cell) {
        const int i = cell & last, j = cell >> on.edge_bits & last, k = cell >> 2 * on.edge_bits;
        ap[cell] = 6 * p[cell] - (i ? p[cell - 1] : 0) - (i < last ? p[cell + 1] : 0) -
                   (j ? p[cell - edge] : 0) - (j < last ? p[cell + edge] : 0) -
                   (k ? p[cell - plane] : 0) - (k < last ? p[cell + plane] : 0);
        sum += ap[cell] * p[cell];
    }
    if (add_up(sum, on)) on.scalars->pap = sum, on.scalars->rr = on.scalars->next_rr;
}

__global__ void reduce_residual(double* __restrict__ r, const double* __restrict__ ap, Problem on) {
    const double alpha = on.scalars->rr / on.scalars->pap;
    double sum = 0;
    FOR_EACH_CELL(cell) {
        r[cell] -= alpha * ap[cell];
        sum += r[cell] * r[cell];
    }
    if (add_up(sum, on)) on.scalars->next_rr = sum;
}

__global__ void turn(double* __restrict__ x, double* __restrict__ p, const double* __restrict__ r, Problem on,
                     cudaGraphConditionalHandle goes_on) {
    const double alpha = on.scalars->rr / on.scalars->pap, beta = on.scalars->next_rr / on.scalars->rr;
    FOR_EACH_CELL(cell) {
        x[cell] += alpha * p[cell];
        p[cell] = r[cell] + beta * p[cell];
    }
    if (goes_on && blockIdx.x == 0 && threadIdx.x == 0) {
        cudaGraphSetConditional(goes_on, ++on.scalars->rounds < on.rounds);
    }
}

static unsigned blocks;

static void queue_iteration(cudaGraphConditionalHandle goes_on) {
    apply<<<blocks, threads, 0, stream()>>>(problem.ap, problem.p, problem);
    reduce_residual<<<blocks, threads, 0, stream()>>>(problem.r, problem.ap, problem);
    turn<<<blocks, threads, 0, stream()>>>(problem.x, problem.p, problem.r, problem, goes_on);
}

// `memory` has room for five vectors, and starts with the solution.
extern "C" int prepare_solver(double* memory, size_t edge_bits, size_t rounds) {
    const size_t cells = size_t(1) << 3 * edge_bits;
    int multiprocessors;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    blocks = std::min<size_t>(cells / threads, multiprocessors * 8);
    double* rest = memory + 4 * cells;
    problem = {memory, memory + cells, memory + 2 * cells, memory + 3 * cells, rest,
               reinterpret_cast<Scalars*>(rest + blocks), int(edge_bits), int(cells), unsigned(rounds)};

    cudaGraph_t whole, body;
    cudaGraphNode_t loop;
    cudaGraphNodeParams node = {cudaGraphNodeTypeConditional};
    cudaGraphCreate(&whole, 0);
    cudaGraphConditionalHandleCreate(&node.conditional.handle, whole, 1, cudaGraphCondAssignDefault);
    node.conditional.type = cudaGraphCondTypeWhile;
    node.conditional.size = 1;
    cudaGraphAddNode(&loop, whole, nullptr, nullptr, 0, &node);
    cudaStreamBeginCaptureToGraph(stream(), node.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                  cudaStreamCaptureModeThreadLocal);
    queue_iteration(node.conditional.handle);
    cudaStreamEndCapture(stream(), &body);
    cudaGraphInstantiate(&graph, whole, 0);
    return finish();
}

extern "C" int solve_by_launches() {
    begin<<<blocks, threads, 0, stream()>>>(problem);
    for (unsigned round = 0; round < problem.rounds; ++round) queue_iteration(0);
    return finish();
}

extern "C" int solve_by_loop() {
    begin<<<blocks, threads, 0, stream()>>>(problem);
    return replay(1);
}
