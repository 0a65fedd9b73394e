// <cuda/pipeline>: a queue of stages, which producers fill by copies and consumers empty.
#ifndef ANYGPU_LIBCU_PIPELINE_H
#define ANYGPU_LIBCU_PIPELINE_H
#include <anygpu/libcu/barrier.h>

namespace gpu {
namespace async {

template <extended::thread_scope scope> struct Stage {
    BarrierWord<scope> filled, emptied;
};

// The stage that a thread is at, and whether it has been round the queue an odd number of times.
struct Cursor {
    unsigned char stage = 0;
    bool is_odd = false;

    __device__ void advance(unsigned stages) {
        if (++stage != stages) return;
        stage = 0;
        is_odd = !is_odd;
    }
};

}  // namespace async
}  // namespace gpu

namespace cuda {

enum class pipeline_role { producer, consumer };

template <thread_scope scope, unsigned char stages> struct pipeline_shared_state {
    pipeline_shared_state() = default;
    pipeline_shared_state(const pipeline_shared_state&) = delete;

    gpu::async::Stage<scope> anygpu_stages[stages];
    unsigned anygpu_members;
};

template <thread_scope scope> class pipeline {
public:
    template <unsigned char stages>
    __device__ pipeline(pipeline_shared_state<scope, stages>* state)
        : stages_(state->anygpu_stages), members_(&state->anygpu_members), count_(stages) {}
    pipeline(pipeline&&) = default;

    // A new barrier counts as having passed an odd phase, so the first round finds each stage free.
    ANYGPU_INLINE void producer_acquire() {
        stages_[head_.stage].emptied.await_parity(!head_.is_odd);
    }
    ANYGPU_INLINE void producer_commit() {
        stages_[head_.stage].filled.include_copies();
        stages_[head_.stage].filled.arrive_as(1);
        head_.advance(count_);
    }
    ANYGPU_INLINE void consumer_wait() { stages_[tail_.stage].filled.await_parity(tail_.is_odd); }
    ANYGPU_INLINE void consumer_release() {
        stages_[tail_.stage].emptied.arrive_as(1);
        tail_.advance(count_);
    }

    // Whether this thread was the last to quit.
    ANYGPU_INLINE bool quit() {
        using gpu::ordered::Change;
        return gpu::ordered::fetch<scope, Change::add_>(members_, ~0u, memory_order_acq_rel) == 1;
    }

private:
    gpu::async::Stage<scope>* stages_;
    unsigned* members_;
    unsigned char count_;
    gpu::async::Cursor head_, tail_;
};

// One thread's pipeline needs no barriers: its stages are its batches of copies.
template <> class pipeline<thread_scope_thread> {
public:
    ANYGPU_INLINE void producer_acquire() {}
    ANYGPU_INLINE void producer_commit() {
        gpu::async::commit();
        ++anygpu_pending;
    }
    ANYGPU_INLINE void consumer_wait() {
        if (anygpu_pending != 0) gpu::async::wait_for_batches(--anygpu_pending);
    }
    ANYGPU_INLINE void consumer_release() {}
    ANYGPU_INLINE bool quit() { return true; }

    unsigned char anygpu_pending = 0;
};

ANYGPU_WEAK pipeline<thread_scope_thread> make_pipeline() { return {}; }

// The first `producers` threads of the group produce, and the others consume.
template <class Group, thread_scope scope, unsigned char stages>
ANYGPU_INLINE pipeline<scope> make_pipeline(const Group& group,
                                            pipeline_shared_state<scope, stages>* state,
                                            size_t producers, size_t consumers = 0) {
    if (group.thread_rank() == 0) {
        for (auto& stage : state->anygpu_stages) {
            stage.filled.reset(producers);
            stage.emptied.reset(consumers != 0 ? consumers : group.size() - producers);
        }
        state->anygpu_members = group.size();
    }
    group.sync();
    return state;
}

// Every thread does both.
template <class Group, thread_scope scope, unsigned char stages>
ANYGPU_INLINE pipeline<scope> make_pipeline(const Group& group,
                                            pipeline_shared_state<scope, stages>* state) {
    return cuda::make_pipeline(group, state, group.size(), group.size());
}

template <class Group, thread_scope scope, unsigned char stages>
ANYGPU_INLINE pipeline<scope> make_pipeline(const Group& group,
                                            pipeline_shared_state<scope, stages>* state,
                                            pipeline_role role) {
    unsigned& producers = state->anygpu_members;
    if (group.thread_rank() == 0) producers = 0;
    group.sync();
    if (role == pipeline_role::producer) atomicAdd(&producers, 1u);
    group.sync();
    // Only the first thread uses the count, and it is the one that overwrites it.
    return cuda::make_pipeline(group, state, group.thread_rank() == 0 ? producers : 0);
}

template <unsigned char newest>
ANYGPU_INLINE void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>& queue) {
    gpu::async::wait_for_batches(newest);
    if (queue.anygpu_pending > newest) queue.anygpu_pending = newest;
}

template <thread_scope scope>
ANYGPU_INLINE void pipeline_producer_commit(pipeline<thread_scope_thread>&,
                                            barrier<scope>& meeting) {
    meeting.anygpu_word.include_copies();
}

template <class Group, class To, class From, class Size, thread_scope scope>
ANYGPU_INLINE async_contract_fulfillment memcpy_async(const Group& group, To* to, const From* from,
                                                      Size size, pipeline<scope>&) {
    return async_contract_fulfillment(gpu::async::copy(group, to, from, size));
}

template <class To, class From, class Size, thread_scope scope>
ANYGPU_INLINE async_contract_fulfillment memcpy_async(To* to, const From* from, Size size,
                                                      pipeline<scope>& queue) {
    return cuda::memcpy_async(gpu::async::Alone(), to, from, size, queue);
}

}  // namespace cuda

#endif
