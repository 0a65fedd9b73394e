//! Fourier transforms.

use std::f64::consts::TAU;

use anygpu::math::{self, Fft, Norm};
use anygpu::prelude::*;
use anygpu::{Grid, Result};
use fastrand::Rng;
use num_complex::{Complex, Complex32, Complex64};

use crate::model;
use crate::rig::{Array, Held, Number, PLACES, Place, assert_close, assert_refused};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Forward,
    Inverse,
    ForwardInPlace,
    InverseInPlace,
    RealForward,
    RealInverse,
}

const KINDS: [Kind; 6] = [
    Kind::Forward,
    Kind::Inverse,
    Kind::ForwardInPlace,
    Kind::InverseInPlace,
    Kind::RealForward,
    Kind::RealInverse,
];

/// What a device found for a transform over the last `rank` axes.
pub struct Transform {
    pub what: String,
    pub tolerance: f64,
    pub kind: Kind,
    pub rank: usize,
    pub norm: Norm,
    pub input: Array,
    pub found: Array,
}

/// Signals' shapes, each with the number of axes to transform. There are even, odd and prime
/// lengths, axes of one cell in every place, and a stack with no signals.
const SHAPES: [([usize; 4], usize); 17] = [
    ([1, 1, 1, 1], 1),
    ([1, 1, 3, 2], 1),
    ([1, 1, 1, 64], 1),
    ([2, 1, 3, 15], 1),
    ([1, 1, 2, 131], 1),
    ([1, 0, 2, 4], 1),
    ([1, 1, 4, 6], 2),
    ([1, 3, 5, 7], 2),
    ([1, 1, 3, 38], 2),
    ([1, 2, 6, 1], 2),
    ([1, 2, 1, 5], 2),
    ([1, 4, 4, 8], 3),
    ([2, 3, 6, 5], 3),
    ([1, 5, 2, 2], 3),
    ([1, 3, 1, 4], 3),
    ([1, 2, 3, 1], 3),
    ([2, 1, 1, 1], 3),
];

/// Returns the input and the output of `call`, and asserts that it keeps its input.
fn apart<O: Number, I: Number, B: GpuBackend>(
    stream: &Stream<B>,
    random: &mut Rng,
    [(out_shape, out_place), (shape, place)]: [([usize; 4], Place); 2],
    call: impl FnOnce(anygpu::GridViewMut<'_, O, 4, B>, anygpu::GridView<'_, I, 4, B>) -> Result<()>,
) -> Result<(Array, Array)> {
    let input = Array::random::<I>(random, shape);
    let held = Held::new(stream, &input, place)?;
    let mut out = Held::new(stream, &Array::random::<O>(random, out_shape), out_place)?;
    held.read(|input| out.write(|out| call(out, input)))?;
    assert_eq!(held.array(stream)?, input, "the input of {shape:?} at {place:?} changed");
    Ok((input, out.array(stream)?))
}

fn sample<T: Real + Number, B: GpuBackend>(
    stream: &Stream<B>,
    random: &mut Rng,
    (shape, rank): ([usize; 4], usize),
    kind: Kind,
) -> Result<Transform> {
    let norm = [Norm::Backward, Norm::Ortho, Norm::Forward][random.usize(..3)];
    let fft = Fft::new().last_axes(rank).norm(norm);
    let [to, from] = [(); 2].map(|()| PLACES[random.usize(..3)]);
    let half = [shape[0], shape[1], shape[2], shape[3] / 2 + 1];
    let alike = [(shape, to), (shape, from)];
    let (input, found) = match kind {
        Kind::Forward => apart(stream, random, alike, |o, i| fft.forward::<T, 4, B>(stream, o, i))?,
        Kind::Inverse => apart(stream, random, alike, |o, i| fft.inverse::<T, 4, B>(stream, o, i))?,
        Kind::RealForward => apart(stream, random, [(half, to), (shape, from)], |out, input| {
            fft.real_forward::<T, 4, B>(stream, out, input)
        })?,
        // The spectrum is random, so it has the parts that must be ignored.
        Kind::RealInverse => apart(stream, random, [(shape, to), (half, from)], |out, input| {
            fft.real_inverse::<T, 4, B>(stream, out, input)
        })?,
        Kind::ForwardInPlace | Kind::InverseInPlace => {
            let input = Array::random::<Complex<T>>(random, shape);
            let mut held = Held::<Complex<T>, 4, B>::new(stream, &input, to)?;
            held.write(|grid| match kind {
                Kind::ForwardInPlace => fft.forward_in_place(stream, grid),
                _ => fft.inverse_in_place(stream, grid),
            })?;
            (input, held.array(stream)?)
        }
    };
    let what = format!("{} {kind:?} {fft:?} of {shape:?}, {from:?} to {to:?}", T::CPP_NAME);
    Ok(Transform { what, tolerance: T::TOLERANCE, kind, rank, norm, input, found })
}

/// Every shape with every kind in both precisions, some times over. They need more plans than a
/// device keeps.
pub fn samples<B: GpuBackend>(stream: &Stream<B>, rounds: usize) -> Result<Vec<Transform>> {
    let (mut random, mut all) = (Rng::with_seed(19), Vec::new());
    for shape in SHAPES {
        for kind in std::iter::repeat_n(KINDS, rounds).flatten() {
            all.push(sample::<f32, B>(stream, &mut random, shape, kind)?);
            all.push(sample::<f64, B>(stream, &mut random, shape, kind)?);
        }
    }
    Ok(all)
}

