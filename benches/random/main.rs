//! Fills of random numbers beside cuRAND's Philox, interleaved in one run.
//!
//! Usage: `cargo bench --bench random`
//!
//! It needs an NVIDIA GPU, and cuRAND on the loader's path or its file in `CURAND`. `SCALE=10` runs
//! the work at ten times its usual size. `TUNE="line_items=8"` tries other launch shapes.

mod curand;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/tuning.rs"]
mod tuning;

use anygpu::prelude::*;
use anygpu::random::Philox;
use curand::{CURAND_ORDERING_PSEUDO_DEFAULT, CURAND_ORDERING_PSEUDO_DYNAMIC, Curand};
use support::{Result, interleave, queued};

const SEED: u64 = 42;
const ROUNDS: usize = 9;
const FILLS: usize = 20;

fn main() -> Result {
    let device = Device::<Cuda>::open(0)?;
    let scale: usize = std::env::var("SCALE").map_or(Ok(1), |scale| scale.parse())?;
    tuning::apply(&device)?;
    let curand = [
        Curand::open(SEED, CURAND_ORDERING_PSEUDO_DEFAULT)?,
        Curand::open(SEED, CURAND_ORDERING_PSEUDO_DYNAMIC)?,
    ];
    println!("{device}\n\n| Fill | anygpu | cuRAND | Its dynamic order | Speed over the quicker |");
    println!("|---|---|---|---|---|");
    for len in [1 << 24, 1 << 28] {
        compare::<f32>(&device, &curand, scale * len)?;
        compare::<f64>(&device, &curand, scale * len)?;
    }
    Ok(())
}

fn compare<T: Real>(device: &Device<Cuda>, curand: &[Curand; 2], len: usize) -> Result {
    let (stream, random) = (device.stream(), Philox::new(SEED));
    let (mut items, [mean, deviation]) = (stream.zeros::<T>(len)?, [1.0, 2.0].map(T::from_f64));
    let address = items.device_ptr();
    let finish = || Ok(device.synchronize()?);
    finish()?;
    for (name, normal) in [("uniform", None), ("normal", Some((mean, deviation)))] {
        let ours = || match normal {
            None => Ok(random.fill_uniform(stream, &mut items, 0)?),
            Some(_) => Ok(random.fill_normal(stream, &mut items, 0, mean, deviation)?),
        };
        let [mut fixed, mut dynamic] = curand.each_ref().map(|curand| {
            // SAFETY: the items are that many, and each side finishes before the other starts.
            queued(FILLS, move || unsafe { curand.fill(address, len, normal) }, finish)
        });
        let [ours, fixed, dynamic] =
            interleave(ROUNDS, [&mut queued(FILLS, ours, finish), &mut fixed, &mut dynamic])?;
        let (bytes, item) = (len * size_of::<T>(), std::any::type_name::<T>());
        println!(
            "| {len} {name} `{item}` | {} | {} | {} | {:.3} |",
            ours.bandwidth(bytes),
            fixed.bandwidth(bytes),
            dynamic.bandwidth(bytes),
            fixed.seconds.min(dynamic.seconds) / ours.seconds
        );
    }
    Ok(())
}
