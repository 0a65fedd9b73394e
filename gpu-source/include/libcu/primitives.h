// <cuda_pipeline.h> and <cuda_awbarrier_primitives.h>: asynchronous copies and barriers, as in C.
#ifndef ANYGPU_LIBCU_PRIMITIVES_H
#define ANYGPU_LIBCU_PRIMITIVES_H
#include <anygpu/libcu/barrier_word.h>

typedef uint64_t __mbarrier_t;
typedef uint64_t __mbarrier_token_t;

namespace gpu {
namespace async {

ANYGPU_INLINE auto& barrier_at(__mbarrier_t* address) {
    return *reinterpret_cast<BarrierWord<extended::thread_scope_block>*>(address);
}

}  // namespace async
}  // namespace gpu

// Copies 4, 8 or 16 bytes to shared memory, of which the last `zeros` are cleared instead.
ANYGPU_WEAK void __pipeline_memcpy_async(void* to, const void* from, size_t bytes,
                                         size_t zeros = 0) {
    switch (bytes) {
        case 4: return gpu::async::start<4>(to, from, 4 - zeros);
        case 8: return gpu::async::start<8>(to, from, 8 - zeros);
        case 16: return gpu::async::start<16>(to, from, 16 - zeros);
        default: gpu::detail::trap();
    }
}
ANYGPU_WEAK void __pipeline_commit() { gpu::async::commit(); }
ANYGPU_WEAK void __pipeline_wait_prior(size_t newest) { gpu::async::wait_for_batches(newest); }
ANYGPU_WEAK void __pipeline_arrive_on(__mbarrier_t* barrier) {
    gpu::async::barrier_at(barrier).include_copies();
}

ANYGPU_WEAK uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }
ANYGPU_WEAK void __mbarrier_init(__mbarrier_t* barrier, uint32_t expected) {
    gpu::async::barrier_at(barrier).reset(expected);
}
ANYGPU_WEAK void __mbarrier_inval([[maybe_unused]] __mbarrier_t* barrier) {
#ifdef ANYGPU_COPIES_IN_BACKGROUND
    asm volatile("mbarrier.inval.shared.b64 [%0];"
                 :
                 : "r"(gpu::async::shared_address(barrier))
                 : "memory");
#endif
}
ANYGPU_WEAK __mbarrier_token_t __mbarrier_arrive(__mbarrier_t* barrier) {
    return gpu::async::barrier_at(barrier).arrive_as(1);
}
ANYGPU_WEAK __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t* barrier) {
    return gpu::async::barrier_at(barrier).leave();
}
ANYGPU_WEAK bool __mbarrier_test_wait(__mbarrier_t* barrier, __mbarrier_token_t token) {
    return gpu::async::barrier_at(barrier).has_passed(token);
}

#endif
