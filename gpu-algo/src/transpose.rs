//! The transpose of a matrix.

use gpu_core::{DevicePtr, GpuBackend, Pod, Result, Stream};
use gpu_loops::{GridView, GridViewMut};

use crate::call::Call;
use crate::source::{File, Recipe, UserText, Value, WIDEST_ACCESS, kernel_file};
use crate::tuning::LARGEST_STAGED;

const FILE: File = kernel_file!("transpose.cu");

/// The width of a tile of `area` items, as a power of two. The tile is square, unless the matrix is
/// too narrow or too flat to fill that.
fn width_bits(area: usize, [rows, columns]: [usize; 2]) -> u32 {
    let bits = |extent: usize| extent.min(area).next_power_of_two().ilog2();
    (area.ilog2() / 2).max(area.ilog2() - bits(rows)).min(bits(columns))
}

/// Sets `out[j][i]` to `x[i][j]`. Each is a grid of two axes, or any view of one.
///
/// It does not wait, and can be captured. It is as fast for a narrow matrix, so it also turns an
/// array of structs into a struct of arrays.
///
/// ```
/// # use gpu_core::{GpuBackend, Result, Stream};
/// # use gpu_loops::Grid;
/// fn turned<B: GpuBackend>(stream: &Stream<B>, x: &Grid<f32, 2, B>) -> Result<Grid<f32, 2, B>> {
///     let [rows, columns] = x.shape();
///     let mut out = Grid::zeros(stream, [columns, rows])?;
///     gpu_algo::transpose(stream, &mut out, x)?;
///     Ok(out)
/// }
/// ```
///
/// # Errors
/// `InvalidArgument` unless the shape of `out` is that of `x` reversed, and for items of no size or
/// memory of another device.
#[track_caller]
pub fn transpose<'a, 'b, T: Pod, B: GpuBackend>(
    stream: &Stream<B>,
    out: impl Into<GridViewMut<'a, T, 2, B>>,
    x: impl Into<GridView<'b, T, 2, B>>,
) -> Result<()> {
    let (call, out) = (Call::new("transpose", stream)?, out.into());
    let ((target, to), (source, from)) = (out.view().parts(), x.into().parts());
    let [rows, columns] = from.shape;
    call.check_movable::<T>()?;
    if to.shape != [columns, rows] {
        return Err(call.invalid(format!(
            "`x` has the shape {:?}, so `out` must have {:?}, and not {:?}",
            from.shape,
            [columns, rows],
            to.shape
        )));
    }

    let (size, tile) = (size_of::<T>(), call.tuning.transpose);
    let align = align_of::<T>().min(WIDEST_ACCESS);
    let word = if size <= LARGEST_STAGED { size } else { align };
    // Tiny items would unroll the loops too far.
    let share = tile.per_thread * WIDEST_ACCESS / size.max(size_of::<u32>());
    let per_thread = 1 << share.max(1).ilog2();
    let settings = &[
        ("Item", Value::Moved(word, align)),
        ("words", Value::Number(size / word)),
        ("threads", Value::Number(tile.threads)),
        ("per_thread", Value::Number(per_thread)),
    ];
    let user = &UserText::default();
    let kernel = call.kernel(Recipe { file: &FILE, kernel: "algo::transpose", settings, user })?;

    let area = tile.threads * per_thread;
    let width_bits = width_bits(area, from.shape);
    let down = rows.div_ceil(area >> width_bits);
    let launch = call.grid(down * columns.div_ceil(1 << width_bits), tile.threads)?;
    let [output, input] = [to.first, from.first].map(DevicePtr::from_address);
    let arguments =
        (output, to.strides[0], input, from.strides[0], rows, columns, width_bits, down as u32);
    // SAFETY: the kernel stays within the two views, whose memory is declared. Their borrows keep
    // their cells apart.
    unsafe { kernel.launch(stream, launch.writes(target).reads(source), arguments) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tile_takes_the_shape_of_a_thin_matrix() {
        let shapes = [[5000, 5000], [5000, 3], [3, 5000], [1, usize::MAX], [9, 1], [0, 0]];
        assert_eq!(shapes.map(|shape| super::width_bits(4096, shape)), [6, 2, 10, 12, 0, 0]);
    }
}
