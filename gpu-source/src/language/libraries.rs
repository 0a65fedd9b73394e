//! The headers of the libraries that kernels call. Ours include each other by the names that start
//! with `anygpu/`, so that they stay whole when a user brings a vendor's header of the other name.

use super::Header;

pub(super) const OWN: &[Header] = headers! {
    "cuda/atomics.h": "anygpu/detail/atomics.h"
        for "atomicAdd( atomicSub( atomicMin( atomicMax( atomicExch( safeAtomic unsafeAtomic",

    "cuda/cooperative_groups.h": "cooperative_groups.h cooperative_groups/reduce.h \
        cooperative_groups/scan.h hip/hip_cooperative_groups.h",
    "groups/collectives.h": "anygpu/groups/collectives.h",
    "groups/memcpy_async.h": "cooperative_groups/memcpy_async.h",
    "groups/wide_tiles.h": "anygpu/groups/wide_tiles.h",

    "std/algorithm.h": "anygpu/std/algorithm.h",
    "std/array.h": "anygpu/std/array.h",
    "std/atomic.h": "anygpu/std/atomic.h",
    "std/bit.h": "anygpu/std/bit.h",
    "std/functional.h": "anygpu/std/functional.h",
    "std/limits.h": "anygpu/std/limits.h",
    "std/span.h": "anygpu/std/span.h",
    "std/tuple.h": "anygpu/std/tuple.h",
    "std/type_traits.h": "anygpu/std/type_traits.h",
    "std/utility.h": "anygpu/std/utility.h",

    "libcu/async_copy.h": "anygpu/libcu/async_copy.h",
    "libcu/atomic.h": "cuda/atomic cuda/latch cuda/semaphore cuda/std/atomic",
    "libcu/barrier.h": "anygpu/libcu/barrier.h cuda/barrier cuda/std/barrier",
    "libcu/barrier_word.h": "anygpu/libcu/barrier_word.h",
    "libcu/memory_model.h": "anygpu/libcu/memory_model.h",
    "libcu/pipeline.h": "cuda/pipeline",
    "libcu/primitives.h": "cuda_awbarrier_primitives.h cuda_pipeline.h cuda_pipeline_primitives.h",
    "libcu/scopes.h": "anygpu/libcu/scopes.h",
    "libcu/standard.h": "anygpu/libcu/standard.h cuda/cmath cuda/functional cuda/std/algorithm \
        cuda/std/array cuda/std/bit cuda/std/cassert cuda/std/cfloat cuda/std/climits \
        cuda/std/cmath cuda/std/cstddef cuda/std/cstdint cuda/std/cstdlib cuda/std/functional \
        cuda/std/iterator cuda/std/limits cuda/std/numeric cuda/std/span cuda/std/tuple \
        cuda/std/type_traits cuda/std/utility",
    "libcu/thrust.h": "thrust/extrema.h thrust/functional.h thrust/pair.h thrust/swap.h \
        thrust/tuple.h",

    "cub/all.h": "anygpu/cub/all.h cub/cub.cuh",
    "cub/block_scan.h": "anygpu/cub/block_scan.h cub/block/block_scan.cuh",
    "cub/exchange.h": "anygpu/cub/exchange.h cub/block/block_exchange.cuh \
        cub/warp/warp_exchange.cuh",
    "cub/hip.h": "hipcub/hipcub.hpp hipcub/block/block_load.hpp hipcub/block/block_radix_sort.hpp \
        hipcub/block/block_reduce.hpp hipcub/block/block_scan.hpp hipcub/block/block_store.hpp \
        hipcub/util_type.hpp hipcub/warp/warp_reduce.hpp hipcub/warp/warp_scan.hpp",
    "cub/histogram.h": "anygpu/cub/histogram.h cub/block/block_histogram.cuh",
    "cub/load_store.h": "anygpu/cub/load_store.h cub/block/block_load.cuh \
        cub/block/block_store.cuh cub/warp/warp_load.cuh cub/warp/warp_store.cuh",
    "cub/merge_sort.h": "anygpu/cub/merge_sort.h cub/block/block_merge_sort.cuh \
        cub/warp/warp_merge_sort.cuh",
    "cub/neighbours.h": "anygpu/cub/neighbours.h cub/block/block_adjacent_difference.cuh \
        cub/block/block_discontinuity.cuh cub/block/block_shuffle.cuh",
    "cub/radix_sort.h": "anygpu/cub/radix_sort.h cub/block/block_radix_sort.cuh",
    "cub/raking.h": "anygpu/cub/raking.h",
    "cub/reduce.h": "anygpu/cub/reduce.h cub/block/block_reduce.cuh cub/warp/warp_reduce.cuh",
    "cub/teams.h": "anygpu/cub/teams.h cub/util_ptx.cuh",
    "cub/utilities.h": "anygpu/cub/utilities.h",
    "cub/warp_scan.h": "anygpu/cub/warp_scan.h cub/warp/warp_scan.cuh",
    "cub/small.h": "cub/config.cuh cub/iterator/cache_modified_input_iterator.cuh \
        cub/iterator/constant_input_iterator.cuh cub/iterator/counting_input_iterator.cuh \
        cub/iterator/transform_input_iterator.cuh cub/thread/thread_load.cuh \
        cub/thread/thread_operators.cuh cub/thread/thread_reduce.cuh cub/thread/thread_search.cuh \
        cub/thread/thread_store.cuh cub/util_macro.cuh cub/util_math.cuh cub/util_type.cuh \
        cub/version.cuh",

    "curand/distributions.h": "curand_kernel.h",
    "curand/generators.h": "anygpu/curand/generators.h",
    "curand/hip.h": "hiprand/hiprand_kernel.h hiprand_kernel.h",
    "curand/philox.h": "anygpu/curand/philox.h",
    "curand/poisson.h": "anygpu/curand/poisson.h",
    "curand/sobol.h": "anygpu/curand/sobol.h",
    "curand/xorwow_jumps.h": "anygpu/curand/xorwow_jumps.h",

    "mma/fragments.h": "anygpu/mma/fragments.h",
    "mma/portable.h": "anygpu/mma/portable.h",
    "mma/rocwmma.h": "rocwmma/rocwmma.hpp",
    "mma/tensor_cores.h": "anygpu/mma/tensor_cores.h",
    "mma/wmma.h": "mma.h",
};

