//! Batches, graphs and device loops beside hand-written CUDA, interleaved in one run.
//!
//! Usage: `cargo bench --bench batches -- [short|unlike|replay|smooth|poisson]...`
//!
//! It needs an NVIDIA GPU, and `nvcc` 13 or a build of `peers/batches.cu` in `BATCHES_PEER`. `TUNE`
//! is as for the benchmark `loops`.

mod poisson;
mod smoothing;
#[path = "../../examples/poisson/solver.rs"]
mod solver;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/tuning.rs"]
mod tuning;

use anygpu::prelude::*;
use support::Result;

struct Bench {
    stream: Stream<Cuda>,
    peer: libloading::Library,
}

impl Bench {
    /// Calls a function of the peer with up to four addresses and sizes.
    ///
    /// # Safety
    /// They are what it takes, and nothing else is using that memory.
    unsafe fn peer<const N: usize>(&self, name: &str, words: [usize; N]) -> Result {
        type Function = unsafe extern "C" fn(usize, usize, usize, usize) -> i32;
        let [a, b, c, d] = std::array::from_fn(|index| words.get(index).copied().unwrap_or(0));
        // SAFETY: passed on to the caller. In C, a function ignores the arguments past its own.
        match unsafe { self.peer.get::<Function>(name)?(a, b, c, d) } {
            0 => Ok(()),
            code => Err(format!("the peer's `{name}` failed with CUDA error {code}").into()),
        }
    }
}

type Section = fn(&Bench) -> Result;

fn main() -> Result {
    let device = Device::<Cuda>::open(0)?;
    tuning::apply(&device)?;
    let source = include_str!("../peers/batches.cu");
    let peer = support::cuda_library("BATCHES_PEER", "batches.cu", source)?;
    let bench = Bench { stream: device.stream().clone(), peer };
    println!("{device}\n");
    support::table_header();
    let sections: [(&str, Section); 5] = [
        ("short", smoothing::short_kernels),
        ("unlike", smoothing::with_nothing_to_gain),
        ("replay", smoothing::replays),
        ("smooth", smoothing::large_ring),
        ("poisson", poisson::run),
    ];
    sections.iter().filter(|(name, _)| support::wanted(name)).try_for_each(|(_, run)| run(&bench))
}
