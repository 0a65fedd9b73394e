//! anygpu beside the raw CUDA driver and cudarc, interleaved in one run, as Markdown tables.
//!
//! Usage: `cargo bench --bench driver -- [launch|memory|copies|overlap|cache]...`
//!
//! It needs an NVIDIA GPU and `nvcc`. With `PLOT=file.svg` it also draws the copies.

mod cache;
mod copies;
mod launch;
mod memory;
mod overlap;
mod plot;
mod raw;
#[path = "../support/mod.rs"]
mod support;

use anygpu::prelude::*;
use support::Result;

anygpu::kernels!(mod kernels, file = "benches/driver/kernels.cu");

/// The same device and kernels, through anygpu and through the driver.
struct Bench {
    device: Device<Cuda>,
    kernels: kernels::Kernels<Cuda>,
    raw: raw::Raw,
}

type Section = fn(&Bench) -> Result;

fn main() -> Result {
    if cache::run_as_child()? {
        return Ok(());
    }
    let device = device_bind::<Cuda>(0)?;
    let raw = raw::Raw::new(&device.info().architecture)?;
    let bench = Bench { kernels: kernels::load(&device)?, raw, device };
    println!("{}, driver {}\n", bench.device, bench.device.info().driver_version);
    support::table_header();
    let sections: [(&str, Section); 5] = [
        ("launch", launch::run),
        ("memory", memory::run),
        ("overlap", overlap::run),
        ("cache", cache::run),
        ("copies", copies::run),
    ];
    sections.iter().filter(|(name, _)| support::wanted(name)).try_for_each(|(_, run)| run(&bench))
}
