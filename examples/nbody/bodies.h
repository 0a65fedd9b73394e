// A body, and the helpers of the lines of code that the primitives run.

struct Body {
    double mass;
    double3 position;
    double3 velocity;
    uint64_t id;
};

// The acceleration at a body, and in `w` the potential there.
using Field = double4;

__device__ inline double squared(double3 v) { return v.x * v.x + v.y * v.y + v.z * v.z; }

struct Bounds {
    double3 low, high;
};

__device__ inline Bounds merged(const Bounds& a, const Bounds& b) {
    return {{fmin(a.low.x, b.low.x), fmin(a.low.y, b.low.y), fmin(a.low.z, b.low.z)},
            {fmax(a.high.x, b.high.x), fmax(a.high.y, b.high.y), fmax(a.high.z, b.high.z)}};
}

constexpr unsigned bits_per_axis = 21;

// Which of the slices between `low` and `high` holds `value`.
__device__ inline uint64_t slice(double value, double low, double high) {
    constexpr double last = (1 << bits_per_axis) - 1;
    // `fmax` also takes care of a box with no width, where this divides zero by zero.
    return uint64_t(fmin(fmax((value - low) / (high - low) * last, 0.0), last));
}

// The place of a point on a Z-order curve through the box.
__device__ inline uint64_t morton_key(double3 point, const Bounds& box) {
    const uint64_t x = slice(point.x, box.low.x, box.high.x);
    const uint64_t y = slice(point.y, box.low.y, box.high.y);
    const uint64_t z = slice(point.z, box.low.z, box.high.z);
    uint64_t key = 0;
    for (unsigned bit = 0; bit < bits_per_axis; ++bit) {
        key |= ((x >> bit & 1) | (y >> bit & 1) << 1 | (z >> bit & 1) << 2) << 3 * bit;
    }
    return key;
}

// Whether a body is past `radius` from the origin, and too fast to come back.
__device__ inline bool escapes(const Body& body, Field field, double radius) {
    return squared(body.position) > radius * radius && squared(body.velocity) / 2 + field.w > 0;
}
