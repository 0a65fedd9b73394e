//! What differs between the devices that a kernel is compiled for.

use gpu_translate::describe::Header;

use crate::device;

const TARGET: Header = Header::new("loops/target.h", include_str!("kernels/target.h"));

/// Whether the calling code runs on a CPU, be it in a kernel or in plain Rust.
///
/// It is a constant in each compiled kernel, so the branch that is not taken costs nothing. Use it
/// where a CPU and a GPU want the same arithmetic in loops of different shapes.
#[device]
pub fn on_cpu() -> bool {
    // SAFETY: it only gives a constant.
    unsafe { is_compiled_for_cpu() }
}

#[device]
#[unsafe(cpp = "target::on_cpu")]
#[unsafe(header = TARGET)]
unsafe fn is_compiled_for_cpu() -> bool {
    true
}

/// Says that the calling kernel's accesses race on purpose, so that strict mode does not report them.
///
/// Call it first in the kernel, whose `unsafe` code then may, say, let several points write one item.
/// It changes nothing else: a read that races may give any mix of the old and the new bytes.
///
/// ```
/// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
/// # use gpu_loops::{Loops, PtrAccess, allow_races, kernel};
/// /// Sets `any[0]` to one of the `values`.
/// fn pick<B: GpuBackend>(stream: &Stream<B>, any: &mut Buffer<u32, B>, values: &Buffer<u32, B>) -> Result<()> {
///     let first = any.ptr();
///     let put = kernel!(|value: u32| {
///         allow_races();
///         // SAFETY: the item is borrowed until the kernel has finished, and any bits are a `u32`.
///         unsafe { first.write(value) }
///     });
///     stream.for_each(values, put)?;
///     stream.synchronize()
/// }
/// ```
#[device]
pub fn allow_races() {
    // SAFETY: it only tells the checker.
    unsafe { tell_of_races() }
}

#[device]
#[unsafe(cpp = "target::allow_races")]
#[unsafe(header = TARGET)]
unsafe fn tell_of_races() {}

/// On a CPU, starts to fetch the cells that follow a line of `len` cells in memory, which lie `step`
/// apart. The processor's own prefetcher loses a walk across the rows of a grid.
///
/// # Safety
/// Nothing is required, since it only gives a hint.
#[device]
#[unsafe(cpp = "target::prefetch_next_line")]
#[unsafe(header = TARGET)]
#[allow(unused_variables)]
pub(crate) unsafe fn prefetch_next_line<T>(first: *mut T, step: usize, len: usize) {}
