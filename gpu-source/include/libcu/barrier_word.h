// A barrier in eight bytes, at which arriving and waiting are separate steps. It is NVIDIA's
// `mbarrier` where there is one: for a block, in shared memory, from `sm_80` on.
//
// Elsewhere the word holds the phase in its top bit, the arrivals that each phase expects in the
// next 31, and those that are still missing in the low 32.
#ifndef ANYGPU_LIBCU_BARRIER_WORD_H
#define ANYGPU_LIBCU_BARRIER_WORD_H
#include <anygpu/libcu/async_copy.h>
#include <anygpu/libcu/memory_model.h>

namespace gpu {
namespace async {

struct NoCompletion {
    __device__ void operator()() const {}
};

template <extended::thread_scope scope, class Completion = NoCompletion> class BarrierWord {
    using Word = unsigned long long;
    static constexpr Word phase_bit = Word(1) << 63, one_expected = Word(1) << 32;

public:
    BarrierWord() = default;

    ANYGPU_INLINE void reset(unsigned expected) {
#ifdef ANYGPU_COPIES_IN_BACKGROUND
        if (is_in_hardware()) {
            asm volatile("mbarrier.init.shared.b64 [%0], %1;"
                         : : "r"(shared_address(this)), "r"(expected) : "memory");
            return;
        }
#endif
        word_ = expected * one_expected + expected;
    }

    // Returns a token for the current phase. The last thread to arrive calls `complete`.
    ANYGPU_INLINE Word arrive_as(unsigned count, const Completion& complete = {}) {
#ifdef ANYGPU_COPIES_IN_BACKGROUND
        if (is_in_hardware()) {
            Word token;
            if (count > 1) {
                asm volatile("mbarrier.arrive.noComplete.shared.b64 %0, [%1], %2;"
                             : "=l"(token) : "r"(shared_address(this)), "r"(count - 1) : "memory");
            }
            asm volatile("mbarrier.arrive.shared.b64 %0, [%1];"
                         : "=l"(token) : "r"(shared_address(this)) : "memory");
            return token;
        }
#endif
        const Word old = add(-Word(count), standard::memory_order_acq_rel);
        if (unsigned(old) == count) {
            const_cast<Completion&>(complete)();
            add(phase_bit + (old & ~phase_bit) / one_expected, standard::memory_order_release);
        }
        return old & phase_bit;
    }

    // Arrives, and takes no part in later phases.
    ANYGPU_INLINE Word leave(const Completion& complete = {}) {
#ifdef ANYGPU_COPIES_IN_BACKGROUND
        if (is_in_hardware()) {
            Word token;
            asm volatile("mbarrier.arrive_drop.shared.b64 %0, [%1];"
                         : "=l"(token) : "r"(shared_address(this)) : "memory");
            return token;
        }
#endif
        add(-one_expected, standard::memory_order_relaxed);
        return arrive_as(1, complete);
    }

    // Keeps the current phase open until the copies that this thread has started are complete.
    ANYGPU_INLINE void include_copies() {
#ifdef ANYGPU_COPIES_IN_BACKGROUND
        if (is_in_hardware()) {
            asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];"
                         : : "r"(shared_address(this)) : "memory");
            return;
        }
#endif
        wait_for_all();
    }

// From `sm_90` on a thread can sleep in the test.
#if __CUDA_ARCH__ >= 900
#define ANYGPU_TEST_PHASE "{ .reg .pred over; mbarrier.try_wait"
#else
#define ANYGPU_TEST_PHASE "{ .reg .pred over; mbarrier.test_wait"
#endif
#define ANYGPU_PHASE_OPERANDS ".shared.b64 over, [%1], %2; selp.b32 %0, 1, 0, over; }"

    ANYGPU_INLINE bool has_passed(Word token) const {
#ifdef ANYGPU_COPIES_IN_BACKGROUND
        if (is_in_hardware()) {
            unsigned is_over;
            asm volatile(ANYGPU_TEST_PHASE ANYGPU_PHASE_OPERANDS
                         : "=r"(is_over) : "r"(shared_address(this)), "l"(token) : "memory");
            return is_over;
        }
#endif
        return (ordered::load<scope>(&word_, standard::memory_order_acquire) & phase_bit) != token;
    }

    // The first phase is even.
    ANYGPU_INLINE bool has_passed_parity(bool is_odd) const {
#ifdef ANYGPU_COPIES_IN_BACKGROUND
        if (is_in_hardware()) {
            unsigned is_over;
            asm volatile(ANYGPU_TEST_PHASE ".parity" ANYGPU_PHASE_OPERANDS
                         : "=r"(is_over)
                         : "r"(shared_address(this)), "r"(unsigned(is_odd))
                         : "memory");
            return is_over;
        }
#endif
        return has_passed(is_odd ? phase_bit : 0);
    }

#undef ANYGPU_TEST_PHASE
#undef ANYGPU_PHASE_OPERANDS

    ANYGPU_INLINE void await(Word token) const {
        while (!has_passed(token)) rest();
    }
    ANYGPU_INLINE void await_parity(bool is_odd) const {
        while (!has_passed_parity(is_odd)) rest();
    }

private:
#ifdef ANYGPU_COPIES_IN_BACKGROUND
    ANYGPU_INLINE bool is_in_hardware() const {
        return scope == extended::thread_scope_block &&
               standard::is_same_v<Completion, NoCompletion> && __isShared(this);
    }
#endif

    // On the CPU, nothing can change until the block's other threads have run.
    static ANYGPU_INLINE void rest() {
#ifdef ANYGPU_HOST
        if (!anygpu_host::in_lockstep) anygpu_host::pause();
#elif defined(ANYGPU_HIP)
        __builtin_amdgcn_s_sleep(1);
#endif
    }

    ANYGPU_INLINE Word add(Word step, standard::memory_order order) {
        return ordered::fetch<scope, ordered::Change::add_>(&word_, step, order);
    }

    Word word_;
};

}  // namespace async
}  // namespace gpu

#endif
