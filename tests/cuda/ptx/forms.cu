// Inline PTX as it is written in real programs.

__device__ __forceinline__ unsigned subtract_first(unsigned a, unsigned b) {
    unsigned difference;
    asm volatile("sub.cc.u32 %0, %1, %2;" : "=r"(difference) : "r"(a), "r"(b));
    return difference;
}

__device__ __forceinline__ unsigned subtract_next(unsigned a, unsigned b) {
    asm volatile("subc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

#define ADD_NEXT(sum, a, b) \
    asm volatile("addc.cc.u32 %0, %1, %2;" \
                 : "=r"(sum) \
                 : "r"(a), "r"(b))

// The sum of two numbers of 128 bits, their difference, and their sum again.
__global__ void carries(const unsigned* numbers, unsigned* results) {
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned *a = numbers + 8 * thread, *b = a + 4;
    unsigned* out = results + 12 * thread;
    asm("add.cc.u32  %0, %4, %8;\n\t"
        "addc.cc.u32 %1, %5, %9;\n\t"
        "addc.cc.u32 %2, %6, %10;\n\t"
        "addc.u32    %3, %7, %11;"
        : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]));

    out[4] = subtract_first(a[0], b[0]);
#pragma unroll
    for (int limb = 1; limb < 4; ++limb) out[4 + limb] = subtract_next(a[limb], b[limb]);

    // At the barrier, the CPU runs the other threads, each of which sets its own flag.
    asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(out[8]) : "r"(a[0]), "r"(b[0]));
    asm volatile("bar.sync 0;");
    ADD_NEXT(out[9], a[1], b[1]);
    ADD_NEXT(out[10], a[2], b[2]);
    ADD_NEXT(out[11], a[3], b[3]);
}

#define ASM asm volatile
#define FIELD "bfe.u32 %0, %1, %2, 8;"
#define TWICE(statement) statement; statement
#define POINTER(address) "l"(address)
#define DEFINE_LOAD(hint, type, letter) \
    __device__ unsigned load_##hint(const unsigned* address) { \
        unsigned value; \
        asm("ld.global." #hint "." #type " %0, [%1];" : "=" #letter(value) : POINTER(address)); \
        return value; \
    }
DEFINE_LOAD(cs, u32, r)

// No kernel calls it, so it is no error where there are no tensor cores.
__device__ inline void multiply(double* d, double a, double b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(d[0]), "+d"(d[1]) : "d"(a), "d"(b));
}

__global__ void spellings(const unsigned* words, unsigned (*rows)[8]) {
    unsigned* row = rows[threadIdx.x];
    asm("mov.u32 %0, %laneid;" : "=r"(row[0]));
    ASM("mov.u32 %0, %%tid.x; // the thread" : "=r"(row[1]));
    row[2] = load_cs(words + threadIdx.x);
    asm(FIELD : "=r"(row[3]) : "r"(row[2]), "n"(2 + 2));

    unsigned sum = row[0];
    for (int step = 1; step < 32; step *= 2) {
        asm volatile("{ .reg .u32 r<2>; .reg .pred p;"
#if CUDART_VERSION >= 9000
                     "shfl.sync.up.b32 r1|p, %1, %2, 0, 0xffffffff;"
#else
                     "shfl.up.b32 r1|p, %1, %2, 0;"
#endif
                     "@p add.u32 %0, r1, %0; }"
                     : "+r"(sum)
                     : "r"(sum), "r"(step));
    }
    row[4] = sum;

    const int line = __LINE__;
    asm(R"({
        .reg .b32 t;
        mov.b32 t, 7;
        { .reg .b32 t; mov.b32 t, 8; }
        mov.b32 %0, t;
    })" : "=r"(row[5]));
    row[6] = threadIdx.x + __LINE__ - line;
    TWICE(asm volatile("add.u32 %0, %0, 1;" : "+r"(row[6])));

    unsigned long long before, after;
    [[maybe_unused]] unsigned blocks, ticks;
    asm volatile("mov.u64 %0, %%globaltimer; mov.u32 %1, %%nctaid.x;" : "=l"(before), "=r"(blocks));
    asm volatile("mov.u32 %0, %%clock; mov.u64 %1, %%clock64;" : "=r"(ticks), "=l"(after));
    asm volatile("" : "+l"(before));
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(after));
    row[7] = after >= before && before != 0 ? blocks : 0;
    if (blocks == 0) asm("trap;");
}

// Passes four words through static and dynamic shared memory, by addresses of 32 bits.
__global__ void windows(const unsigned* words, unsigned* out) {
    __shared__ __align__(16) unsigned fixed[8];
    extern __shared__ unsigned dynamic[];
    const unsigned in_fixed = __cvta_generic_to_shared(fixed);
    unsigned in_dynamic;
    asm("{ .reg .u64 a; cvta.to.shared.u64 a, %1; cvt.u32.u64 %0, a; }"
        : "=r"(in_dynamic) : "l"(dynamic));
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                 ::"r"(in_fixed), "l"(words), "r"(6));
    asm volatile("cp.async.ca.shared.global [%0+16], [%1+8], 8;" ::"r"(in_fixed), "l"(words));
    asm volatile("{ .reg .pred p; setp.eq.u32 p, 1, 1;"
                 "cp.async.ca.shared.global [%0+24], [%1], 4, p; }"
                 ::"r"(in_fixed), "l"(words));
    asm volatile("cp.async.commit_group; cp.async.wait_group %0;" ::"n"(0) : "memory");
    asm volatile("st.shared.u32 [%0+4], 5; red.shared.add.u32 [%0+4], 2;"
                 ::"r"(in_dynamic) : "memory");
    asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];"
                 : "=r"(out[0]), "=r"(out[1]) : "r"(in_fixed) : "memory");
    for (int at = 2; at < 7; ++at) out[at] = fixed[at];
    out[7] = dynamic[1] + *static_cast<unsigned*>(__cvta_shared_to_generic(in_dynamic + 4));
}

// The first warp waits for the second, for at most a second.
__global__ void handshake(unsigned* flag) {
    if (threadIdx.x == 32) asm volatile("st.release.gpu.global.u32 [%0], 41;"
                                        ::"l"(flag) : "memory");
    if (threadIdx.x != 0) return;
    unsigned seen = 0;
    for (const long long start = clock64(); seen == 0 && clock64() - start < 1000000000;) {
        asm volatile("nanosleep.u32 20; ld.acquire.gpu.u32 %0, [%1];"
                     : "=r"(seen) : "l"(flag) : "memory");
    }
    flag[1] = seen + 1;
}

// check: --as-cuda
