// The length of an array, whose name sources also give to variables. Only a call brings it.
#ifndef ANYGPU_NORM_H
#define ANYGPU_NORM_H
#include <anygpu_extra_math.h>

#ifdef ANYGPU_HOST
namespace anygpu_host {

template <class Real> double length(int count, const Real* parts) {
    double total = 0;
    for (int at = 0; at < count; ++at) total = hypot(total, double(parts[at]));
    return total;
}

}  // namespace anygpu_host

// A source may use one of these names for something else. Without `as_cuda`, `ANYGPU_OWN_name` then
// leaves ours out, and with it `::name` finds the source's first.
namespace anygpu_math {
#define ANYGPU_OF_PARTS(Real) (int count, const Real* parts)
#ifndef ANYGPU_OWN_norm
ANYGPU_IN_BOTH_PRECISIONS(norm, ANYGPU_OF_PARTS, anygpu_host::length(count, parts))
#endif
#ifndef ANYGPU_OWN_rnorm
ANYGPU_IN_BOTH_PRECISIONS(rnorm, ANYGPU_OF_PARTS, 1 / anygpu_host::length(count, parts))
#endif
}  // namespace anygpu_math
using namespace anygpu_math;
#endif

#endif
