anygpu::kernels!(mod no_twin, source = "struct Params {}; __global__ void k(Params p) {}");

fn main() {}
