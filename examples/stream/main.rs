//! Measures a device's memory bandwidth with five kernels, and checks their results.
//!
//! Usage: `cargo run --release --example stream -- [ITEMS]`

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anygpu::prelude::*;

anygpu::kernels!(mod kernels, file = "examples/stream/stream.cu");

const ROUNDS: usize = 100;
const SCALAR: f64 = 0.4;
const START: [f64; 3] = [0.1, 0.2, 0.0];
/// Each kernel, and how many arrays it moves.
const KERNELS: [(&str, usize); 5] = [("copy", 2), ("mul", 2), ("add", 3), ("triad", 3), ("dot", 2)];

struct Outcome {
    /// Each kernel's fastest round.
    times: [Duration; 5],
    arrays: [Vec<f64>; 3],
    dot: f64,
}

fn measure<B: GpuBackend>(device: &Device<B>, n: usize) -> anygpu::Result<Outcome> {
    let (stream, kernels) = (device.stream(), kernels::load(device)?);
    let mut arrays = [stream.zeros(n)?, stream.zeros(n)?, stream.zeros(n)?];
    for (array, value) in arrays.iter_mut().zip(START) {
        stream.fill(array, value)?;
    }
    let [mut a, mut b, mut c] = arrays;

    // A CPU runs a block's threads one after another, so there one thread a tile is the fastest.
    let (tile, threads) = (1 << 14, if device.info().is_cpu { 1 } else { 256 });
    let mut sums = stream.zeros::<f64>(n.div_ceil(tile))?;
    let (every_item, every_tile) = (Launch::over(n), Launch::new(sums.len() as u32, threads));

    let mut times = [Duration::MAX; 5];
    for _ in 0..ROUNDS {
        let mut events = vec![stream.record()?];
        // SAFETY: each kernel touches the first `n` items of the arrays, and `dot` one sum a block.
        unsafe {
            kernels.copy(stream, every_item, &a, &mut c, n)?;
            events.push(stream.record()?);
            kernels.mul(stream, every_item, SCALAR, &mut b, &c, n)?;
            events.push(stream.record()?);
            kernels.add(stream, every_item, &a, &b, &mut c, n)?;
            events.push(stream.record()?);
            kernels.triad(stream, every_item, SCALAR, &mut a, &b, &c, n)?;
            events.push(stream.record()?);
            kernels.dot(stream, every_tile, &a, &b, &mut sums, tile, n)?;
            events.push(stream.record()?);
        }
        for (best, pair) in times.iter_mut().zip(events.windows(2)) {
            *best = pair[1].elapsed_since(&pair[0])?.min(*best);
        }
    }
    let arrays = [stream.download(&a)?, stream.download(&b)?, stream.download(&c)?];
    Ok(Outcome { times, arrays, dot: stream.download(&sums)?.iter().sum() })
}

/// Repeats the rounds on one item, and compares every item with that.
fn validate(outcome: &Outcome, n: usize) -> Result<[f64; 3], String> {
    let [mut a, mut b, mut c] = START;
    for _ in 0..ROUNDS {
        c = a;
        b = SCALAR * c;
        c = a + b;
        a = b + SCALAR * c;
    }
    let close =
        |found: f64, wanted: f64, tolerance: f64| (found - wanted).abs() <= tolerance * wanted;
    for ((name, array), wanted) in ["a", "b", "c"].iter().zip(&outcome.arrays).zip([a, b, c]) {
        if let Some(index) = array.iter().position(|found| !close(*found, wanted, 1e-13)) {
            return Err(format!("{name}[{index}] is {:e}, but should be {wanted:e}", array[index]));
        }
    }
    let dot = a * b * n as f64;
    if !close(outcome.dot, dot, 1e-10) {
        return Err(format!("the dot product is {:e}, but should be {dot:e}", outcome.dot));
    }
    Ok(outcome.arrays.each_ref().map(|array| array[0]))
}

fn run() -> Result<(), Box<dyn Error>> {
    let device = anygpu::open()?;
    let n = match std::env::args().nth(1) {
        Some(text) => text.parse().ok().filter(|n| *n > 0).ok_or_else(|| {
            format!("usage: stream [ITEMS], where ITEMS is a positive number and not {text:?}")
        })?,
        None if device.info().is_cpu => 1 << 23,
        None => (device.info().total_memory / 64).min(1 << 27),
    };
    let mut stdout = io::stdout();
    writeln!(stdout, "{device}: {ROUNDS} rounds on three arrays of {n} f64")?;
    let outcome = measure(&device, n)?;
    for ((name, arrays), time) in KERNELS.iter().zip(outcome.times) {
        let bytes = arrays * n * size_of::<f64>();
        writeln!(stdout, "{name:<6}{:>9.1} GB/s", bytes as f64 / time.as_secs_f64() / 1e9)?;
    }
    let [a, b, c] = validate(&outcome, n)?;
    writeln!(stdout, "validated: a = {a:.12e}, b = {b:.12e}, c = {c:.12e}")?;
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    // A reader that has left, as `head` does, has all that it wanted.
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}
