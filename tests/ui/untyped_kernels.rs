#![deny(deprecated)]

anygpu::kernels!(mod open, source = "__global__ void k(int n,\n REAL* x) {}");
anygpu::kernels!(mod reference, source = "__global__ void k(const float& x) {}");
anygpu::kernels!(mod overloaded, source = "__global__ void k(int) {} __global__ void k() {}");
anygpu::kernels!(mod pack, source = "template <class... T> __global__ void k(T... x) {}");
anygpu::kernels!(mod symbol, source = "__device__ curandState states[8];");
anygpu::kernels!(mod made, source = "#define MAKE(k) __global__ void k() {}\n MAKE(a)");
anygpu::kernels!(mod misspelt, source = "__global void k() {}");

fn main() {}
