// Everything for the 16-bit float that the macros of narrow_float.h describe. It then forgets them.

#if !ANYGPU_IS_BUILT_IN
#include <anygpu_narrow_types.h>
#endif
#include <anygpu_narrow_conversions.h>
#include <anygpu_narrow_arithmetic.h>
#include <anygpu_narrow_math.h>
#include <anygpu_narrow_memory.h>
#if !ANYGPU_IS_BUILT_IN
#include <anygpu_narrow_operators.h>
#endif

#undef ANYGPU_ONE
#undef ANYGPU_TWO
#undef ANYGPU_ONE_RAW
#undef ANYGPU_TWO_RAW
#undef ANYGPU_FORMAT
#undef ANYGPU_NAME
#undef ANYGPU_PICK
#undef ANYGPU_FIRM
#undef ANYGPU_IS_BUILT_IN
#undef ANYGPU_HAS_CONVERSIONS
#undef ANYGPU_HAS_OPERATORS
#undef ANYGPU_HAS_PAIR_OPERATORS
