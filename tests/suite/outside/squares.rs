//! A CUDA file's kernel and two in safe Rust, on one buffer. `.ci/release` builds this.

use anygpu::loops::Sum;
use anygpu::prelude::*;

anygpu::kernels!(mod cuda, file = "squares.cu", as_cuda = true);

fn main() -> anygpu::Result<()> {
    let device = anygpu::open()?;
    let (stream, cuda) = (device.stream(), cuda::load(&device)?);
    let mut values = stream.zeros::<f32>(100)?;
    // SAFETY: the kernel writes the first `n` items only.
    unsafe { cuda.squares(stream, Launch::over(100), &mut values, 100)? };
    stream.for_each(&mut values, kernel!(|value| *value = value.sqrt()))?;
    println!("{}", stream.reduce(&values, Sum, kernel!(|value| value))?);
    Ok(())
}
