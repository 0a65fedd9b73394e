//! Number types and their intrinsics.

mod compiles;
mod table;
mod toolkit;
mod values;

use anygpu::Result;
use anygpu::prelude::*;

const KNOWN: &str = include_str!("known.cu");
const SWITCHED_OFF: &str = include_str!("switched_off.cu");

on_every_device!(quick: [known_values], slow: [known_values_as_cuda, cudas_switches]);

/// Runs the kernel `known`, which leaves the line of a check that failed.
fn run_checks<B: GpuBackend>(device: &Device<B>, source: &str, as_cuda: bool) -> Result<()> {
    let module = Module::compile_with(device, source, &CompileOptions::new().as_cuda(as_cuda))?;
    let stream = device.stream();
    let mut line = stream.zeros::<i32>(1)?;
    // SAFETY: the one thread writes only the line.
    unsafe { module.kernel("known")?.launch(stream, Launch::new(1, 1), (1f32, &mut line))? };
    assert_eq!(stream.download(&line)?, [0], "the check on this line failed");
    Ok(())
}

fn known_values<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    run_checks(device, KNOWN, false)
}

fn known_values_as_cuda<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    run_checks(device, KNOWN, true)
}

fn cudas_switches<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    run_checks(device, SWITCHED_OFF, true)
}
