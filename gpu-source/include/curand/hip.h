// hipRAND's names for cuRAND's device functions. They give cuRAND's numbers, as hipRAND does on
// NVIDIA's GPUs, and not rocRAND's.
#ifndef ANYGPU_CURAND_HIP_H
#define ANYGPU_CURAND_HIP_H
#include <curand_kernel.h>

typedef curandState hiprandState, hiprandState_t;
typedef curandDirectionVectors32_t hiprandDirectionVectors32_t;
typedef curandDirectionVectors64_t hiprandDirectionVectors64_t;

#define ANYGPU_STATE(name) typedef curandState##name hiprandState##name, hiprandState##name##_t;
ANYGPU_STATE(XORWOW) ANYGPU_STATE(Philox4_32_10) ANYGPU_STATE(MRG32k3a)
ANYGPU_STATE(Sobol32)
ANYGPU_STATE(ScrambledSobol32)
ANYGPU_STATE(Sobol64)
ANYGPU_STATE(ScrambledSobol64)
#undef ANYGPU_STATE

#define ANYGPU_FUNCTION(suffix)                                \
    template <class... Arguments>                              \
    ANYGPU_INLINE auto hiprand##suffix(Arguments... arguments) \
        -> decltype(curand##suffix(arguments...)) {            \
        return curand##suffix(arguments...);                   \
    }
#define ANYGPU_DISTRIBUTION(name)                        \
    ANYGPU_FUNCTION(name) ANYGPU_FUNCTION(name##_double) \
    ANYGPU_FUNCTION(name##2_double) ANYGPU_FUNCTION(name##4) ANYGPU_FUNCTION(name##4_double)
ANYGPU_FUNCTION() ANYGPU_FUNCTION(4) ANYGPU_FUNCTION(_init)
ANYGPU_DISTRIBUTION(_uniform)
ANYGPU_DISTRIBUTION(_normal) ANYGPU_FUNCTION(_normal2)
ANYGPU_DISTRIBUTION(_log_normal) ANYGPU_FUNCTION(_log_normal2)
ANYGPU_FUNCTION(_poisson) ANYGPU_FUNCTION(_poisson4)
#undef ANYGPU_DISTRIBUTION
#undef ANYGPU_FUNCTION

#endif
