//! The primitives beside CUB on an NVIDIA GPU, and beside rayon on the CPU.
//!
//! Usage: `cargo bench --bench primitives -- [cub] [rayon]`, or `-- tune < variants.txt`

mod cpu;
mod cub;
#[path = "../support/mod.rs"]
mod support;
mod tune;
mod work;

use anygpu::prelude::*;

use cub::{Cub, Work};
use support::Result;
use work::{Arrays, Item};

const POWERS: [u32; 4] = [16, 20, 24, 28];

fn main() -> Result {
    if std::env::args().any(|argument| argument == "tune") {
        return tune::run();
    }
    if support::wanted("cub") {
        let (device, cub) = (Device::<Cuda>::open(0)?, Cub::load()?);
        println!(
            "{}, CUB {}. Speed over CUB's, then µs: anygpu / CUB.\n",
            device.info().name,
            cub.version()
        );
        println!("| Work | {} |", POWERS.map(|power| format!("2^{power}")).join(" | "));
        println!("|---|---|---|---|---|");
        rows::<u32>(device.stream(), &cub)?;
        rows::<u64>(device.stream(), &cub)?;
        rows::<f64>(device.stream(), &cub)?;
    }
    if support::wanted("rayon") {
        cpu::run()?;
    }
    Ok(())
}

fn rows<T: Item>(stream: &Stream<Cuda>, cub: &Cub) -> Result {
    let mut cells = Work::ALL.map(|_| String::new());
    for power in POWERS {
        let mut arrays = Arrays::<T>::new(stream, 1 << power)?;
        for (work, cells) in Work::ALL.into_iter().zip(&mut cells) {
            let [ours, theirs] = arrays.compare(work, cub)?;
            let (speed, micros) =
                (theirs.seconds / ours.seconds, [ours, theirs].map(|figure| 1e6 * figure.seconds));
            let spread = ours.spread.max(theirs.spread);
            let decimals = usize::from(micros[1] < 100.0);
            *cells += &format!(
                " **{speed:.2}** {:.decimals$} / {:.decimals$} ±{:.0}% |",
                micros[0],
                micros[1],
                100.0 * spread
            );
        }
    }
    for (work, cells) in Work::ALL.into_iter().zip(cells) {
        println!("| `{}`, {} |{cells}", work.name(), std::any::type_name::<T>());
    }
    Ok(())
}
