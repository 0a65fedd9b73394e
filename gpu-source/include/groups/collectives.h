// What the threads of a group compute together, as a part of cooperative_groups.h.

namespace cooperative_groups {

#define ANYGPU_OPERATOR(name, result)                                                   \
    template <class T>                                                                  \
    struct name {                                                                       \
        __device__ T operator()(const T& left, const T& right) const { return result; } \
    };
ANYGPU_OPERATOR(plus, left + right)
ANYGPU_OPERATOR(less, right < left ? right : left)
ANYGPU_OPERATOR(greater, left < right ? right : left)
ANYGPU_OPERATOR(bit_and, left & right)
ANYGPU_OPERATOR(bit_or, left | right)
ANYGPU_OPERATOR(bit_xor, left ^ right)
#undef ANYGPU_OPERATOR

// The values up to and including this thread's, combined.
template <class Group, class T, class Operator = plus<T>>
__device__ T inclusive_scan(const Group& group, T value, Operator combine = {}) {
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        T before = group.shfl_up(value, distance);
        if (group.thread_rank() >= distance) value = combine(before, value);
    }
    return value;
}

// The values before this thread's, combined.
template <class Group, class T, class Operator = plus<T>>
__device__ T exclusive_scan(const Group& group, T value, Operator combine = {}) {
    T before = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() == 0 ? T{} : before;
}

// The values of a whole group, combined; every thread gets the result.
#ifdef ANYGPU_HOST
// The lanes are counted first, as a block's last tile may be short.
template <class Group, class T, class Operator>
T reduce(const Group& group, T value, Operator combine) {
    const unsigned last = __popcll(group.ballot(true)) - 1;
    return group.shfl(inclusive_scan(group, value, combine), last);
}
#else
template <class T, class Operator>
__device__ T reduce(const coalesced_group& group, T value, Operator combine) {
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <unsigned threads, class Parent, class T, class Operator>
__device__ T reduce(const thread_block_tile<threads, Parent, false>& tile, T value,
                    Operator combine) {
    for (unsigned distance = threads / 2; distance > 0; distance /= 2) {
        value = combine(value, tile.shfl_xor(value, distance));
    }
    return value;
}
#endif

#if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 800
#define ANYGPU_IN_HARDWARE(T, Operator, name)                                                     \
    template <unsigned threads, class Parent>                                                     \
    __device__ T reduce(const thread_block_tile<threads, Parent, false>&, T value, Operator<T>) { \
        return __reduce_##name##_sync(unsigned(anygpu_tile_lanes(threads)), value);               \
    }
ANYGPU_IN_HARDWARE(int, plus, add) ANYGPU_IN_HARDWARE(unsigned, plus, add)
ANYGPU_IN_HARDWARE(int, less, min) ANYGPU_IN_HARDWARE(unsigned, less, min)
ANYGPU_IN_HARDWARE(int, greater, max) ANYGPU_IN_HARDWARE(unsigned, greater, max)
#undef ANYGPU_IN_HARDWARE
#endif

template <class Group, class Call, class... Arguments>
__device__ void invoke_one(const Group& group, Call&& call, Arguments&&... arguments) {
    if (group.thread_rank() == 0) call(static_cast<Arguments&&>(arguments)...);
}

template <class Group, class Call, class... Arguments>
__device__ auto invoke_one_broadcast(const Group& group, Call&& call, Arguments&&... arguments) {
    decltype(call(static_cast<Arguments&&>(arguments)...)) result{};
    if (group.thread_rank() == 0) result = call(static_cast<Arguments&&>(arguments)...);
    return group.shfl(result, 0);
}

// Combines `value` into a `cuda::atomic` or an `atomic_ref`, and returns what was there. An empty
// order is the relaxed one.
#define ANYGPU_UPDATE_BY(Operator, name)                              \
    template <class Atomic, class T>                                  \
    __device__ T anygpu_update(Atomic& total, T value, Operator<T>) { \
        return total.fetch_##name(value, {});                         \
    }
ANYGPU_UPDATE_BY(plus, add) ANYGPU_UPDATE_BY(less, min) ANYGPU_UPDATE_BY(greater, max)
ANYGPU_UPDATE_BY(bit_and, and) ANYGPU_UPDATE_BY(bit_or, or) ANYGPU_UPDATE_BY(bit_xor, xor)
#undef ANYGPU_UPDATE_BY
template <class Atomic, class T, class Operator>
__device__ T anygpu_update(Atomic& total, T value, Operator combine) {
    T old = total.load({});
    while (!total.compare_exchange_weak(old, combine(old, value), {})) {}
    return old;
}

template <class Group, class Atomic, class T, class Operator>
__device__ void reduce_update_async(const Group& group, Atomic&& total, T value, Operator combine) {
    const T own = reduce(group, value, combine);
    if (group.thread_rank() == 0) anygpu_update(total, own, combine);
}

template <class Group, class T, class Operator>
__device__ void reduce_store_async(const Group& group, T* target, gpu::detail::Same<T> value,
                                   Operator combine) {
    const T own = reduce(group, value, combine);
    if (group.thread_rank() == 0) *target = own;
}
template <class Group, class Atomic, class T, class Operator>
__device__ auto reduce_store_async(const Group& group, Atomic&& target, T value, Operator combine)
    -> decltype(target.store(value)) {
    const T own = reduce(group, value, combine);
    if (group.thread_rank() == 0) target.store(own, {});
}

// Scans that start from an atomic's value, and add the group's total to it.
template <class Group, class Atomic, class T, class Operator>
__device__ T anygpu_claim(const Group& group, Atomic& total, T inclusive, Operator combine) {
    const unsigned last = group.size() - 1;
    return group.shfl(
        group.thread_rank() == last ? anygpu_update(total, inclusive, combine) : inclusive, last);
}
template <class Group, class Atomic, class T, class Operator = plus<T>>
__device__ T inclusive_scan_update(const Group& group, Atomic&& total, T value,
                                   Operator combine = {}) {
    const T inclusive = inclusive_scan(group, value, combine);
    return combine(anygpu_claim(group, total, inclusive, combine), inclusive);
}
template <class Group, class Atomic, class T, class Operator = plus<T>>
__device__ T exclusive_scan_update(const Group& group, Atomic&& total, T value,
                                   Operator combine = {}) {
    const T before = exclusive_scan(group, value, combine);
    const bool is_first = group.thread_rank() == 0;
    const T old = anygpu_claim(group, total, is_first ? value : T(combine(before, value)), combine);
    return is_first ? old : T(combine(old, before));
}

}  // namespace cooperative_groups
