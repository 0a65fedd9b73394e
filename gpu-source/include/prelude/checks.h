// Checks inside kernels. The first thread to fail one writes a report to pinned host memory, which
// outlives the fault, and then faults the launch.

namespace gpu {
namespace detail {

// Its Rust twin is `Report`.
struct Report {
    enum Kind : unsigned { nothing, failed_assert, failed_bounds };
    enum : size_t { text_bytes = 256 };

    unsigned kind;  // Written last.
    unsigned line;
    unsigned block[3];
    unsigned thread[3];
    long long index;
    unsigned long long length;
    unsigned long long address;
    char file[text_bytes];
    char condition[text_bytes];
};

}  // namespace detail
}  // namespace gpu

extern "C" {
// Set by the host when it loads the module.
__device__ gpu::detail::Report* anygpu_report = nullptr;
// A `ReportState`. It is in device memory, as not every bus carries atomics to the host's.
__device__ unsigned anygpu_report_state = 0;
}

namespace gpu {
namespace detail {

enum ReportState : unsigned { unclaimed, claimed, written };

// Copies as much of `text` as fits: its end if `keep_end`, else its start.
__device__ inline void copy_text(char* to, const char* text, bool keep_end) {
    size_t length = 0;
    while (text[length]) ++length;
    size_t kept = length < Report::text_bytes ? length : size_t(Report::text_bytes) - 1;
    if (keep_end) text += length - kept;
    for (size_t at = 0; at < kept; ++at) to[at] = text[at];
    to[kept] = 0;
}

// Reports a failed assert, or with no `condition` an index out of bounds, and faults the launch.
#if defined(ANYGPU_HOST) && !ANYGPU_INSTRUMENTED
// The CPU inlines all else into a kernel, and a copy of this at each check would slow its compiler.
__attribute__((noinline, cold, noreturn))
#endif
__device__ __noinline__ inline void fail(const char* file, unsigned line, const char* condition,
                                         long long index, size_t length,
                                         const volatile void* start) {
    Report* report = anygpu_report;
    if (atomicCAS(&anygpu_report_state, unsigned(unclaimed), unsigned(claimed)) == unclaimed) {
        if (report) {
            report->line = line;
            report->block[0] = blockIdx.x;
            report->block[1] = blockIdx.y;
            report->block[2] = blockIdx.z;
            report->thread[0] = threadIdx.x;
            report->thread[1] = threadIdx.y;
            report->thread[2] = threadIdx.z;
#ifdef ANYGPU_HOST
            // The CPU may run several blocks as one.
            report->block[0] += threadIdx.x / blockDim.x;
            report->thread[0] %= blockDim.x;
#endif
            report->index = index;
            report->length = length;
            report->address = reinterpret_cast<unsigned long long>(start);
            copy_text(report->file, file, true);
            copy_text(report->condition, condition ? condition : "", false);
            __threadfence_system();
            report->kind = condition ? Report::failed_assert : Report::failed_bounds;
            __threadfence_system();
        }
        atomicExch(&anygpu_report_state, unsigned(written));
    }
    // A trap ends every thread, the writer too, so the others wait for it. The writer's own warp gets
    // here only after it. The bound keeps a writer that never runs from hanging the device.
    constexpr unsigned patience = 1u << 22;
    const volatile unsigned* state = &anygpu_report_state;
    for (unsigned look = 0; look < patience && *state != written; ++look) {
    }
    trap();
    __builtin_unreachable();
}

}  // namespace detail
}  // namespace gpu

#define ANYGPU_CHECK_THAT(text, ...) \
    ((__VA_ARGS__) ? (void)0 : ::gpu::detail::fail(__FILE__, __LINE__, text, 0, 0, nullptr))

// Faults the launch unless the condition holds, whatever `NDEBUG` says.
#define GPU_ASSERT(...) ANYGPU_CHECK_THAT(#__VA_ARGS__, __VA_ARGS__)

// `assert` looks at `NDEBUG` where it is used, since the user may define that after this point.
// Pasting gives the first name below while it is undefined, and one of the others once it is defined.
#define ANYGPU_ASSERT_NDEBUG ANYGPU_CHECK_THAT
#define ANYGPU_ASSERT_(...) ((void)0)
#define ANYGPU_ASSERT_0(...) ((void)0)
#define ANYGPU_ASSERT_1(...) ((void)0)
#define ANYGPU_ASSERT_true(...) ((void)0)
#define ANYGPU_ASSERT_PASTE(value) ANYGPU_ASSERT_##value
#define ANYGPU_ASSERT_FOR(value) ANYGPU_ASSERT_PASTE(value)
#undef assert
#define assert(...) ANYGPU_ASSERT_FOR(NDEBUG)(#__VA_ARGS__, __VA_ARGS__)
