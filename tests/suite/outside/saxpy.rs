//! A kernel, and a function that runs it on any back end.

use anygpu::prelude::*;

anygpu::kernels!(mod blas, source = r#"
    __global__ void saxpy(float a, const float* x, float* y, size_t n) {
        size_t i = gpu::index();
        if (i < n) y[i] += a * x[i];
    }"#);

fn run<B: GpuBackend>(device: &Device<B>) -> anygpu::Result<Vec<f32>> {
    let stream = device.stream();
    let x = stream.upload(&[1.0f32; 1000])?;
    let mut y = stream.zeros::<f32>(1000)?;
    let blas: blas::Kernels<B> = blas::load(device)?;
    // SAFETY: the kernel touches the first `n` items of `x` and `y` only.
    unsafe { blas.saxpy(stream, Launch::over(1000), 2.0, &x, &mut y, 1000)? };
    stream.download(&y)
}

fn main() -> anygpu::Result<()> {
    println!("{}", run(&anygpu::open()?)?[0]);
    Ok(())
}
