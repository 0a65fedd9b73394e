//! Products on the CPU, by matrixmultiply.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;

use gpu_core::backend::Outcome;
use gpu_core::host_memory;
use matrixmultiply::CGemmOption::Standard;
use matrixmultiply::{cgemm, dgemm, sgemm, zgemm};

use super::shapes::{Form, Operand, Products};
use crate::element::Format;
use crate::threads;

/// # Safety
/// The operands are in the host's memory. Nothing else writes them or reads the output meanwhile.
pub unsafe fn multiply(products: &Products, threads: usize) -> Outcome<()> {
    let mut products = *products;
    let Products { format, count, rows, columns, depth, .. } = products;
    let mut copies = Vec::new();
    for (factor, stored) in [(&mut products.a, [depth, rows]), (&mut products.b, [columns, depth])]
    {
        if factor.form == Form::Adjoint && depth > 0 {
            // SAFETY: the factor has that shape. The copies last until the end of this function.
            copies.push(unsafe { conjugate(factor, format, count, stored)? });
        }
    }
    // Threads share the longer side, so that even one row of a wide product keeps them all busy.
    if columns > rows {
        let [out, a, b] = [products.out, products.b, products.a].map(flipped);
        products = Products { rows: columns, columns: rows, out, a, b, ..products };
    }
    let height = products.rows;
    let operations = (count * rows * columns).saturating_mul(depth);
    threads::share(threads, count * height, operations, &|lines| {
        for matrix in lines.start / height..lines.end.div_ceil(height) {
            let top = matrix * height;
            let band = lines.start.saturating_sub(top)..height.min(lines.end - top);
            // SAFETY: the caller's promise, and no other thread has these rows.
            unsafe { multiply_band(&products, matrix, band) };
        }
        Ok(())
    })
}

fn flipped(operand: Operand) -> Operand {
    let form = if operand.form == Form::Plain { Form::Transposed } else { Form::Plain };
    Operand { form, ..operand }
}

/// matrixmultiply cannot conjugate, so this points `factor` at a conjugated copy, and returns that.
///
/// # Safety
/// `factor` has `count` complex matrices, whose stored shape is given and is not empty.
unsafe fn conjugate(
    factor: &mut Operand,
    format: Format,
    count: usize,
    [height, width]: [usize; 2],
) -> Outcome<Vec<u64>> {
    let count = if factor.step == 0 { 1 } else { count };
    let words = format.bytes() / size_of::<u64>();
    let signs: [u64; 2] = match format {
        Format::ComplexF32 => [bytemuck::cast([0.0f32, -0.0]); 2],
        _ => bytemuck::cast([0.0f64, -0.0]),
    };
    let mut copy = host_memory::with_capacity(count * height * width * words)?;
    for line in 0..count * height {
        let items = line / height * factor.step + line % height * factor.row_stride;
        let start = with_exposed_provenance_mut::<u64>(factor.first + items * format.bytes());
        // SAFETY: this is a row of the factor, whose numbers are aligned to their size.
        let row = unsafe { std::slice::from_raw_parts(start, width * words) };
        copy.extend(row.iter().zip(signs.iter().cycle()).map(|(word, sign)| word ^ sign));
    }
    *factor = Operand {
        first: copy.as_ptr().expose_provenance(),
        form: Form::Transposed,
        row_stride: width,
        step: if count == 1 { 0 } else { height * width },
    };
    Ok(copy)
}

/// # Safety
/// As for [`multiply`], for these rows of that matrix. No factor is still to be conjugated.
unsafe fn multiply_band(products: &Products, matrix: usize, band: Range<usize>) {
    let Products { format, columns, depth, alpha, beta, .. } = *products;
    let locate = |Operand { first, form, row_stride, step }, row: usize| {
        let [down, across] = if form == Form::Plain { [row_stride, 1] } else { [1, row_stride] };
        let offset = (matrix * step + row * down).wrapping_mul(format.bytes());
        let start = with_exposed_provenance_mut::<u8>(first.wrapping_add(offset));
        (start, down.cast_signed(), across.cast_signed())
    };
    let (out, a) = (locate(products.out, band.start), locate(products.a, band.start));
    let b = locate(products.b, 0);
    macro_rules! by {
        ($routine:ident $(, $option:ident)*) => {
            // SAFETY: the caller's promise, and the routine is the format's.
            unsafe {
                $routine(
                    $($option,)* band.len(), depth, columns,
                    alpha.get(), a.0.cast(), a.1, a.2, b.0.cast(), b.1, b.2,
                    beta.get(), out.0.cast(), out.1, out.2,
                )
            }
        };
    }
    match format {
        Format::F32 => by!(sgemm),
        Format::F64 => by!(dgemm),
        Format::ComplexF32 => by!(cgemm, Standard, Standard),
        Format::ComplexF64 => by!(zgemm, Standard, Standard),
    }
}
