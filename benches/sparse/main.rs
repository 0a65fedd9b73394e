//! The sparse product beside cuSPARSE on an NVIDIA GPU and beside rayon on the CPU, and the transpose
//! beside a plain copy.
//!
//! Usage: `cargo bench --bench sparse -- [cusparse] [transpose] [rayon] [cpu-transpose]`

mod cusparse;
mod matrices;
#[path = "../support/mod.rs"]
mod support;

use std::any::type_name;

use anygpu::Grid;
use anygpu::algo::{self, Code, Number, Operator};
use anygpu::prelude::*;
use rayon::prelude::*;

use cusparse::{ALGORITHMS, Cusparse};
use matrices::{PATTERNS, Pattern, random};
use support::{Result, blocking, interleave, queued, wanted};

const ROUNDS: usize = 7;
const CALLS: usize = 10;
/// The matrices have the cubes of these as their numbers of rows.
const GPU_SIDES: [usize; 2] = [120, 260];
const CPU_SIDE: usize = 100;

fn main() -> Result {
    if wanted("cusparse") {
        let device = Device::<Cuda>::open(0)?;
        let cusparse = Cusparse::load(device.stream())?;
        println!("{}, cuSPARSE {}, preprocessed.\n", device.info().name, cusparse.version()?);
        println!("| Matrix | Entries | anygpu | ALG1 | ALG2 | Speed over the better |");
        println!("|---|---|---|---|---|---|");
        for (pattern, side) in PATTERNS.iter().flat_map(|it| GPU_SIDES.map(|side| (it, side))) {
            beside_cusparse::<f32>(device.stream(), &cusparse, pattern, side)?;
            beside_cusparse::<f64>(device.stream(), &cusparse, pattern, side)?;
        }
    }
    if wanted("transpose") {
        support::table_header();
        transposes(Device::<Cuda>::open(0)?.stream(), 8192)?;
    }
    if wanted("rayon") {
        let device = Device::<Host>::open(0)?;
        support::table_header();
        PATTERNS.iter().try_for_each(|pattern| beside_rayon(device.stream(), pattern))?;
    }
    if wanted("cpu-transpose") {
        support::table_header();
        transposes(Device::<Host>::open(0)?.stream(), 4096)?;
    }
    Ok(())
}

fn beside_cusparse<T: Real + Number>(
    stream: &Stream<Cuda>,
    cusparse: &Cusparse,
    pattern: &Pattern,
    side: usize,
) -> Result {
    let (matrix, rows) = (pattern.build::<T, _>(stream, side)?, side.pow(3));
    let (x, mut ours, theirs) = (random(stream, rows)?, stream.zeros(rows)?, stream.zeros(rows)?);
    // SAFETY: each round waits for the stream, and the arrays outlive them all.
    let prepare = |algorithm| unsafe { cusparse.prepare(stream, &theirs, &matrix, &x, algorithm) };
    let (first, second) = (prepare(ALGORITHMS[0])?, prepare(ALGORITHMS[1])?);
    // The stream cannot know of the library's work otherwise.
    let finish = || Ok(stream.external(&[], drop).and_then(|()| stream.synchronize())?);
    let [own, first, second] = interleave(
        ROUNDS,
        [
            &mut queued(CALLS, || Ok(algo::spmv(stream, &mut ours, &matrix, &x)?), finish),
            &mut queued(CALLS, || first.queue(), finish),
            &mut queued(CALLS, || second.queue(), finish),
        ],
    )?;

    let error = Code::new("fabs(a[i] - b[i]) / (b[i] + 1)").reads("a", &ours).reads("b", &theirs);
    // SAFETY: each point reads its own items.
    let error = unsafe { algo::map_reduce(stream, rows, &error, &Operator::<f64>::max_or_nan())? };
    assert!(error < 1e-4, "the products differ by {error}");
    let speed = first.seconds.min(second.seconds) / own.seconds;
    let (name, item, millions) =
        (pattern.name, type_name::<T>(), matrix.values().len() / 1_000_000);
    println!("| {name}, {item} | {millions} M | {own} | {first} | {second} | **{speed:.2}** |");
    Ok(())
}

fn beside_rayon(stream: &Stream<Host>, pattern: &Pattern) -> Result {
    let (matrix, rows) = (pattern.build::<f64, _>(stream, CPU_SIDE)?, CPU_SIDE.pow(3));
    let (x, mut y) = (random(stream, rows)?, stream.zeros(rows)?);
    let (offsets, columns) =
        (stream.download(matrix.offsets())?, stream.download(matrix.columns())?);
    let (values, host_x) = (stream.download(matrix.values())?, stream.download(&x)?);
    let mut host_y = vec![0.0; rows];
    let by_rows = || {
        host_y.par_iter_mut().zip(offsets.par_windows(2)).for_each(|(y, ends)| {
            let row = ends[0] as usize..ends[1] as usize;
            let entries = values[row.clone()].iter().zip(&columns[row]);
            *y = entries.map(|(value, &column)| value * host_x[column as usize]).sum();
        });
        Ok(())
    };
    let product = || Ok(algo::spmv(stream, &mut y, &matrix, &x)?);
    let finish = || Ok(stream.synchronize()?);
    let [ours, theirs] =
        interleave(ROUNDS, [&mut queued(2, product, finish), &mut blocking(2, by_rows)])?;
    let agree = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-10 * b;
    assert!(stream.download(&y)?.iter().zip(&host_y).all(agree), "the products differ");
    support::row(&format!("{}, f64", pattern.name), ours, "rayon, by rows", theirs);
    Ok(())
}

fn transposes<B: GpuBackend>(stream: &Stream<B>, side: usize) -> Result {
    let long = side * side / 3;
    for shape in [[side, side], [side + 1, side - 1], [long, 3], [3, long]] {
        beside_a_copy::<f32, B>(stream, shape)?;
        beside_a_copy::<f64, B>(stream, shape)?;
    }
    Ok(())
}

fn beside_a_copy<T: Real, B: GpuBackend>(
    stream: &Stream<B>,
    [rows, columns]: [usize; 2],
) -> Result {
    let x = Grid::from_buffer(random::<T, B>(stream, rows * columns)?, [rows, columns])?;
    let (mut turned, mut copy) = (Grid::zeros(stream, [columns, rows])?, stream.zeros(x.len())?);
    let finish = || Ok(stream.synchronize()?);
    let [ours, theirs] = interleave(
        ROUNDS,
        [
            &mut queued(CALLS, || Ok(algo::transpose(stream, &mut turned, &x)?), finish),
            &mut queued(CALLS, || Ok(stream.copy(&mut copy, &x)?), finish),
        ],
    )?;
    let work = format!("Transpose {rows} x {columns}, {}", type_name::<T>());
    support::bandwidth_row(&work, 2 * x.len() * size_of::<T>(), ours, "a copy", theirs);
    Ok(())
}
