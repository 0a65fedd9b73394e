//! Kernels in safe Rust beside hand-written CUDA and CUB, interleaved in one run.
//!
//! Usage: `cargo bench --bench loops -- [triad|stencil|product|reduce|scan|launch|first]...`
//!
//! It needs an NVIDIA GPU, and `nvcc` or a build of `peers/loops.cu` in `LOOPS_PEER`. `SCALE=10` runs
//! the work at about ten times its usual size. `TUNE="box_items=4 row_threads=256"` tries other
//! launch shapes.

mod launch;
mod peer;
#[path = "../support/product.rs"]
mod product;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/tuning.rs"]
mod tuning;
mod work;

use anygpu::prelude::*;
use peer::Peer;
use support::{Figure, Result, wanted};

fn main() -> Result {
    if launch::run_as_child()? {
        return Ok(());
    }
    let device = Device::<Cuda>::open(0)?;
    tuning::apply(&device)?;
    let scale = std::env::var("SCALE").map_or(Ok(1), |scale| scale.parse())?;
    let bench = work::Bench { stream: device.stream(), peer: Peer::load()?, scale };
    println!(
        "{device}\n\n| Work | Rust | Peer | Its figure | Speed over the peer |\n|---|---|---|---|---|"
    );
    if wanted("triad") {
        bench.triad()?;
    }
    if wanted("stencil") {
        bench.stencil::<f32>()?;
        bench.stencil::<f64>()?;
    }
    if wanted("product") {
        bench.product()?;
    }
    if wanted("reduce") {
        bench.distance::<f32>()?;
        bench.distance::<f64>()?;
    }
    if wanted("scan") {
        bench.running_sum()?;
    }
    if wanted("launch") {
        launch::warm(&device)?;
    }
    if wanted("first") {
        launch::first()?;
    }
    Ok(())
}

fn row(work: &str, [ours, theirs]: [Figure; 2], peer: &str) {
    println!("| {work} | {ours} | {peer} | {theirs} | {:.3} |", theirs.seconds / ours.seconds);
}
