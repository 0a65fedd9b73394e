// cuda::std, and the same from std, against what the standard says.
// check: skip mod.rs compiles it, for fewer targets
#include <cuda/atomic>
#include <cuda/functional>
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/cmath>
#include <cuda/std/cstdint>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#ifdef NVIDIAS
#include <cuda/std/__algorithm_>
#else
#include <cuda/std/algorithm>
#endif

#include "check.h"

namespace lib = cuda::std;

struct Base {};
struct Derived : Base {};
enum class Small : short {};

static_assert(lib::is_same_v<lib::common_type_t<char, const float&, long>, float>);
static_assert(lib::is_same_v<lib::underlying_type_t<Small>, short>);
static_assert(lib::is_same_v<lib::make_unsigned_t<const int>, const unsigned>);
static_assert(lib::is_same_v<lib::invoke_result_t<lib::plus<>, int, double>, double>);
static_assert(lib::is_base_of_v<Base, Derived> && !lib::is_convertible_v<Base*, Derived*>);
static_assert(lib::is_rvalue_reference_v<int&&> && !lib::is_lvalue_reference_v<void>);
static_assert(lib::is_function_v<int(int)> && !lib::is_function_v<int (*)(int)>);
static_assert(lib::conjunction_v<lib::is_empty<Base>, lib::negation<lib::is_scalar<Base>>>);
static_assert(lib::is_same_v<lib::make_index_sequence<5>, lib::index_sequence<0, 1, 2, 3, 4>>);
static_assert(lib::is_same_v<lib::tuple_element_t<1, lib::tuple<int, char&>>, char&>);
static_assert(lib::tuple_size<lib::array<int, 3>>::value == 3 && sizeof(lib::array<short, 3>) == 6);
static_assert(lib::bit_ceil(33u) == 64 && lib::countr_zero(0u) == 32 &&
              lib::popcount(255ull << 40) == 8);

using Single = lib::numeric_limits<float>;
using Double = lib::numeric_limits<const double>;
static_assert(Single::max() == 0x1.fffffep127f && Single::min() == 0x1p-126f);
static_assert(Single::epsilon() == 0x1p-23f && Double::denorm_min() == 0x1p-1074);
static_assert(Single::min_exponent == -125 && Single::max_exponent10 == 38 &&
              Single::max_digits10 == 9);
static_assert(Double::min_exponent10 == -307 && Double::digits10 == 15 &&
              Double::lowest() < -1e308);
static_assert(lib::numeric_limits<lib::int64_t>::digits10 == 18 &&
              lib::numeric_limits<short>::min() == -32768);

// The run-time compilers get the same under `std`. The CPU's is the system's own, and slow to
// compile.
#if !defined(ANYGPU_HOST) && !defined(NVIDIAS)
#include <algorithm>
#include <array>
#include <limits>
#include <tuple>
static_assert(std::max({1, 3, 2}) == 3 && std::get<1>(std::array<int, 2>{4, 5}) == 5);
static_assert(std::make_tuple(1, 2.5) < std::make_tuple(1, 3) &&
              std::numeric_limits<float>::digits == 24);
#endif

__global__ void containers(TEST) {
    const int own = sample(RANK);
    lib::array<int, 3> three = {own, 2, 3};
    auto [first, second, third] = three;
    CHECK(first == own && second == 2 && third == 3 && three.back() == 3 && three.at(0) == own);
    lib::array<int, 3> other = three;
    other[2] += 1;
    CHECK(three < other && three != other && lib::size(three) == 3);
    lib::span<const int> tail = lib::span<int>(other).subspan(1);
    CHECK(tail.size() == 2 && tail.back() == 4 && *lib::begin(tail) == 2);

    lib::pair<int, float> both = lib::make_pair(own, 1);
    const auto mixed = lib::make_tuple(own, 2.5, both);
    const auto& [whole, real, inner] = mixed;
    CHECK(whole == own && real == 2.5 && inner == both && lib::get<1>(inner) == 1);
    int left = 0, right = 0;
    lib::tie(left, lib::ignore, right) = lib::make_tuple(own, 5, 6);
    CHECK(left == own && right == 6);
    lib::tie(left, right) = lib::tie(second, third);
    lib::swap(left, right);
    CHECK(left == 3 && right == 2 && lib::exchange(left, 9) == 3 && left == 9);
    CHECK(lib::tie(own, left) > lib::tie(own, right));
    CHECK(lib::apply(lib::minus<>(), lib::make_tuple(own, 1)) == own - 1);

    CHECK(lib::min(own, 0) + lib::max(own, 0) == own && lib::clamp(own, -5, 5) * own >= 0);
    CHECK(lib::clamp(3, 5, -5, lib::greater<>()) == 3);
    CHECK(lib::fill_n(&left, -1, 0) == &left);
#ifndef NVIDIAS  // Theirs does not treat a negative count as none, which the standard asks.
    CHECK(lib::copy_n(&left, -1, &left) == &left);
#endif
    CHECK(cuda::maximum<>()(own, 2000) == 2000 && lib::max({own, 1001, -7}) == 1001);
    CHECK(lib::min(own, 2000, lib::greater<>()) == 2000);
    const int sorted[] = {-500, 0, 0, 500};
    CHECK(lib::lower_bound(sorted, sorted + 4, own) - sorted ==
          (own > -500) + 2 * (own > 0) + (own > 500));
    CHECK(lib::upper_bound(sorted, sorted + 4, 0) - sorted == 3);
    CHECK(sizeof(lib::sqrt(4.0f)) == 4 && lib::abs(-2.5 * own) == 2.5 * lib::abs(own));
}

