anygpu::kernels!(mod no_source);
anygpu::kernels!(mod two_sources, source = "", file = "a.cu");
anygpu::kernels!(mod misspelt, sources = "");
anygpu::kernels!(mod not_a_literal, source = include_str!("a.cu"));
anygpu::kernels!(mod no_file, file = "no/such.cu");
anygpu::kernels!(mod no_bundle, source = "", bundle = "no/such.bundle");
anygpu::kernels!(mod type_twice, source = "", types = { real = f32, real = f64 });

fn main() {}
