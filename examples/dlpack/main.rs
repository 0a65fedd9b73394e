//! A library that Python loads, and that trades tensors with PyTorch, CuPy or NumPy with no copy.
//!
//! ```sh
//! cargo build --example dlpack --features dlpack
//! python3 examples/dlpack/round_trip.py target/debug/examples/libdlpack.so torch   # or cupy, numpy
//! ```
//!
//! A function that fails prints its error, and returns null or false.

use std::ffi::c_void;
use std::sync::OnceLock;

use anygpu::backend::StreamHandle;
use anygpu::dlpack::dlpark::ffi::DLManagedTensorVersioned as RawTensor;
use anygpu::dlpack::dlpark::versioned::Dlpack;
use anygpu::loops::indices;
use anygpu::prelude::*;
use anygpu::{Grid, dlpack};

/// The library's own stream, so that each exchange really crosses from one stream to another.
fn own_stream() -> anygpu::Result<&'static Stream<Auto>> {
    static STREAM: OnceLock<Stream<Auto>> = OnceLock::new();
    let device = match STREAM.get() {
        Some(stream) => return Ok(stream),
        None => anygpu::open()?,
    };
    Ok(STREAM.get_or_init(|| device.stream().clone()))
}

/// The stream of the other library. On the CPU it has none, and any of ours serves.
///
/// # Safety
/// On a GPU, `raw` is a stream of that device which outlives the tensors.
unsafe fn their_stream(raw: *mut c_void) -> anygpu::Result<Stream<Auto>> {
    let device = own_stream()?.device();
    if device.info().is_cpu {
        return device.new_stream();
    }
    // SAFETY: passed on to the caller.
    unsafe { device.borrow_stream(StreamHandle::from_raw(raw)) }
}

fn reported<T>(work: impl FnOnce() -> anyhow::Result<T>) -> Option<T> {
    work().inspect_err(|error| eprintln!("{error}")).ok()
}

/// Gives away a new grid whose cell `[i, j]` holds `i - j`, and writes its address to `address`.
///
/// # Safety
/// On a GPU, `stream` is a stream of that device which outlives the tensor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ramp(
    side: usize,
    stream: *mut c_void,
    address: &mut usize,
) -> *mut RawTensor {
    let tensor = reported(|| {
        let mut grid = Grid::<f32, 2, _>::zeros(own_stream()?, [side, side])?;
        own_stream()?.for_each(
            (&mut grid, indices([side, side])),
            kernel!(|(cell, [i, j])| *cell = i as f32 - j as f32),
        )?;
        *address = grid.device_ptr().address();
        // SAFETY: passed on to the caller.
        Ok(dlpack::export(&unsafe { their_stream(stream)? }, grid)?)
    });
    tensor.map_or(std::ptr::null_mut(), Dlpack::into_raw)
}

/// Takes a tensor, doubles it in place, and writes its address to `address`.
///
/// # Safety
/// `tensor` is given up by its owner, whose work on it is on `stream`, as for [`ramp`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn double(
    tensor: *mut RawTensor,
    stream: *mut c_void,
    address: &mut usize,
) -> bool {
    let outcome = reported(|| {
        // SAFETY: passed on to the caller.
        let mut grid = unsafe {
            let tensor = Dlpack::from_raw(tensor)?;
            dlpack::import::<f32, 2, _>(&their_stream(stream)?, tensor)?
        };
        *address = grid.device_ptr().address();
        own_stream()?.for_each(grid.view_mut()?, kernel!(|cell| *cell *= 2.0))?;
        if !own_stream()?.device().info().is_cpu {
            // SAFETY: the owner goes on in its stream's order. On the CPU, the drop waits instead.
            unsafe { grid.release() };
        }
        Ok(())
    });
    outcome.is_some()
}

/// The bytes that the library's grids hold, which shows when a deleter has run.
#[unsafe(no_mangle)]
pub extern "C" fn bytes_in_use() -> usize {
    reported(|| Ok(own_stream()?.device().pool_statistics().in_use)).unwrap_or(usize::MAX)
}