pub fn transforms_match_the_model<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    for case in samples(stream, 3)? {
        assert_close(&case.found, &model::transform(&case), case.tolerance, &case.what);
    }
    Ok(())
}

pub fn ignored_parts_may_be_nan<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let parts = [(8.0, f32::NAN), (0.0, 0.0), (4.0, f32::INFINITY)];
    let spectrum = stream.upload(&parts.map(|(re, im)| Complex::new(re, im)))?;
    let mut signal = stream.zeros(4)?;
    math::irfftn(stream, &mut signal, &spectrum)?;
    assert_eq!(stream.download(&signal)?, [3.0, 1.0, 3.0, 1.0]);
    Ok(())
}

/// A plane wave has one coefficient. Threads share these on the CPU, and a GPU needs a work area.
pub fn large_transforms_are_right<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let on_a_gpu = [[1, 1, 1 << 21], [1, 1, 100_003], [1, 1031, 514], [96, 81, 128]];
    let is_cpu = stream.device().info().is_cpu;
    for shape @ [planes, rows, columns] in if is_cpu { vec![[37, 48, 75]] } else { on_a_gpu.into() }
    {
        let (count, half) = (planes * rows * columns, columns / 2 + 1);
        let waves = [planes / 2, rows / 3, 5];
        let wave = Vec::from_iter((0..count).map(|at| {
            let index = [at / columns / rows, at / columns % rows, at % columns];
            let turns = (0..3).map(|axis| (index[axis] * waves[axis]) as f64 / shape[axis] as f64);
            (TAU * turns.sum::<f64>()).cos()
        }));
        let mut signal = Grid::upload(stream, shape, &wave)?;
        let mut spectrum = Grid::zeros(stream, [planes, rows, half])?;
        math::rfftn(stream, &mut spectrum, &signal)?;
        assert_eq!(stream.download(&signal)?, wave);
        stream.fill(&mut signal, 0.0)?;
        math::irfftn(stream, &mut signal, &spectrum)?;

        let peak = (waves[0] * rows + waves[1]) * half + waves[2];
        for (at, found) in stream.download(&spectrum)?.into_iter().enumerate() {
            let expected = if at == peak { count as f64 / 2.0 } else { 0.0 };
            assert!((found - expected).norm() < 1e-6, "{shape:?}: cell {at} is {found}");
        }
        let back = stream.download(&signal)?;
        assert!(back.iter().zip(&wave).all(|(back, cell)| (back - cell).abs() < 1e-12));
    }
    Ok(())
}

/// The rows of the input and of the output alternate in memory.
pub fn halves_of_one_grid<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let cells = [1.0, 2.0, 0.0, 0.0, 3.0, 4.0, 0.0, 0.0].map(Complex64::from);
    let mut grid = Grid::upload(stream, [2, 4], &cells)?;
    let (mut left, mut right) = grid.view_mut().split_at(1, 2)?;
    math::fftn(stream, &mut right, &left)?;
    math::ifftn(stream, &mut left, &right)?;
    let expected = [1.0, 2.0, 10.0, -2.0, 3.0, 4.0, -4.0, 0.0].map(Complex64::from);
    assert_eq!(stream.download(&grid)?, expected);
    Ok(())
}

pub fn bad_transforms_are_refused<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let grid = |shape| Grid::<Complex32, 2, B>::zeros(stream, shape);
    let (mut out, mut real) = (grid([2, 3])?, Grid::<f32, 2, B>::zeros(stream, [2, 6])?);
    let words = "the input has the shape [3, 2], and the output [2, 3]";
    assert_refused(math::fftn(stream, &mut out, &grid([3, 2])?), "fftn", words);
    assert_refused(math::ifftn(stream, &mut out, &grid([3, 2])?), "ifftn", words);
    let words = "of the shape [2, 6] has the shape [2, 4], and this one has [2, 3]";
    assert_refused(math::rfftn(stream, &mut out, &real), "rfftn", words);
    assert_refused(math::irfftn(stream, &mut real, &out), "irfftn", words);
    for (count, words) in [(0, "one to three axes"), (3, "the last 3 axes of the shape [2, 3]")] {
        let refused = Fft::new().last_axes(count).forward_in_place(stream, &mut out);
        assert_refused(refused, "Fft::forward_in_place", words);
    }
    let refused = Fft::new().inverse_in_place(stream, &mut grid([0, 3])?);
    assert_refused(refused, "Fft::inverse_in_place", "an axis with no cells");
    let refused = Fft::new().forward_in_place(stream, out.grid_mut([1, 1, 2, 3])?);
    assert_refused(refused, "Fft::forward_in_place", "this one has 4; `Fft::last_axes`");

    let other = Device::new(B::open(0).unwrap())?;
    let foreign = Grid::zeros(other.stream(), [2, 3])?;
    assert_refused(
        Fft::new().forward(stream, &mut out, &foreign),
        "Fft::forward",
        "another device",
    );

    let floats = stream.zeros::<f32>(13)?;
    let odd = floats.slice(1..)?;
    let odd = odd.cast::<Complex32>()?;
    assert_refused(math::fftn(stream, &mut out, odd.grid([2, 3])?), "fftn", "an even float");
    Ok(())
}
