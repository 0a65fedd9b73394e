// The carry flag of PTX, for a source that passes it from one `asm` statement to another.
#ifndef ANYGPU_PTX_CARRY_H
#define ANYGPU_PTX_CARRY_H
#include <anygpu_ptx.h>

// C++ has no variable that is one thread's own and outlives a call, so each thread of the largest
// block gets a byte of shared memory. The compiler still passes the flag on in a register.
ANYGPU_INLINE unsigned char& anygpu_kept_carry() {
    constexpr int most_threads = 1024;
    __shared__ unsigned char flags[most_threads];
    return flags[anygpu_ptx::place_in_block()];
}

#endif
