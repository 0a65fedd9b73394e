//! Products and transforms beside bare cuBLAS and cuFFT, interleaved in one run on the same arrays.
//!
//! Usage: `cargo bench --features math --bench math -- [products|transforms|small|huge]...`
//!
//! It needs an NVIDIA GPU with 16 GiB, and `nvcc` or a build of `peers/math.cu` in `MATH_PEER`.

mod peer;
#[path = "../support/mod.rs"]
mod support;

use std::any::type_name;

use anygpu::Grid;
use anygpu::math::{self, Fft, MatrixElement, Norm};
use anygpu::prelude::*;
use num_complex::{Complex, Complex32, Complex64};
use peer::{Peer, check};
use support::{Figure, Result, interleave, queued, time, wanted};

const ROUNDS: usize = 7;
/// A round also starts the GPU and waits for it, which at this length is lost in its time.
const SECONDS_FOR_A_ROUND: f64 = 16e-3;

/// `cufftType`'s complex, real forward and real inverse transforms, in single precision.
const CUFFT_TYPES: [i32; 3] = [0x29, 0x2a, 0x2c];
/// What double precision adds to each.
const CUFFT_DOUBLE: i32 = 0x40;

fn main() -> Result {
    // SAFETY: no other thread has started.
    unsafe { std::env::set_var("NVCC_APPEND_FLAGS", "-lcublas -lcufft") };
    let device = Device::<Cuda>::open(0)?;
    let bench = Bench { stream: device.stream(), peer: Peer::load()? };
    println!(
        "{device}\n\n| Work | anygpu | Peer | Its figure | Speed over the peer |\n|---|---|---|---|---|"
    );
    if wanted("products") {
        bench.products::<f32, f32>(4096)?;
        bench.products::<f64, f64>(4096)?;
        bench.products::<Complex32, f32>(2048)?;
        bench.products::<Complex64, f64>(2048)?;
    }
    if wanted("transforms") {
        for (shape, rank) in [([1, 4096, 4096], 1), ([1, 4096, 4096], 2), ([256; 3], 3)] {
            bench.transforms::<f32>(shape, rank)?;
            bench.transforms::<f64>(shape, rank)?;
        }
    }
    if wanted("small") {
        bench.product::<f32, f32>(1, 64, 64)?;
        bench.product::<f32, f32>(1, 512, 512)?;
        bench.transforms::<f32>([1, 64, 64], 2)?;
        bench.transforms::<f32>([1, 1024, 1024], 2)?;
    }
    if wanted("huge") {
        bench.product::<f32, f32>(1, 9000, 9000)?;
        bench.transforms::<f32>([560; 3], 3)?;
    }
    Ok(())
}

struct Bench<'a> {
    stream: &'a Stream<Cuda>,
    peer: Peer,
}

