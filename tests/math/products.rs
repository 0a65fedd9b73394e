//! Matrix and matrix-vector products.

use anygpu::math::{self, Matrix};
use anygpu::prelude::*;
use anygpu::{Grid, GridView, Result};
use fastrand::Rng;
use num_complex::{Complex, Complex32, Complex64};

use crate::model;
use crate::rig::{Array, Held, Number, PLACES, assert_close, assert_refused};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Plain,
    Transposed,
    Adjoint,
}

const FORMS: [Form; 3] = [Form::Plain, Form::Transposed, Form::Adjoint];

/// What a device found for `alpha * a @ b + beta * before`. A vector is a matrix of one column.
pub struct Product {
    pub what: String,
    pub tolerance: f64,
    pub forms: [Form; 2],
    pub alpha: Complex64,
    pub beta: Complex64,
    pub a: Array,
    pub b: Array,
    pub before: Array,
    pub found: Array,
}

fn matrix<T, B>(view: GridView<'_, T, 4, B>, form: Form) -> Matrix<'_, T, B> {
    match form {
        Form::Plain => view.into(),
        Form::Transposed => math::transposed(view),
        Form::Adjoint => math::adjoint(view),
    }
}

fn without_last_axis(array: &Array) -> Array {
    let [p, q, length, _] = array.shape;
    Array { shape: [1, p, q, length], cells: array.cells.clone() }
}

/// One product of random sizes and places, through `gemv` if the right factor has no form.
fn sample<T: Number, B: GpuBackend>(
    stream: &Stream<B>,
    random: &mut Rng,
    (left, right): (Form, Option<Form>),
) -> Result<Product> {
    let [rows, depth, columns] =
        [(); 3].map(|()| [0, 1, 1, 2, 3, 5, 5, 8, 17, 17][random.usize(..10)]);
    let columns = if right.is_some() { columns } else { 1 };
    let counts = [(); 2].map(|()| [1, 1, 2, 3][random.usize(..4)]);
    let forms = [left, right.unwrap_or(Form::Plain)];
    let [a, b] =
        [(forms[0], rows, depth), (forms[1], depth, columns)].map(|(form, down, across)| {
            let [p, q] = counts.map(|count| if random.u8(..4) == 0 { 1 } else { count });
            let shape =
                if form == Form::Plain { [p, q, down, across] } else { [p, q, across, down] };
            Array::random::<T>(random, shape)
        });
    let before = Array::random::<T>(random, [counts[0], counts[1], rows, columns]);
    let factors = Array::random::<T>(random, [1, 1, 1, 2]).cells;
    let (alpha, beta) = (T::narrowed(factors[0]), T::narrowed(factors[1]));
    let places = [(); 3].map(|()| PLACES[random.usize(..3)]);
    let (item, shapes) = (std::any::type_name::<T>(), [a.shape, b.shape, before.shape]);
    let what = format!("{item} {left:?} by {right:?}, {shapes:?} at {places:?}");

    let held_a = Held::<T, 4, B>::new(stream, &a, places[0])?;
    let cells = if let Some(right) = right {
        let held_b = Held::<T, 4, B>::new(stream, &b, places[1])?;
        let mut out = Held::<T, 4, B>::new(stream, &before, places[2])?;
        held_a.read(|a| {
            held_b.read(|b| {
                let (a, b) = (matrix(a, left), matrix(b, right));
                out.write(|out| math::gemm(stream, out, alpha, a, b, beta))
            })
        })?;
        assert_eq!(held_b.array(stream)?, b, "{what}");
        out.array(stream)?.cells
    } else {
        let x = Held::<T, 3, B>::new(stream, &without_last_axis(&b), places[1])?;
        let mut out = Held::<T, 3, B>::new(stream, &without_last_axis(&before), places[2])?;
        held_a.read(|a| {
            x.read(|x| out.write(|out| math::gemv(stream, out, alpha, matrix(a, left), x, beta)))
        })?;
        out.array(stream)?.cells
    };
    assert_eq!(held_a.array(stream)?, a, "{what}");
    let (found, tolerance) = (Array { shape: before.shape, cells }, T::TOLERANCE);
    let (alpha, beta) = (factors[0], factors[1]);
    Ok(Product { what, tolerance, forms, alpha, beta, a, b, before, found })
}

/// Every type with every pair of forms, some times over.
pub fn samples<B: GpuBackend>(stream: &Stream<B>, rounds: usize) -> Result<Vec<Product>> {
    let (mut random, mut all) = (Rng::with_seed(19), Vec::new());
    let rights = FORMS.map(Some).into_iter().chain([None, None]);
    let pairs = rights.flat_map(|right| FORMS.map(|left| (left, right)));
    for forms in std::iter::repeat_n(pairs, rounds).flatten() {
        all.push(sample::<f32, B>(stream, &mut random, forms)?);
        all.push(sample::<f64, B>(stream, &mut random, forms)?);
        all.push(sample::<Complex32, B>(stream, &mut random, forms)?);
        all.push(sample::<Complex64, B>(stream, &mut random, forms)?);
    }
    Ok(all)
}

pub fn products_match_the_model<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    for product in samples(stream, 8)? {
        assert_close(&product.found, &model::product(&product), product.tolerance, &product.what);
    }
    Ok(())
}

