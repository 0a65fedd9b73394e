// Parameters whose types only a compiler can work out, among macros that a careless epilogue would
// trip over.
// check: --kernel 'flow::step<double, 3>' --kernel scale_float

#define T float
#define size 3
#define MAKE_SCALE(type) \
    __global__ void scale_##type(type* x) { x[0] *= 2; }

typedef T real;
enum Side : unsigned { left, right };
struct Incomplete;

struct Tagged {
    short tag;
};

struct Node : Tagged {
    real weights[size];
    Node* next;
};

union Bits {
    int integer;
    float number;
};

namespace flow {

template <class Number, int count>
struct Fields {
    const Number* __restrict__ inputs[count];
    Side side;
};

template <class Number, int count>
__global__ void step(Fields<Number, count> fields, gpu::Span<Number> out) {
    out[gpu::index()] = fields.inputs[count - 1][fields.side];
}

__constant__ real table[4][2];

}  // namespace flow

static __device__ int hits;
__device__ const int fixed[2] = {1, 2};

__global__ void scalars(real, char letter, size_t count, bool flag = true);

__global__ void scalars(real, char letter, size_t count, bool flag) {
    hits = letter + int(count) + fixed[flag];
}

extern "C" __global__ void indirect(const float4* __restrict__ points, Incomplete*, Node node, Bits) {
    node.next->weights[0] = points->w + flow::table[1][1];
}

MAKE_SCALE(float)

#ifdef WIDE
__constant__ double wide;
__global__ void only_wide(double* x) { *x = wide; }
#else
__device__ float narrow;
static __global__ void only_narrow(void) { narrow = 1; }
#endif
