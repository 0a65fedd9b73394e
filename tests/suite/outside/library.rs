//! A library that names no back end.

use anygpu::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Line {
    slope: f32,
    offset: f32,
}

anygpu::kernels!(mod lines, source = r#"
    struct Line { float slope, offset; };
    __global__ void apply(Line line, gpu::Span<float> x) {
        if (gpu::index() < x.size()) x[gpu::index()] = line.slope * x[gpu::index()] + line.offset;
    }"#);

/// Three times each value, plus one.
pub fn stretch<B: GpuBackend>(device: &Device<B>, values: &[f32]) -> anygpu::Result<Vec<f32>> {
    let (stream, line) = (device.stream(), Line { slope: 3.0, offset: 1.0 });
    let mut x = stream.upload(values)?;
    // SAFETY: the kernel stays within its span.
    unsafe { lines::load(device)?.apply(stream, Launch::over(values.len()), line, &mut x)? };
    stream.download(&x)
}