pub fn zero_factors_drop_their_terms<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let filled = |value: f64| Grid::upload(stream, [2, 2], &[value; 4]);
    let (ones, nans, mut out) = (filled(1.0)?, filled(f64::NAN)?, filled(f64::NAN)?);
    math::matmul(stream, &mut out, &ones, &ones)?;
    math::gemm(stream, &mut out, 0.0, &nans, &nans, 3.0)?;
    assert_eq!(stream.download(&out)?, [6.0; 4]);

    let (x, mut y) = (stream.upload(&[1.0; 2])?, stream.upload(&[f64::NAN; 2])?);
    math::matvec(stream, &mut y, &ones, &x)?;
    math::gemv(stream, &mut y, -0.0, &nans, &x, 2.0)?;
    assert_eq!(stream.download(&y)?, [4.0; 2]);

    // A sum of no terms is zero, whatever the output held.
    let (empty, mut out) = (Grid::<f64, 2, B>::zeros(stream, [2, 0])?, filled(f64::NAN)?);
    math::matmul(stream, &mut out, &empty, math::transposed(&empty))?;
    assert_eq!(stream.download(&out)?, [0.0; 4]);
    Ok(())
}

/// TF32 would round the left factor to 1.
pub fn singles_keep_all_their_bits<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    fn check<T: Number, B: GpuBackend>(stream: &Stream<B>, side: usize) -> Result<()> {
        let fine = Complex::from(1.0 + 0.5f64.powi(20));
        let diagonal = |at: usize| T::narrowed(f64::from(at.is_multiple_of(side + 1)).into());
        let a = Grid::upload(stream, [side; 2], &vec![T::narrowed(fine); side * side])?;
        let b = Grid::upload(stream, [side; 2], &Vec::from_iter((0..side * side).map(diagonal)))?;
        let mut out = Grid::zeros(stream, [side; 2])?;
        math::matmul(stream, &mut out, &a, &b)?;
        assert!(stream.download(&out)?.iter().all(|cell| cell.widened() == fine));
        Ok(())
    }
    let side = if stream.device().info().is_cpu { 32 } else { 512 };
    check::<f32, B>(stream, side)?;
    check::<Complex32, B>(stream, side)
}

/// Several threads share each of these on the CPU. The last has more matrices than a GPU's grid has
/// planes.
pub fn large_products_are_exact<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    for [count, rows, depth, columns] in [[1, 41, 300, 350], [3, 151, 100, 97], [70_000, 2, 2, 1]] {
        let whole = |len, period| Vec::from_iter((0..len).map(|at: usize| (at % period) as f32));
        let (a, b) = (whole(count * rows * depth, 7), whole(count * depth * columns, 11));
        let left = Grid::upload(stream, [count, rows, depth], &a)?;
        let right = Grid::upload(stream, [count, depth, columns], &b)?;
        let mut out = Grid::zeros(stream, [count, rows, columns])?;
        math::matmul(stream, &mut out, &left, &right)?;
        for (at, found) in stream.download(&out)?.into_iter().enumerate().step_by(13) {
            let (line, matrix) = (at / columns, at / columns / rows);
            let term = |k| a[line * depth + k] * b[(matrix * depth + k) * columns + at % columns];
            assert_eq!(found, (0..depth).map(term).sum::<f32>(), "cell {at} of {count} x {rows}");
        }
    }
    Ok(())
}

pub fn bad_products_are_refused<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let grid = |shape| Grid::<f32, 3, B>::zeros(stream, shape);
    let mut out = Grid::upload(stream, [2, 2, 4], &[7.0f32; 16])?;
    for (a, b, words) in [
        (
            [2, 2, 3],
            [2, 5, 4],
            "[2, 2, 3] by [2, 5, 4] into [2, 2, 4]: the inner lengths, 3 and 5,",
        ),
        ([2, 1, 3], [2, 3, 4], "the product has 1 rows, and the output 2"),
        ([2, 2, 3], [2, 3, 5], "the product has 5 columns, and the output 4"),
        ([2, 2, 3], [3, 3, 4], "a factor is a stack of 3, and the output of 2"),
        ([0, 2, 3], [2, 3, 4], "a factor is a stack of 0"),
    ] {
        assert_refused(math::matmul(stream, &mut out, &grid(a)?, &grid(b)?), "matmul", words);
    }
    let (a, line) = (grid([2, 2, 3])?, Grid::<f32, 1, B>::zeros(stream, [3])?);
    let refused = math::gemm(stream, &mut out, 1.0, math::transposed(&a), &a, 1.0);
    assert_refused(refused, "gemm", "[2, 2, 3] transposed by");
    assert_refused(math::matmul(stream, &mut out, &a, &line), "matmul", "`matvec` takes vectors");
    assert_refused(math::matvec(stream, &mut out, &a, &line), "matvec", "2 rows, and the output 4");
    let deep = Grid::<f32, 4, B>::zeros(stream, [1, 1, 1, 3])?;
    assert_refused(math::gemv(stream, &mut out, 1.0, &a, &deep, 0.0), "gemv", "at most three axes");

    let other = Device::new(B::open(0).unwrap())?;
    let foreign = Grid::zeros(other.stream(), [3, 4])?;
    assert_refused(math::matmul(stream, &mut out, &a, &foreign), "matmul", "another device");
    assert_eq!(stream.download(&out)?, [7.0; 16]);

    let (floats, mut y) = (stream.zeros::<f32>(3)?, stream.zeros::<Complex32>(1)?);
    let odd = floats.slice(1..)?;
    let odd = odd.cast::<Complex32>()?;
    let refused = math::matvec(stream, &mut y, odd.grid([1, 1])?, &odd);
    assert_refused(refused, "matvec", "the matrix is not aligned to 8 bytes");
    Ok(())
}

mod cuda {
    use super::*;

    #[test]
    #[ignore = "needs an NVIDIA GPU and cuBLAS"]
    fn the_environment_cannot_force_tf32() {
        let body = || singles_keep_all_their_bits(Device::<Cuda>::open(0)?.stream());
        let variables = [("NVIDIA_TF32_OVERRIDE", "1")];
        if let Some(ending) = crate::child::run(&variables, || body().unwrap()) {
            ending.assert_passed();
        }
    }
}
