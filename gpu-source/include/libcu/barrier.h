// <cuda/barrier>, with the copies that complete at one.
#ifndef ANYGPU_LIBCU_BARRIER_H
#define ANYGPU_LIBCU_BARRIER_H
#include <anygpu/libcu/barrier_word.h>
#include <anygpu/libcu/scopes.h>

namespace gpu {
namespace async {

// It takes no room if there is nothing to call.
template <class Completion> struct CompletionHolder {
    Completion completion;
};
template <> struct CompletionHolder<NoCompletion> {
    __device__ CompletionHolder(NoCompletion) {}
    CompletionHolder() = default;
};

}  // namespace async
}  // namespace gpu

namespace cuda {

using gpu::async::aligned_size_t;

enum class async_contract_fulfillment { none, async };

template <thread_scope scope, class Completion = gpu::async::NoCompletion>
class barrier : gpu::async::CompletionHolder<Completion> {
public:
    using arrival_token = uint64_t;

    barrier() = default;
    barrier(const barrier&) = delete;
    __device__ barrier(ptrdiff_t expected, Completion completion = Completion())
        : gpu::async::CompletionHolder<Completion>{completion} {
        anygpu_word.reset(expected);
    }
    __device__ friend void init(barrier* self, ptrdiff_t expected,
                                Completion completion = Completion()) {
        if constexpr (!std::is_empty_v<Completion>) {
            gpu::detail::copy_bytes(&self->completion, &completion, sizeof(Completion));
        }
        self->anygpu_word.reset(expected);
    }

    static constexpr ptrdiff_t max() noexcept { return (1 << 20) - 1; }

    ANYGPU_INLINE arrival_token arrive(ptrdiff_t count = 1) {
        return anygpu_word.arrive_as(count, own_completion());
    }
    ANYGPU_INLINE void arrive_and_drop() { anygpu_word.leave(own_completion()); }
    ANYGPU_INLINE void wait(arrival_token token) const { anygpu_word.await(token); }
    ANYGPU_INLINE void wait_parity(bool is_odd) const { anygpu_word.await_parity(is_odd); }
    ANYGPU_INLINE void arrive_and_wait() { wait(arrive()); }

    gpu::async::BarrierWord<scope, Completion> anygpu_word;

private:
    __device__ decltype(auto) own_completion() const {
        if constexpr (std::is_same_v<Completion, gpu::async::NoCompletion>) {
            return Completion();
        } else {
            return (this->completion);
        }
    }
};

namespace std {
template <class Completion = gpu::async::NoCompletion>
using barrier = cuda::barrier<thread_scope_system, Completion>;
}

template <class Group, class To, class From, class Size, thread_scope scope, class Completion>
ANYGPU_INLINE async_contract_fulfillment memcpy_async(const Group& group, To* to, const From* from,
                                                      Size size,
                                                      barrier<scope, Completion>& meeting) {
    if (!gpu::async::copy(group, to, from, size)) return async_contract_fulfillment::none;
    meeting.anygpu_word.include_copies();
    return async_contract_fulfillment::async;
}

template <class To, class From, class Size, thread_scope scope, class Completion>
ANYGPU_INLINE async_contract_fulfillment memcpy_async(To* to, const From* from, Size size,
                                                      barrier<scope, Completion>& meeting) {
    return cuda::memcpy_async(gpu::async::Alone(), to, from, size, meeting);
}

}  // namespace cuda

#endif
