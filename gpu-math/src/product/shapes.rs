//! Turns three grids into the strided stacks that BLAS multiplies. It touches no device.

use crate::MatrixElement;
use crate::cells::Frame;
use crate::element::Format;

/// How a product reads a matrix that is stored by rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    Transposed,
    Adjoint,
}

/// An element of any format, aligned as C aligns the largest.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Number([u8; 16]);

impl Number {
    pub fn of<T: MatrixElement>(value: T) -> Self {
        let mut bytes = [0; 16];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        Self(bytes)
    }

    pub fn get<T: bytemuck::Pod>(&self) -> T {
        bytemuck::pod_read_unaligned(&self.0[..size_of::<T>()])
    }

    fn is_zero(&self, format: Format) -> bool {
        match format {
            Format::F32 | Format::ComplexF32 => self.get::<[f32; 2]>() == [0.0; 2],
            Format::F64 | Format::ComplexF64 => self.get::<[f64; 2]>() == [0.0; 2],
        }
    }
}

impl Format {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 | Self::ComplexF32 => 8,
            Self::ComplexF64 => 16,
        }
    }
}

/// The matrices of one grid. The rows and columns are those that the product sees.
#[derive(Clone, Copy, Debug)]
pub struct Stack {
    first: usize,
    form: Form,
    rows: usize,
    columns: usize,
    row_stride: usize,
    /// The matrices along each of the two axes in front, and the items from one to the next.
    counts: [usize; 2],
    steps: [usize; 2],
}

impl Stack {
    pub fn of_matrices(frame: Frame, form: Form) -> Self {
        let ([counts @ .., height, width], [steps @ .., row_stride, _]) =
            (frame.shape, frame.strides);
        let (rows, columns) = if form == Form::Plain { (height, width) } else { (width, height) };
        // A lone matrix serves the whole stack.
        let steps = [0, 1].map(|axis| if counts[axis] == 1 { 0 } else { steps[axis] });
        Self { first: frame.first, form, rows, columns, row_stride, counts, steps }
    }

    /// Each line of a frame of at most three axes, as a matrix of one column.
    pub fn of_vectors(mut frame: Frame) -> Self {
        frame.shape.rotate_left(1);
        frame.strides.rotate_left(1);
        Self::of_matrices(frame, Form::Plain)
    }
}

/// Why the last two stacks cannot be multiplied into the first.
pub fn mismatch([out, a, b]: &[Stack; 3]) -> Option<String> {
    if a.columns != b.rows {
        return Some(format!("the inner lengths, {} and {}, differ", a.columns, b.rows));
    }
    if out.rows != a.rows {
        return Some(format!("the product has {} rows, and the output {}", a.rows, out.rows));
    }
    if out.columns != b.columns {
        let (needed, given) = (b.columns, out.columns);
        return Some(format!("the product has {needed} columns, and the output {given}"));
    }
    let mut counts =
        [a, b].into_iter().flat_map(|factor| factor.counts.into_iter().zip(out.counts));
    let (given, needed) = counts.find(|&(given, needed)| given != needed && given != 1)?;
    Some(format!("a factor is a stack of {given}, and the output of {needed}"))
}

/// The matrices that stand in one place of some [`Products`]. Strides count items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub first: usize,
    pub form: Form,
    /// From one stored row to the next.
    pub row_stride: usize,
    /// From one matrix to the next.
    pub step: usize,
}

/// `count` times `out = alpha * a @ b + beta * out`. Only `depth` may be 0.
#[derive(Clone, Copy, Debug)]
pub struct Products {
    pub format: Format,
    pub count: usize,
    pub rows: usize,
    pub columns: usize,
    /// The terms of each sum.
    pub depth: usize,
    pub alpha: Number,
    pub beta: Number,
    pub out: Operand,
    pub a: Operand,
    pub b: Operand,
}

/// The products of stacks that fit and whose output is not empty, in as few calls as BLAS allows.
pub fn products(
    format: Format,
    stacks: [Stack; 3],
    [alpha, beta]: [Number; 2],
) -> impl Iterator<Item = Products> {
    let [Stack { rows, columns, counts: [outer, inner], .. }, a, _] = stacks;
    let is_even = stacks.iter().all(|stack| stack.steps[0] == inner * stack.steps[1]);
    let (calls, count, stepped_axis) = match (outer, inner) {
        (_, 1) => (1, outer, 0),
        _ if is_even => (1, outer * inner, 1),
        _ => (outer, inner, 1),
    };
    let depth = if alpha.is_zero(format) { 0 } else { a.columns };
    let is_real = matches!(format, Format::F32 | Format::F64);
    (0..calls).map(move |call| {
        let [out, a, b] = stacks.map(|Stack { first, form, row_stride, steps, .. }| Operand {
            // An empty factor's place may be anywhere, and is never read.
            first: first.wrapping_add((call * steps[0]).wrapping_mul(format.bytes())),
            form: if is_real && form == Form::Adjoint { Form::Transposed } else { form },
            row_stride,
            step: steps[stepped_axis],
        });
        Products { format, count, rows, columns, depth, alpha, beta, out, a, b }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cells::dense;

    /// The number of products in each call, for an output of `counts` and a left factor of `left`.
    fn calls(counts: [usize; 2], left: [usize; 2]) -> Vec<usize> {
        let stack = |[outer, inner]: [usize; 2]| {
            Stack::of_matrices(dense(0, [outer, inner, 2, 2]), Form::Plain)
        };
        let all = products(Format::F32, [counts, left, counts].map(stack), [Number::of(1.0f32); 2]);
        all.map(|products| products.count).collect()
    }

    #[test]
    fn a_stack_is_one_call_if_its_steps_are_even() {
        assert_eq!(calls([2, 3], [2, 3]), [6]);
        assert_eq!(calls([2, 3], [1, 1]), [6]);
        assert_eq!(calls([2, 1], [2, 1]), [2]);
        assert_eq!(calls([1, 3], [1, 3]), [3]);
        assert_eq!(calls([2, 3], [1, 3]), [3, 3]);
    }
}
