//! The primitives beside CUB on an NVIDIA GPU, and beside rayon on the CPU.
//!
//! Usage: `cargo bench --bench primitives -- [cub] [keyed] [rayon]`, or `-- tune < variants.txt`,
//! or `-- tune-keyed < variants.txt`

mod cpu;
mod cub;
mod keyed;
#[path = "../support/mod.rs"]
mod support;
mod tune;
mod work;

use anygpu::prelude::*;

use cub::{Cub, Work};
use support::{Figure, Result};
use work::{Arrays, Item};

const POWERS: [u32; 4] = [16, 20, 24, 28];
const KEYED_LENGTHS: [(&str, usize); 4] =
    [("2^16", 1 << 16), ("2^20", 1 << 20), ("2^26", 1 << 26), ("10 × 2^26", 10 << 26)];

fn main() -> Result {
    if std::env::args().any(|argument| argument == "tune") {
        return tune::run();
    }
    if std::env::args().any(|argument| argument == "tune-keyed") {
        return tune::run_keyed();
    }
    if support::wanted("cub") {
        let (device, cub) = start_table(POWERS.map(|power| format!("2^{power}")))?;
        rows::<u32>(device.stream(), &cub)?;
        rows::<u64>(device.stream(), &cub)?;
        rows::<f64>(device.stream(), &cub)?;
    }
    if support::wanted("keyed") {
        let (device, cub) = start_table(KEYED_LENGTHS.map(|(name, _)| name.to_owned()))?;
        for case in keyed::Case::all() {
            let cell = |(_, len)| case.compare(device.stream(), &cub, len).map(cell);
            let cells: String = KEYED_LENGTHS.into_iter().map(cell).collect::<Result<_>>()?;
            println!("| {} |{cells}", case.name());
        }
    }
    if support::wanted("rayon") {
        cpu::run()?;
    }
    Ok(())
}

fn start_table(columns: [String; 4]) -> Result<(Device<Cuda>, Cub)> {
    let (device, cub) = (Device::<Cuda>::open(0)?, Cub::load()?);
    let (name, version) = (&device.info().name, cub.version());
    println!("\n{name}, CUB {version}. Speed over CUB's, then µs: anygpu / CUB.\n");
    println!("| Work | {} |\n|---|---|---|---|---|", columns.join(" | "));
    Ok((device, cub))
}

fn cell([ours, theirs]: [Figure; 2]) -> String {
    let (speed, spread) = (theirs.seconds / ours.seconds, 100.0 * ours.spread.max(theirs.spread));
    let [ours, theirs] = [ours, theirs].map(|figure| 1e6 * figure.seconds);
    let decimals = usize::from(theirs < 100.0);
    format!(" **{speed:.2}** {ours:.decimals$} / {theirs:.decimals$} ±{spread:.0}% |")
}

fn rows<T: Item>(stream: &Stream<Cuda>, cub: &Cub) -> Result {
    let mut cells = Work::ALL.map(|_| String::new());
    for power in POWERS {
        let mut arrays = Arrays::<T>::new(stream, 1 << power)?;
        for (work, cells) in Work::ALL.into_iter().zip(&mut cells) {
            *cells += &cell(arrays.compare(work, cub)?);
        }
    }
    for (work, cells) in Work::ALL.into_iter().zip(cells) {
        println!("| `{}`, {} |{cells}", work.name(), std::any::type_name::<T>());
    }
    Ok(())
}
