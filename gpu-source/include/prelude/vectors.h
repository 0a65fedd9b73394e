// CUDA's vector types, which are plain structs, for the compilers that lack them.

// Pairs are aligned to their size, and quadruples to their size up to 16 bytes.
#define ANYGPU_VECTORS(name, T) \
    struct name##1 { T x; }; \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    constexpr name##1 make_##name##1(T x) { return {x}; } \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; } \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

ANYGPU_VECTORS(char, signed char)
ANYGPU_VECTORS(uchar, unsigned char)
ANYGPU_VECTORS(short, short)
ANYGPU_VECTORS(ushort, unsigned short)
ANYGPU_VECTORS(int, int)
ANYGPU_VECTORS(uint, unsigned)
ANYGPU_VECTORS(long, long)
ANYGPU_VECTORS(ulong, unsigned long)
ANYGPU_VECTORS(longlong, long long)
ANYGPU_VECTORS(ulonglong, unsigned long long)
ANYGPU_VECTORS(float, float)
ANYGPU_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 other) : x(other.x), y(other.y), z(other.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};
