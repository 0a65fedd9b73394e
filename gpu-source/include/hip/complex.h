// Complex numbers as pairs, under HIP's names, which hipRTC has built in.
#if !defined(ANYGPU_HIP_COMPLEX_H) && (!defined(ANYGPU_HIP) || defined(ANYGPU_WITHOUT_HIP_NUMBERS))
#define ANYGPU_HIP_COMPLEX_H
#include <anygpu_complex_pairs.h>

ANYGPU_COMPLEX_PAIRS(hip)

ANYGPU_WEAK float hipCsqabsf(float2 z) { return z.x * z.x + z.y * z.y; }
ANYGPU_WEAK double hipCsqabs(double2 z) { return z.x * z.x + z.y * z.y; }

#endif
