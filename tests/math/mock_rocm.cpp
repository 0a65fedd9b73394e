// rocBLAS and rocFFT on host memory, written from their headers. They abort on a call that breaks a
// documented rule, and use every freedom that the headers give, such as overwriting an input.
#define __HIP_PLATFORM_AMD__
#include <rocblas/rocblas.h>
#include <rocfft/rocfft.h>

#include <algorithm>
#include <atomic>
#include <cassert>
#include <complex>
#include <cstring>
#include <vector>

using Number = std::complex<double>;

static std::atomic<int> live;

extern "C" int live_objects() { return live; }

struct _rocblas_handle {
    hipStream_t stream = nullptr;
    size_t workspace = 0;
    bool uses_atomics = true;
};

rocblas_status rocblas_create_handle(rocblas_handle* handle) {
    ++live, *handle = new _rocblas_handle;
    return rocblas_status_success;
}

rocblas_status rocblas_destroy_handle(rocblas_handle handle) {
    --live, delete handle;
    return rocblas_status_success;
}

rocblas_status rocblas_set_atomics_mode(rocblas_handle handle, rocblas_atomics_mode mode) {
    handle->uses_atomics = mode == rocblas_atomics_allowed;
    return rocblas_status_success;
}

rocblas_status rocblas_set_stream(rocblas_handle handle, hipStream_t stream) {
    handle->stream = stream;
    return rocblas_status_success;
}

rocblas_status rocblas_set_workspace(rocblas_handle handle, void* memory, size_t bytes) {
    static_cast<char*>(memory)[bytes - 1] = 1;
    handle->workspace = bytes;
    return rocblas_status_success;
}

template <class Item>
static Number load(Item value) {
    if constexpr (std::is_class_v<Item>) return {value.x, value.y};
    else return value;
}

template <class Item>
static void store(Item& to, Number value) {
    if constexpr (std::is_class_v<Item>) to.x = value.real(), to.y = value.imag();
    else to = value.real();
}

// A stack of matrices that are stored by columns.
template <class Item>
struct Stack {
    Item* first;
    long down, across, step;
    rocblas_operation form = rocblas_operation_none;

    Item& stored(long matrix, long row, long column) const {
        return first[matrix * step + row * down + column * across];
    }

    Number operator()(long matrix, long row, long column) const {
        if (form == rocblas_operation_none) return load(stored(matrix, row, column));
        const Number value = load(stored(matrix, column, row));
        return form == rocblas_operation_transpose ? value : conj(value);
    }
};

template <class Item>
static rocblas_status multiply(rocblas_handle handle, int count, int m, int n, int k, Item alpha,
                               Stack<const Item> a, Stack<const Item> b, Item beta, Stack<Item> c) {
    assert(handle->stream && handle->workspace && !handle->uses_atomics);
    for (int matrix = 0; matrix < count; ++matrix) {
        for (int cell = 0; cell < m * n; ++cell) {
            const int row = cell % m, column = cell / m;
            Number sum = load(beta) == 0.0 ? 0.0 : load(beta) * c(matrix, row, column);
            for (int i = 0; i < k; ++i) sum += load(alpha) * a(matrix, row, i) * b(matrix, i, column);
            store(c.stored(matrix, row, column), sum);
        }
    }
    return count > 1 ? rocblas_status_perf_degraded : rocblas_status_success;
}

#define ROUTINES(letter, Item)                                                                      \
    rocblas_status rocblas_##letter##gemm_strided_batched(                                          \
        rocblas_handle handle, rocblas_operation form_a, rocblas_operation form_b, int m, int n,    \
        int k, const Item* alpha, const Item* a, int lda, rocblas_stride step_a, const Item* b,     \
        int ldb, rocblas_stride step_b, const Item* beta, Item* c, int ldc, rocblas_stride step_c,  \
        int count) {                                                                                \
        assert(lda >= (form_a == rocblas_operation_none ? m : k) && ldc >= m);                      \
        assert(ldb >= (form_b == rocblas_operation_none ? k : n));                                  \
        return multiply<Item>(handle, count, m, n, k, *alpha, {a, 1, lda, step_a, form_a},          \
                              {b, 1, ldb, step_b, form_b}, *beta, {c, 1, ldc, step_c});             \
    }                                                                                               \
    rocblas_status rocblas_##letter##gemm(                                                          \
        rocblas_handle handle, rocblas_operation form_a, rocblas_operation form_b, int m, int n,    \
        int k, const Item* alpha, const Item* a, int lda, const Item* b, int ldb, const Item* beta, \
        Item* c, int ldc) {                                                                         \
        return rocblas_##letter##gemm_strided_batched(handle, form_a, form_b, m, n, k, alpha, a,    \
                                                      lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);       \
    }                                                                                               \
    rocblas_status rocblas_##letter##gemv_strided_batched(                                          \
        rocblas_handle handle, rocblas_operation form, int m, int n, const Item* alpha,             \
        const Item* a, int lda, rocblas_stride step_a, const Item* x, int incx,                     \
        rocblas_stride step_x, const Item* beta, Item* y, int incy, rocblas_stride step_y,          \
        int count) {                                                                                \
        assert(lda >= std::max(m, 1) && incx && incy);                                              \
        if (m == 0 || n == 0) return rocblas_status_success;                                        \
        if (form != rocblas_operation_none) std::swap(m, n);                                        \
        return multiply<Item>(handle, count, m, 1, n, *alpha, {a, 1, lda, step_a, form},            \
                              {x, incx, 0, step_x}, *beta, {y, incy, 0, step_y});                   \
    }                                                                                               \
    rocblas_status rocblas_##letter##gemv(rocblas_handle handle, rocblas_operation form, int m,     \
                                          int n, const Item* alpha, const Item* a, int lda,         \
                                          const Item* x, int incx, const Item* beta, Item* y,       \
                                          int incy) {                                               \
        return rocblas_##letter##gemv_strided_batched(handle, form, m, n, alpha, a, lda, 0, x,      \
                                                      incx, 0, beta, y, incy, 0, 1);                \
    }

