//! Fills of random numbers beside cuRAND's Philox, interleaved in one run.
//!
//! Usage: `cargo bench --bench random`
//!
//! It needs an NVIDIA GPU, and cuRAND on the loader's path or its file in `CURAND`. `SCALE=10` runs
//! the work at ten times its usual size.

mod curand;
#[path = "../support/mod.rs"]
mod support;

use anygpu::prelude::*;
use anygpu::random::Philox;
use curand::Curand;
use support::{Result, interleave, queued};

const SEED: u64 = 42;
const ROUNDS: usize = 9;
const FILLS: usize = 20;

fn main() -> Result {
    let device = Device::<Cuda>::open(0)?;
    let scale: usize = std::env::var("SCALE").map_or(Ok(1), |scale| scale.parse())?;
    let curand = Curand::open(SEED)?;
    println!("{device}\n\n| Fill | anygpu | cuRAND | Speed over cuRAND |\n|---|---|---|---|");
    for len in [1 << 24, 1 << 28] {
        compare::<f32>(&device, &curand, scale * len)?;
        compare::<f64>(&device, &curand, scale * len)?;
    }
    Ok(())
}

fn compare<T: Real>(device: &Device<Cuda>, curand: &Curand, len: usize) -> Result {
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
        // SAFETY: the items are that many, and each side finishes before the other starts.
        let theirs = || unsafe { curand.fill(address, len, normal) };
        let [ours, theirs] = interleave(
            ROUNDS,
            [&mut queued(FILLS, ours, finish), &mut queued(FILLS, theirs, finish)],
        )?;
        let (bytes, item) = (len * size_of::<T>(), std::any::type_name::<T>());
        println!(
            "| {len} {name} `{item}` | {} | {} | {:.3} |",
            ours.bandwidth(bytes),
            theirs.bandwidth(bytes),
            theirs.seconds / ours.seconds
        );
    }
    Ok(())
}