pub(super) const STANDARD: &[Header] = headers! {
    "std/algorithm.h": "algorithm numeric",
    "std/array.h": "array iterator",
    "std/atomic.h": "atomic",
    "std/bit.h": "bit",
    "std/functional.h": "functional",
    "std/initializer_list.h": "initializer_list",
    "std/numeric_limits.h": "limits",
    "std/span.h": "span",
    "std/tuple.h": "tuple",
    "std/type_traits.h": "type_traits",
    "std/utility.h": "utility",
};

/// The headers that are ours wherever else a compiler could find one, as they always have been.
const FIRST_HEADERS: &str = "anygpu/grid.h anygpu_narrow_float.h assert.h builtin_types.h cassert \
    cfloat climits cmath cooperative_groups.h cooperative_groups/reduce.h cooperative_groups/scan.h \
    cstddef cstdint cstdio cstdlib cstring ctime cuda.h cuda_bf16.h cuda_fp16.h cuda_runtime.h \
    cuda_runtime_api.h device_atomic_functions.h device_functions.h device_launch_parameters.h \
    driver_types.h float.h hip/hip_cooperative_groups.h hip/hip_fp16.h hip/hip_runtime.h \
    hip/hip_runtime_api.h inttypes.h limits limits.h math.h math_constants.h math_functions.h \
    stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h type_traits utility \
    vector_functions.h vector_types.h";

/// Whether a file of this name, in any folder that the user gives a compiler, replaces our header.
/// A source that could reach a vendor's library before we supplied a part of it must still do so.
pub fn gives_way(name: &str) -> bool {
    !name.starts_with("anygpu") && !FIRST_HEADERS.split(' ').any(|first| first == name)
}
