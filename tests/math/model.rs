//! Products and transforms straight from their definitions.

use std::f64::consts::TAU;

use anygpu::math::Norm;
use num_complex::Complex64;

use crate::products::{Form, Product};
use crate::rig::Array;
use crate::transforms::{Kind, Transform};

pub fn product(Product { forms, alpha, beta, a, b, before, .. }: &Product) -> Array {
    let read = |matrix: &Array, form, [p, q, row, column]: [usize; 4]| match form {
        Form::Plain => matrix.at([p, q, row, column]),
        Form::Transposed => matrix.at([p, q, column, row]),
        Form::Adjoint => matrix.at([p, q, column, row]).conj(),
    };
    let depth = a.shape[if forms[0] == Form::Plain { 3 } else { 2 }];
    Array::from_fn(before.shape, |index @ [p, q, row, column]| {
        let term = |k| read(a, forms[0], [p, q, row, k]) * read(b, forms[1], [p, q, k, column]);
        alpha * (0..depth).map(term).sum::<Complex64>() + beta * before.at(index)
    })
}

/// The first `kept` sums along `axis`, for a signal of `length` whose cell `j` is `value(index, j)`.
fn along(
    shape: [usize; 4],
    (axis, length, kept): (usize, usize, usize),
    sign: f64,
    value: impl Fn([usize; 4]) -> Complex64,
) -> Array {
    let with = |mut index: [usize; 4], at| {
        index[axis] = at;
        index
    };
    Array::from_fn(with(shape, kept), |index| {
        let turn = |j: usize| (j * index[axis] % length) as f64 / length as f64;
        (0..length).map(|j| value(with(index, j)) * Complex64::cis(sign * TAU * turn(j))).sum()
    })
}

pub fn transform(Transform { kind, rank, norm, input, found, .. }: &Transform) -> Array {
    let is_inverse = matches!(kind, Kind::Inverse | Kind::InverseInPlace | Kind::RealInverse);
    let sign = if is_inverse { 1.0 } else { -1.0 };
    let mut array = input.clone();
    for axis in 4 - rank..3 {
        let length = array.shape[axis];
        array = along(array.shape, (axis, length, length), sign, |index| array.at(index));
    }
    let length = input.shape[3].max(found.shape[3]);
    let mut result = along(array.shape, (3, length, found.shape[3]), sign, |[p, q, r, j]| {
        if j < array.shape[3] {
            array.at([p, q, r, j])
        } else {
            array.at([p, q, r, length - j]).conj()
        }
    });
    let points = (length * input.shape[4 - rank..3].iter().product::<usize>()) as f64;
    let divisor = match (norm, is_inverse) {
        (Norm::Ortho, _) => points.sqrt(),
        (Norm::Backward, true) | (Norm::Forward, false) => points,
        _ => 1.0,
    };
    for cell in &mut result.cells {
        *cell = if *kind == Kind::RealInverse { cell.re.into() } else { *cell } / divisor;
    }
    result
}
