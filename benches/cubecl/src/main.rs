//! Kernels in safe Rust beside the same work in CubeCL, interleaved in one run.
//!
//! Usage, in this folder: `cargo run --release -- [launch|triad|stencil|sum|first]...`
//!
//! It needs an NVIDIA GPU, and CUDA's headers for CubeCL.

mod bench;
mod launch;
mod peer;
#[path = "../../support/mod.rs"]
mod support;
mod work;

use bench::Bench;
use support::{Result, wanted};

fn main() -> Result {
    if launch::run_as_child()? {
        return Ok(());
    }
    let bench = Bench::open()?;
    println!("{}\n", bench.device);
    support::table_header();
    if wanted("launch") {
        launch::warm(&bench)?;
    }
    if wanted("triad") {
        work::triad(&bench)?;
    }
    if wanted("stencil") {
        work::stencil::<f32>(&bench)?;
        work::stencil::<f64>(&bench)?;
    }
    if wanted("sum") {
        work::sum(&bench)?;
    }
    if wanted("first") {
        launch::first()?;
    }
    Ok(())
}
