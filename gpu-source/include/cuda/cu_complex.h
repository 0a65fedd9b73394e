// Complex numbers as pairs, under CUDA's names.
#ifndef ANYGPU_CU_COMPLEX_H
#define ANYGPU_CU_COMPLEX_H
#include <anygpu_complex_pairs.h>

ANYGPU_COMPLEX_PAIRS(cu)

#endif
