//! Solves Poisson's equation in a unit cube by conjugate gradients, in both precisions, and compares
//! the result with the exact solution.
//!
//! Usage: `cargo run --release --example poisson -- [CELLS ALONG AN EDGE]`
#![forbid(unsafe_code)]

mod solver;

use std::f64::consts::PI;
use std::process::ExitCode;
use std::time::Instant;

use anygpu::loops::{Max, indices};
use anygpu::prelude::*;
use anygpu::{Grid, Result};
use solver::Solver;

/// The exact solution u is a product of these along the axes. Each is 0 at both walls, and comes with
/// its second derivative.
#[device]
fn factors([z, y, x]: [f64; 3]) -> [(f64, f64); 3] {
    let (growth, wave) = (z.exp(), (2.0 * PI * y).sin());
    [
        (z * (1.0 - z) * growth, -z * (3.0 + z) * growth),
        (wave, -4.0 * PI * PI * wave),
        (x * (1.0 - x * x), -6.0 * x),
    ]
}

/// u and -∇²u at a cell, where cells lie `h` apart and the first is `h` from the wall.
#[device]
fn exact(cell: [usize; 3], h: f64) -> (f64, f64) {
    let [(a, aa), (b, bb), (c, cc)] = factors(cell.map(|index| (index + 1) as f64 * h));
    (a * b * c, -(aa * b * c + a * bb * c + a * b * cc))
}

#[derive(Debug)]
struct Outcome {
    iterations: usize,
    seconds: f64,
    /// The largest difference from the exact solution.
    error: f64,
}

fn solve<T: Real, B: GpuBackend>(
    stream: &Stream<B>,
    edge: usize,
    tolerance: f64,
) -> Result<Outcome> {
    let (shape, h) = ([edge; 3], 1.0 / (edge as f64 + 1.0));
    let mut b = Grid::<T, 3, B>::zeros(stream, shape)?;
    stream.for_each(
        (b.view_mut(), indices(shape)),
        kernel!(|(b, cell)| *b = T::from_f64(h * h * exact(cell, h).1)),
    )?;

    let mut solver = Solver::new(stream, shape)?;
    let mut run = |most| solver.solve(stream, &b, T::from_f64(tolerance), most)?.get(stream);
    // The first solve compiles the kernels.
    run(1)?;
    let start = Instant::now();
    let (iterations, seconds) = (run(20 * edge)?, start.elapsed().as_secs_f64());

    let error = stream.reduce(
        (solver.x.grid(shape)?, indices(shape)),
        Max,
        kernel!(|(x, cell)| (x.to_f64() - exact(cell, h).0).abs()),
    )?;
    Ok(Outcome { iterations, seconds, error })
}

/// The stencil's error falls with h², and for this solution stays below this times h².
const ERROR_FACTOR: f64 = 0.5;

fn is_accurate(outcome: &Outcome, edge: usize) -> bool {
    outcome.error <= ERROR_FACTOR / (edge as f64 + 1.0).powi(2)
}

fn run(edge: usize) -> Result<bool> {
    let device = anygpu::open()?;
    println!("{edge}³ cells on {device}");
    let single = solve::<f32, _>(device.stream(), edge, 1e-6)?;
    let double = solve::<f64, _>(device.stream(), edge, 1e-10)?;
    for (name, Outcome { iterations, seconds, error }) in [("f32", &single), ("f64", &double)] {
        let each = 1e6 * seconds / *iterations as f64;
        println!("{name}: {iterations} iterations of {each:.1} µs, and an error of {error:.2e}");
    }
    Ok(is_accurate(&double, edge))
}

fn main() -> ExitCode {
    let edge = std::env::args().nth(1).unwrap_or("64".to_owned()).parse();
    let problem = match edge.map(|edge: std::num::NonZeroUsize| run(edge.get())) {
        Ok(Ok(true)) => return ExitCode::SUCCESS,
        Ok(Ok(false)) => "the error is larger than the stencil accounts for".to_owned(),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "usage: poisson [CELLS ALONG AN EDGE, AT LEAST 1]".to_owned(),
    };
    eprintln!("{problem}");
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converges<B: GpuBackend>() -> Result<()> {
        let device = Device::<B>::open(0)?;
        let [coarse, fine] = [7, 15].map(|edge| solve::<f64, B>(device.stream(), edge, 1e-10));
        let (coarse, fine, single) = (coarse?, fine?, solve::<f32, B>(device.stream(), 15, 1e-6)?);
        assert!(is_accurate(&fine, 15) && is_accurate(&single, 15), "{coarse:?} {single:?}");
        assert!((3.8..4.4).contains(&(coarse.error / fine.error)), "{coarse:?} {fine:?}");
        assert!((20..100).contains(&fine.iterations) && single.iterations < fine.iterations);

        let mut solver = Solver::<f64, B>::new(device.stream(), [4; 3])?;
        let nothing = device.stream().zeros(64)?;
        assert_eq!(solver.solve(device.stream(), &nothing, 1e-6, 9)?.get(device.stream())?, 0);
        Ok(())
    }

    #[test]
    fn the_error_falls_with_the_square_of_the_spacing() -> Result<()> {
        converges::<Host>()
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn the_gpu_agrees() -> Result<()> {
        converges::<Cuda>()
    }
}
