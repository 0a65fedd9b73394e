anygpu::kernels!(mod no_source);
anygpu::kernels!(mod two_sources, source = "", file = "a.cu");
anygpu::kernels!(mod misspelt, sources = "");
anygpu::kernels!(mod not_a_literal, source = include_str!("a.cu"));
anygpu::kernels!(mod no_file, file = "no/such.cu");
anygpu::kernels!(mod no_bundle, source = "", bundle = "no/such.bundle");
anygpu::kernels!(mod type_twice, source = "", types = { real = f32, real = f64 });
anygpu::kernels!(mod no_folder, source = "", include = ["no/such"]);
anygpu::kernels!(mod not_a_list, source = "", include = "include");
anygpu::kernels!(mod open_comment, source = "", defines = { TILE = "16 /*" });
anygpu::kernels!(mod no_type, source = "__global__ void k() {}", twins = [Cell]);
anygpu::kernels!(mod a_union, source = "union U { int n; }; __global__ void k(U) {}", twins = true);
anygpu::kernels!(mod unsure, source = "enum E { a = FIRST }; __global__ void k(E) {}", twins = true);

fn main() {}
