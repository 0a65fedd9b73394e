// The Bessel functions whose names sources also give to variables. Only a call brings them.
#ifndef ANYGPU_BESSEL_H
#define ANYGPU_BESSEL_H
#include <anygpu_extra_math.h>

#ifdef ANYGPU_HOST
namespace anygpu_host {

namespace libm {
extern "C" {
double y0(double) noexcept;
double y1(double) noexcept;
double jn(int, double) noexcept;
double yn(int, double) noexcept;
}
}  // namespace libm

}  // namespace anygpu_host

// A source may use one of these names for something else. Without `as_cuda`, `ANYGPU_OWN_name` then
// leaves ours out, and with it `::name` finds the source's first.
namespace anygpu_math {
#define ANYGPU_OF_ORDER(Real) (int order, Real x)
#ifndef ANYGPU_OWN_y0
ANYGPU_IN_BOTH_PRECISIONS(y0, ANYGPU_OF_X, anygpu_host::libm::y0(x))
#endif
#ifndef ANYGPU_OWN_y1
ANYGPU_IN_BOTH_PRECISIONS(y1, ANYGPU_OF_X, anygpu_host::libm::y1(x))
#endif
#ifndef ANYGPU_OWN_jn
ANYGPU_IN_BOTH_PRECISIONS(jn, ANYGPU_OF_ORDER, order < 0 ? NAN : anygpu_host::libm::jn(order, x))
#endif
#ifndef ANYGPU_OWN_yn
ANYGPU_IN_BOTH_PRECISIONS(yn, ANYGPU_OF_ORDER, order < 0 ? NAN : anygpu_host::libm::yn(order, x))
#endif
}  // namespace anygpu_math
using namespace anygpu_math;
#endif

#endif