impl Bench<'_> {
    /// A grid of `T`, whose parts are `R`. Zeros would draw less power, and so flatter both sides.
    fn grid<T: Pod, R: Real>(&self, shape: [usize; 3]) -> Result<Grid<T, 3, Cuda>> {
        let mut grid = Grid::zeros(self.stream, shape)?;
        let mut parts = grid.cast_mut::<R>()?;
        let places = 0..parts.len();
        self.stream.for_each(
            (&mut *parts, places),
            kernel!(|(part, at)| *part = R::from_f64((at as f64).sin())),
        )?;
        Ok(grid)
    }

    /// Times `ours`, and `theirs` beside it.
    fn compare(
        &self,
        mut ours: impl FnMut() -> anygpu::Result<()>,
        theirs: impl FnMut() -> Result,
    ) -> Result<[Figure; 2]> {
        let (mut ours, finish) = (|| Ok(ours()?), || Ok(self.stream.synchronize()?));
        time(1, &mut ours, finish)?;
        let count = (SECONDS_FOR_A_ROUND / time(2, &mut ours, finish)?).ceil() as usize;
        let mut theirs = queued(count, theirs, || check((self.peer.finish)()));
        interleave(ROUNDS, [&mut queued(count, ours, finish), &mut theirs])
    }

    fn products<T: MatrixElement, R: Real>(&self, side: usize) -> Result {
        self.product::<T, R>(1, side, side)?;
        self.product::<T, R>(4096, 64, 64)?;
        self.product::<T, R>(1, 4 * side, 1)?;
        self.product::<T, R>(1024, 256, 1)
    }

    /// `count` square matrices, each times another or with one column times a vector.
    fn product<T: MatrixElement, R: Real>(
        &self,
        count: usize,
        side: usize,
        columns: usize,
    ) -> Result {
        let a = self.grid::<T, R>([count, side, side])?;
        let b = self.grid::<T, R>([count, side, columns])?;
        let mut out = self.grid::<T, R>([count, side, columns])?;
        let is_complex = size_of::<T>() > size_of::<R>();
        let format = 2 * i32::from(is_complex) + i32::from(size_of::<R>() == 8);
        let arrays = [&out, &a, &b].map(|grid| grid.device_ptr());
        let vectors = [count, side];
        let ours = || match columns {
            1 => math::matvec(self.stream, out.grid_mut(vectors)?, &a, b.grid(vectors)?),
            _ => math::matmul(self.stream, &mut out, &a, &b),
        };
        let [n, m, k] = [count, side, columns].map(|size| size as i32);
        // SAFETY: the arrays have those shapes, and each side waits for its work before the other runs.
        let theirs = || check(unsafe { (self.peer.product)(format, arrays.as_ptr(), n, m, k) });
        let name = if columns == 1 { "matvec" } else { "matmul" };
        let item = format!("{}{}", if is_complex { "complex " } else { "" }, type_name::<R>());
        row(&format!("{name}, {count} x {side}², {item}"), self.compare(ours, theirs)?, "cuBLAS");
        Ok(())
    }

    fn transforms<R: Real>(&self, shape: [usize; 3], rank: usize) -> Result {
        let half = [shape[0], shape[1], shape[2] / 2 + 1];
        let mut signal = self.grid::<R, R>(shape)?;
        let mut spectrum = self.grid::<Complex<R>, R>(half)?;
        let input = self.grid::<Complex<R>, R>(shape)?;
        let mut out = self.grid::<Complex<R>, R>(shape)?;
        let (stream, peer, fft) = (self.stream, &self.peer, Fft::new().last_axes(rank));
        let format = i32::from(size_of::<R>() == 8);
        let [complex, from_reals, to_reals] = CUFFT_TYPES.map(|kind| kind + format * CUFFT_DOUBLE);
        let sizes = shape.map(|size| size as i32);
        let (signals, lengths) = sizes.split_at(3 - rank);
        let (cells, factor) = (signal.len(), 1.0 / f64::from(lengths.iter().product::<i32>()));
        let [complexes, reals] =
            [(out.device_ptr(), input.device_ptr()), (spectrum.device_ptr(), signal.device_ptr())];

        // SAFETY: there are so many lengths.
        let plan = |kind| unsafe {
            check((peer.make_plan)(kind, rank as i32, lengths.as_ptr(), signals.iter().product()))
        };
        // SAFETY: the arrays have the plan's shapes, and each side waits before the other runs.
        let bare =
            |kind, (to, from), sign| check(unsafe { (peer.transform)(kind, to, from, sign) });
        // SAFETY: as above, and the array has so many floats.
        let scale =
            |to, floats: usize| check(unsafe { (peer.scale)(format, to, floats as i64, factor) });
        let show = |name: &str, figures, peer| {
            row(&format!("{name}, {rank}-D of {shape:?}, {}", type_name::<R>()), figures, peer);
        };

        plan(complex)?;
        let ours = || fft.forward(stream, &mut out, &input);
        show("forward", self.compare(ours, || bare(complex, complexes, -1))?, "cuFFT");
        let inverse = || bare(complex, complexes, 1);
        let ours = || fft.norm(Norm::Forward).inverse(stream, &mut out, &input);
        show("inverse, not scaled", self.compare(ours, inverse)?, "cuFFT");
        let mut ours = || fft.inverse(stream, &mut out, &input);
        let scaled = || inverse().and_then(|()| scale(complexes.0, 2 * cells));
        show("inverse", self.compare(&mut ours, scaled)?, "cuFFT, then scal");
        show("inverse", self.compare(ours, inverse)?, "cuFFT, not scaled");

        plan(from_reals)?;
        let ours = || fft.real_forward(stream, &mut spectrum, &signal);
        show("real forward", self.compare(ours, || bare(from_reals, reals, -1))?, "cuFFT");

        // The peer overwrites its input here, and anygpu keeps it.
        plan(to_reals)?;
        let inverse = || bare(to_reals, (reals.1, reals.0), 1);
        let mut ours = || fft.real_inverse(stream, &mut signal, &spectrum);
        let scaled = || inverse().and_then(|()| scale(reals.1, cells));
        show("real inverse", self.compare(&mut ours, scaled)?, "cuFFT, then scal");
        show("real inverse", self.compare(ours, inverse)?, "cuFFT, not scaled");
        Ok(())
    }
}

fn row(work: &str, [ours, theirs]: [Figure; 2], peer: &str) {
    println!("| {work} | {ours} | {peer} | {theirs} | {:.3} |", theirs.seconds / ours.seconds);
}
