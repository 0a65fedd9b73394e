#pragma once

// The build chooses `REAL` and `FACTOR`.
__device__ inline REAL scaled(REAL x) { return FACTOR * x; }
