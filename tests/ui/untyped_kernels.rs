#![deny(deprecated)]

anygpu::kernels!(mod open, source = "__global__ void k(int n,\n REAL* x) {}");
anygpu::kernels!(mod reference, source = "__global__ void k(const float& x) {}");
anygpu::kernels!(mod overloaded, source = "#define K(T) __global__ void k(T) {}\n K(int) K(long)");
anygpu::kernels!(mod pack, source = "template <class... T> __global__ void k(T... x) {}");
anygpu::kernels!(mod symbol, source = "__device__ curandState states[8];");
anygpu::kernels!(mod made, source = "__global__ void NAME(a)() {}");
anygpu::kernels!(mod misspelt, source = "__global void k() {}");

fn main() {}
