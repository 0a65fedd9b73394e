use anygpu::{Buffer, GpuBackend, Launch, Stream};

anygpu::kernels!(mod blas, source = r#"
    __global__ void saxpy(float a, const float* x, float* y, size_t n) {}
    __global__ void clear(gpu::Span<float> y) {}
"#);

unsafe fn misuse<B: GpuBackend>(
    blas: &blas::Kernels<B>,
    stream: &Stream<B>,
    x: &Buffer<f32, B>,
    y: &mut Buffer<f32, B>,
    integers: &Buffer<i32, B>,
) {
    let launch = || Launch::over(1);
    let _ = blas.saxpy(stream, launch(), 2.0f64, x, &mut *y, 1);
    let _ = blas.saxpy(stream, launch(), 2.0, x, &*y, 1);
    let _ = blas.saxpy(stream, launch(), 2.0, integers, &mut *y, 1);
    let _ = blas.saxpy(stream, launch(), 2.0, x, &mut *y);
    let _ = blas.clear(stream, launch(), x);
}

fn main() {}
