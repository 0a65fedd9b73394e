// <cuda/atomic>, and the semaphores and latches that are built on it.
#ifndef ANYGPU_LIBCU_ATOMIC_H
#define ANYGPU_LIBCU_ATOMIC_H
#include <anygpu/libcu/scopes.h>
#include <anygpu/std/atomic.h>

namespace cuda {

using std::atomic, std::atomic_ref, std::atomic_thread_fence;

template <thread_scope scope, ptrdiff_t most = INT_MAX> class counting_semaphore {
public:
    constexpr counting_semaphore(ptrdiff_t count = 0) : count_(int(count)) {}

    static constexpr ptrdiff_t max() noexcept { return most; }
    __device__ void release(ptrdiff_t count = 1) { count_.fetch_add(count, memory_order_release); }
    __device__ bool try_acquire() {
        int count = count_.load(memory_order_relaxed);
        while (count > 0) {
            if (count_.compare_exchange_weak(count, count - 1, memory_order_acquire)) return true;
        }
        return false;
    }
    __device__ void acquire() {
        while (!try_acquire()) {}
    }

private:
    atomic<int, scope> count_;
};
template <thread_scope scope> using binary_semaphore = counting_semaphore<scope, 1>;

template <thread_scope scope> class latch {
public:
    constexpr explicit latch(ptrdiff_t count) : count_(count) {}

    __device__ void count_down(ptrdiff_t count = 1) {
        count_.fetch_sub(count, memory_order_release);
    }
    __device__ bool try_wait() const { return count_.load(memory_order_acquire) == 0; }
    __device__ void wait() const {
        while (!try_wait()) {}
    }
    __device__ void arrive_and_wait(ptrdiff_t count = 1) {
        count_down(count);
        wait();
    }

private:
    atomic<ptrdiff_t, scope> count_;
};

}  // namespace cuda

#endif