__global__ void bit_counts(TEST) {
    const uint64_t wide = noise(RANK) >> RANK % 64 << RANK / 2;
    int ones = 0, lowest = 64, width = 0;
    for (int bit = 63; bit >= 0; --bit) {
        if (!(wide >> bit & 1)) continue;
        ones += 1;
        lowest = bit;
        if (width == 0) width = bit + 1;
    }
    CHECK(lib::popcount(wide) == ones && lib::countr_zero(wide) == lowest);
    CHECK(lib::countl_zero(wide) == 64 - width && lib::countl_one(~wide) == 64 - width);
    CHECK(lib::bit_floor(wide) == (width ? uint64_t(1) << (width - 1) : 0));
    const uint8_t narrow = RANK;
    CHECK(lib::countl_zero(narrow) == __clz(RANK) - 24 &&
          lib::rotr(lib::rotl(narrow, 11), 3) == narrow);
    CHECK(lib::rotl(narrow, -1) == uint8_t(narrow >> 1 | narrow << 7));
    CHECK(lib::bit_cast<unsigned>(float(RANK)) == __float_as_uint(RANK));
}

__global__ void atomics(TEST) {
    __shared__ cuda::atomic<int, cuda::thread_scope_block> lock, tickets;
    __shared__ int guarded;
    if (RANK == 0) lock = tickets = guarded = 0;
    __syncthreads();
    using OnDevice = cuda::atomic_ref<int, cuda::thread_scope_device>;
    int* const whole = reinterpret_cast<int*>(scratch);
    OnDevice(whole[0]).fetch_min(sample(RANK), cuda::memory_order_relaxed);
    OnDevice(whole[1]).fetch_max(sample(RANK), cuda::memory_order_acq_rel);
    OnDevice(whole[2]).fetch_sub(sample(RANK), cuda::memory_order_release);
    cuda::atomic_ref<unsigned>{scratch[3]} ^= unsigned(noise(RANK));
    cuda::atomic_ref<float>(*reinterpret_cast<float*>(scratch + 4)).fetch_add(RANK / 4.0f);
    cuda::atomic_ref<double>(*reinterpret_cast<double*>(scratch + 6)).fetch_sub(RANK);
    lib::atomic_ref<uint64_t>(*reinterpret_cast<uint64_t*>(scratch + 8)).fetch_or(1ull << RANK / 2);
    auto& small = reinterpret_cast<cuda::atomic<unsigned short>*>(scratch + 10)[RANK % 2];
    small += 1000;
    atomicAdd(scratch + 16 + tickets++, 1);

    // The lock is released inside the loop, so that lanes in lockstep cannot wait for each other.
    for (bool is_done = false; !is_done;) {
        int open = 0;
        if (lock.compare_exchange_weak(open, 1, cuda::memory_order_acquire)) {
            guarded += RANK;
            lock.store(0, cuda::memory_order_release);
            is_done = true;
        }
    }
    // The first warp waits for the last.
    OnDevice flag(whole[12]);
    if (RANK == threads - 1) flag.store(7), flag.notify_all();
    if (RANK == 0) flag.wait(0);
    if (RANK == 0) CHECK(flag.exchange(8) == 7 && flag == 8);
    __syncthreads();

    int least = 0, most = 0, sum = 0;
    unsigned parity = 0;
    for (int at = 0; at < threads; ++at) {
        least = min(least, sample(at));
        most = max(most, sample(at));
        sum += sample(at);
        parity ^= unsigned(noise(at));
    }
    constexpr int ranks = threads * (threads - 1) / 2;
    CHECK(whole[0] == least && whole[1] == most && whole[2] == -sum && scratch[3] == parity);
    CHECK(__uint_as_float(scratch[4]) == ranks / 4.0f &&
          *reinterpret_cast<double*>(scratch + 6) == -ranks);
    CHECK((scratch[8] & scratch[9]) == ~0u && small.load() == 64000);
    CHECK(scratch[16 + RANK] == 1 && guarded == ranks);
}
