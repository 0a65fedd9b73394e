//! The long kernels. anygpu picks its own launch shapes, and CubeCL gets the best of several.

use std::any::type_name;

use anygpu::loops::Sum;
use anygpu::prelude::*;

use crate::bench::{Bench, Way};
use crate::peer::{self, Mode};
use crate::support::Result;

const ITEMS: usize = 1 << 28;
/// The border counts in, so that CubeCL's widest vectors divide a row.
const SIDE: usize = 512;

/// Two kinds of way, checked and unchecked, each with a way for each of `shapes`.
fn in_both_modes<'a, S: Copy + 'a>(
    shapes: &[S],
    describe: impl Fn(S) -> String,
    queue: &'a impl Fn(Mode, S),
) -> Vec<Vec<Way<'a>>> {
    let way = |mode, shape| -> Way<'a> {
        let work = move || {
            queue(mode, shape);
            Ok(())
        };
        (format!("{mode:?}, {}", describe(shape)), Box::new(work))
    };
    let ways = |mode| shapes.iter().map(|&shape| way(mode, shape)).collect();
    vec![ways(Mode::Checked), ways(Mode::Unchecked)]
}

pub fn triad(bench: &Bench) -> Result {
    let (stream, scale) = (bench.device.stream(), 0.5);
    let (b, c) = (bench.noise::<f64>(ITEMS, 999, 1)?, bench.noise::<f64>(ITEMS, 999, 2)?);
    let output = bench.peer.allocate::<f64>(ITEMS);
    let theirs =
        |mode, shape| bench.peer.triad(mode, shape, [&output, &b.theirs, &c.theirs], scale);
    let describe = |(width, units)| format!("vectors of {width}, {units} units a cube");
    bench.race(
        "Triad, 2^28 f64",
        &output,
        |a| stream.for_each((a, &*b.ours, &*c.ours), kernel!(|(a, b, c)| *a = b + scale * c)),
        in_both_modes(&[(1, 256), (2, 256), (2, 1024)], describe, &theirs),
    )
}

pub fn stencil<T: Real + peer::Float>(bench: &Bench) -> Result {
    let now = bench.noise::<T>(SIDE.pow(3), 999, 1)?;
    let output = bench.peer.allocate::<T>(SIDE.pow(3));
    let theirs = |mode, shape| bench.peer.stencil::<T>(mode, shape, [&output, &now.theirs], SIDE);
    let describe = |[across, down, width, depth]: [usize; 4]| {
        format!("{width} x {depth} cells a unit, {across} x {down} units a cube")
    };
    let width = 16 / size_of::<T>();
    let plain = [[64, 4, 1, 1], [128, 2, 1, 1]];
    let vectorised = [[32, 8, width, 1], [128, 2, width, 1], [32, 8, width, 4], [128, 2, width, 4]];
    let mut kinds = in_both_modes(&plain, describe, &theirs);
    kinds.extend(in_both_modes(&vectorised, describe, &theirs));
    bench.race(
        &format!("7-point stencil, {SIDE}³ {}", type_name::<T>()),
        &output,
        |next| laplacian(bench.device.stream(), next, &now.ours),
        kinds,
    )
}

fn laplacian<T: Real>(
    stream: &Stream<Cuda>,
    next: &mut Slice<T, Cuda>,
    now: &Slice<T, Cuda>,
) -> anygpu::Result<()> {
    stream.for_each(
        (next.grid_mut([SIDE; 3])?.interior(1), now.grid([SIDE; 3])?.windows::<1>()),
        kernel!(|(next, u)| {
            let around = u[[0, 0, -1]] + u[[0, 0, 1]] + u[[0, -1, 0]] + u[[0, 1, 0]];
            *next = around + u[[-1, 0, 0]] + u[[1, 0, 0]] - T::from_f64(6.0) * u[[0, 0, 0]];
        }),
    )
}

pub fn sum(bench: &Bench) -> Result {
    let (stream, peer) = (bench.device.stream(), &bench.peer);
    let items = bench.noise::<f32>(ITEMS, 1, 1)?;
    let (input, output) = (&items.theirs, &peer.allocate::<f32>(1));
    let whole = |cubes: u32| -> Way<'_> {
        let work = move || peer.shared_sum(output, input, cubes);
        (format!("`shared_sum`, {cubes} cubes"), Box::new(work))
    };
    let by_rows = |rows: usize| -> Way<'_> {
        let sums = peer.allocate::<f32>(rows);
        let work = move || peer.sum_rows(&sums, input).and_then(|()| peer.sum_rows(output, &sums));
        (format!("`reduce` twice, with {rows} rows"), Box::new(work))
    };
    bench.race(
        "Sum, 2^28 f32",
        output,
        |total| stream.reduce_into(total, &*items.ours, Sum, kernel!(|x| x)),
        vec![
            [1 << 10, 1 << 14, 1 << 15, 1 << 16, 1 << 17].map(whole).into(),
            [1 << 10, 1 << 13, 1 << 15].map(by_rows).into(),
        ],
    )
}
