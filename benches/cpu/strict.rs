//! The processor time of kernels in strict mode, with every check on.

use anygpu::prelude::*;

use crate::support::{Figure, Result};

const ITEMS: usize = 1 << 20;
const BLOCK: u32 = 256;
const ONE_EACH: u32 = ITEMS as u32 / BLOCK;

/// Each kernel of `strict.cu`, and its number of blocks.
const KERNELS: [(&str, u32); 9] = [
    ("saxpy", ONE_EACH),
    ("stencil", ONE_EACH),
    ("gather", ONE_EACH),
    ("histogram", ONE_EACH),
    ("block_sum", 1024),
    ("matrix_product", 100),
    ("strided_saxpy", 32),
    ("strided_float4", 32),
    ("strided_float3", 32),
];

type Floats = Buffer<f32, Host>;

pub fn run() -> Result {
    let device = Device::new(Host::builder().strict(true).open(0)?)?;
    let stream = device.stream();
    let source = anygpu::Source::named("strict.cu", 1, include_str!("strict.cu"));
    let module = Module::compile(&device, source)?;
    println!("\n{device}\n\n| Kernel | Processor time in strict mode |\n|---|---|");
    for (name, blocks) in KERNELS {
        let (kernel, launch) = (module.kernel(name)?, Launch::new(blocks, BLOCK));
        // SAFETY: with these shapes, each kernel stays within `ITEMS` items.
        row(stream, name, |y, x| unsafe { kernel.launch(stream, launch, (y, x, ITEMS)) })?;
    }
    row(stream, "saxpy in Rust", |y, x| stream.for_each((y, x), kernel!(|(y, x)| *y += 2.0 * x)))
}

fn row(
    stream: &Stream<Host>,
    name: &str,
    launch: impl Fn(&mut Floats, &Floats) -> anygpu::Result<()>,
) -> Result {
    let (mut y, x) = (stream.zeros(ITEMS)?, stream.upload(&vec![1.0; ITEMS])?);
    let mut rounds = Vec::new();
    for _ in 0..6 {
        let start = processor_seconds();
        launch(&mut y, &x)?;
        stream.synchronize()?;
        rounds.push(processor_seconds() - start);
    }
    println!("| {name} | {} |", Figure::of(rounds.split_off(1)));
    Ok(())
}

/// Of all the process's threads.
fn processor_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
