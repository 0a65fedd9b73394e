// Included from another folder. It does not compile unless REAL is defined.
#pragma once

__device__ inline REAL factor() { return 3; }
