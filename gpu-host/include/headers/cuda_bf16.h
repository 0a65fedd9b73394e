// The 16-bit float with the exponent of a `float`.
#pragma once
#include <anygpu_half.h>

using __nv_bfloat16 = anygpu_host::Half<7>;
using __nv_bfloat162 = anygpu_host::HalfPair<7>;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

ANYGPU_HALF_TYPE(bfloat16, bfloat162, __nv_bfloat16, __nv_bfloat162)
