// IEEE half precision.
#pragma once
#include <anygpu_half.h>

using __half = anygpu_host::Half<10>;
using __half2 = anygpu_host::HalfPair<10>;
using half = __half;
using half2 = __half2;

ANYGPU_HALF_TYPE(half, half2, __half, __half2)