ROUTINES(s, float)
ROUTINES(d, double)
ROUTINES(c, rocblas_float_complex)
ROUTINES(z, rocblas_double_complex)

struct rocfft_plan_t {
    rocfft_result_placement placement;
    rocfft_transform_type type;
    rocfft_precision precision;
    // The contiguous axis is first.
    size_t lengths[3], count;
};

struct rocfft_execution_info_t {
    void *stream = nullptr, *work = nullptr;
    size_t work_bytes = 0;
};

static bool is_set_up;

rocfft_status rocfft_setup() {
    is_set_up = true;
    return rocfft_status_success;
}

rocfft_status rocfft_plan_create(rocfft_plan* plan, rocfft_result_placement placement,
                                 rocfft_transform_type type, rocfft_precision precision, size_t rank,
                                 const size_t* lengths, size_t count, rocfft_plan_description layout) {
    assert(is_set_up && 1 <= rank && rank <= 3 && count > 0 && !layout);
    ++live, *plan = new rocfft_plan_t{placement, type, precision, {1, 1, 1}, count};
    std::copy_n(lengths, rank, (*plan)->lengths);
    return rocfft_status_success;
}

rocfft_status rocfft_plan_destroy(rocfft_plan plan) {
    --live, delete plan;
    return rocfft_status_success;
}

rocfft_status rocfft_plan_get_work_buffer_size(rocfft_plan plan, size_t* bytes) {
    *bytes = plan->lengths[0] % 2 * 1000;
    return rocfft_status_success;
}

rocfft_status rocfft_execution_info_create(rocfft_execution_info* info) {
    *info = new rocfft_execution_info_t;
    return rocfft_status_success;
}

rocfft_status rocfft_execution_info_destroy(rocfft_execution_info info) {
    delete info;
    return rocfft_status_success;
}

rocfft_status rocfft_execution_info_set_stream(rocfft_execution_info info, void* stream) {
    info->stream = stream;
    return rocfft_status_success;
}

rocfft_status rocfft_execution_info_set_work_buffer(rocfft_execution_info info, void* work,
                                                    size_t bytes) {
    if (!work || bytes == 0) return rocfft_status_invalid_work_buffer;
    info->work = work, info->work_bytes = bytes;
    return rocfft_status_success;
}

// The plain sums along the axis whose cells are `stride` apart.
static void sum_along(std::vector<Number>& cells, size_t length, size_t stride, int sign) {
    std::vector<Number> roots(length), sums(cells.size());
    for (size_t j = 0; j < length; ++j) roots[j] = std::polar(1.0, sign * 2 * M_PI * j / length);
    for (size_t at = 0; at < cells.size(); ++at) {
        const size_t k = at / stride % length, first = at - k * stride;
        for (size_t j = 0; j < length; ++j) sums[at] += cells[first + j * stride] * roots[j * k % length];
    }
    cells = sums;
}

template <class Real>
static void transform(const rocfft_plan_t& plan, Real* input, Real* out) {
    const auto [width, height, depth] = plan.lengths;
    const bool from_reals = plan.type == rocfft_transform_type_real_forward;
    const bool to_reals = plan.type == rocfft_transform_type_real_inverse;
    const size_t rows = plan.count * depth * height, half = width / 2 + 1;
    const size_t given = to_reals ? half : width, kept = from_reals ? half : width;
    const auto read = [&](size_t at) {
        return from_reals ? Number(input[at]) : Number(input[2 * at], input[2 * at + 1]);
    };
    std::vector<Number> cells(rows * width);
    for (size_t at = 0; at < cells.size(); ++at) {
        const size_t row = at / width, x = at % width, y = row % height, z = row / height % depth;
        const size_t mirror = row - z * height - y + (depth - z) % depth * height + (height - y) % height;
        cells[at] = x < given ? read(row * given + x) : conj(read(mirror * given + width - x));
        // The real library's result is wrong for any other input.
        if (to_reals && 2 * x % width == 0) assert(cells[at] == conj(read(mirror * given + x)));
    }
    std::fill_n(input, rows * given * (from_reals ? 1 : 2), NAN);
    const int sign = from_reals || plan.type == rocfft_transform_type_complex_forward ? -1 : 1;
    sum_along(cells, width, 1, sign);
    sum_along(cells, height, width, sign);
    sum_along(cells, depth, width * height, sign);
    for (size_t at = 0; at < rows * kept; ++at) {
        const Number value = cells[at / kept * width + at % kept];
        *out++ = value.real();
        if (!to_reals) *out++ = value.imag();
    }
}

rocfft_status rocfft_execute(rocfft_plan plan, void* inputs[], void* outputs[],
                             rocfft_execution_info info) {
    size_t needed;
    rocfft_plan_get_work_buffer_size(plan, &needed);
    assert(info->stream && info->work_bytes >= needed);
    if (needed) std::memset(info->work, 1, needed);
    void* out = plan->placement == rocfft_placement_inplace ? inputs[0] : outputs[0];
    assert((out == inputs[0]) == (plan->placement == rocfft_placement_inplace));
    if (plan->precision == rocfft_precision_single) {
        transform(*plan, static_cast<float*>(inputs[0]), static_cast<float*>(out));
    } else {
        transform(*plan, static_cast<double*>(inputs[0]), static_cast<double*>(out));
    }
    *info = {};
    return rocfft_status_success;
}
