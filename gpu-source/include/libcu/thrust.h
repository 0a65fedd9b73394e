// The names of Thrust that kernels use, which are the standard library's under another namespace.
#ifndef ANYGPU_LIBCU_THRUST_H
#define ANYGPU_LIBCU_THRUST_H
#include <anygpu/std/algorithm.h>
#include <anygpu/std/tuple.h>

namespace thrust {

using gpu::extended::maximum, gpu::extended::minimum;
using gpu::standard::bit_and, gpu::standard::bit_or, gpu::standard::bit_xor;
using gpu::standard::divides, gpu::standard::minus, gpu::standard::modulus;
using gpu::standard::equal_to, gpu::standard::not_equal_to;
using gpu::standard::get, gpu::standard::make_tuple, gpu::standard::tie, gpu::standard::tuple;
using gpu::standard::greater, gpu::standard::greater_equal;
using gpu::standard::less, gpu::standard::less_equal;
using gpu::standard::logical_and, gpu::standard::logical_not, gpu::standard::logical_or;
using gpu::standard::make_pair, gpu::standard::pair;
using gpu::standard::max, gpu::standard::min, gpu::standard::swap;
using gpu::standard::multiplies, gpu::standard::negate, gpu::standard::plus;

}  // namespace thrust

#endif
