//! Number types and their intrinsics.

mod compiles;
mod table;
mod toolkit;
mod values;

use anygpu::Result;
use anygpu::float16::f16;
use anygpu::prelude::*;
use anygpu::vector::Half2;

const KNOWN: &str = include_str!("known.cu");
const OWN_NAMES: &str = include_str!("own_names.cu");
const SWITCHED_OFF: &str = include_str!("switched_off.cu");

on_every_device! {
    quick: [known_values],
    slow: [known_values_as_cuda, cudas_switches, a_source_keeps_its_own_names],
}

/// Runs the kernel `known`, which leaves the line of a check that failed.
fn run_checks<B: GpuBackend>(device: &Device<B>, source: &str, as_cuda: bool) -> Result<()> {
    let module = Module::compile_with(device, source, &CompileOptions::new().as_cuda(as_cuda))?;
    let stream = device.stream();
    let mut line = stream.zeros::<i32>(1)?;
    let (one, two) = (f16::from_f32(1.0), f16::from_f32(2.0));
    let code_of_one = stream.upload(&[0x38u8])?;
    let arguments = (Half2::new(one, two), &code_of_one, &mut line);
    // SAFETY: the one thread reads the one code, and writes the line.
    unsafe { module.kernel("known")?.launch(stream, Launch::new(1, 1), arguments)? };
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

fn a_source_keeps_its_own_names<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    run_checks(device, OWN_NAMES, false)
}
