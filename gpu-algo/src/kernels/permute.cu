// Gathers or scatters items, a thread for each word, and refuses an index that is out of range.
#include "settings.h"
#include "words.h"

namespace algo {

// An `Item` is one of the `words` that make up an item of the caller's.
// `count` is the number of indices, and each must be below `limit`. With `faults`, one that is not
// faults the launch as an index of a `gpu::Span` would.
__global__ void permute(void* output, const void* input, const Index* indices, size_t count,
                        size_t limit, bool faults, void* culprit) {
    Item* const to = static_cast<Item*>(output);
    const Item* const from = static_cast<const Item*>(input);
    for (size_t at = gpu::index(); at < count * words; at += gpu::stride()) {
        const size_t index = indices[at / words];
        const size_t indexed = index * words + at % words;
        if (index >= limit) {
            const void* const array = is_gather ? input : output;
            if (faults) gpu::detail::fail(__FILE__, __LINE__, nullptr, index, limit, array);
            refuse(static_cast<uint64_t*>(culprit), at / words);
        } else if (is_gather) {
            to[at] = from[indexed];
        } else {
#ifdef ANYGPU_HOST
            // An index may repeat, and on the CPU plain stores that race are undefined.
            Item word = from[at];
            __atomic_store(to + indexed, &word, __ATOMIC_RELAXED);
#else
            to[indexed] = from[at];
#endif
        }
    }
}

}  // namespace algo
