// <cooperative_groups/memcpy_async.h>: copies that a group starts together, and later waits for.
#ifndef ANYGPU_GROUPS_MEMCPY_ASYNC_H
#define ANYGPU_GROUPS_MEMCPY_ASYNC_H
#include <anygpu/libcu/async_copy.h>
#include <cooperative_groups.h>

namespace cuda {
using gpu::async::aligned_size_t;
}

namespace cooperative_groups {

// Each call is one batch.
template <class Group, class T, class Size>
ANYGPU_INLINE void memcpy_async(const Group& group, T* to, const T* from, const Size& bytes) {
    gpu::async::copy(group, to, from, bytes);
    gpu::async::commit();
}

// Copies as many items as both sides have.
template <class Group, class T, class ToCount, class FromCount>
ANYGPU_INLINE auto memcpy_async(const Group& group, T* to, const ToCount& room, const T* from,
                                const FromCount& count) {
    const size_t items = size_t(room) < size_t(count) ? size_t(room) : size_t(count);
    cooperative_groups::memcpy_async(group, to, from, items * sizeof(T));
    return items;
}

// Waits for all batches but the `newest`.
template <unsigned newest, class Group> ANYGPU_INLINE void wait_prior(const Group& group) {
    gpu::async::wait_for_batches(newest);
    group.sync();
}
template <class Group> ANYGPU_INLINE auto wait(const Group& group) -> decltype(group.sync()) {
    cooperative_groups::wait_prior<0>(group);
}

}  // namespace cooperative_groups

#endif
