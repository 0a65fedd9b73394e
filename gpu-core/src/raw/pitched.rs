//! The `device_*` functions of 2-D arrays, whose rows start a pitch apart. All sizes are in bytes.

use super::{blocking, malloc};
use crate::backend::{DevicePtr, MemcpyKind, PitchedCopy};
use crate::context::DeviceCall;
use crate::state::{Fill, Transfer};
use crate::{Device, ErrorKind, GpuBackend, Result, Stream};

/// Each row starts as aligned as an allocation is.
const ROW_ALIGNMENT: usize = 256;

/// Allocates `height` rows of `width` bytes of device memory, and leaves them uninitialised. It gives
/// their address, for [`device_free`](crate::device_free), and their pitch.
///
/// # Errors
/// `OutOfMemory`; `InvalidArgument` if the size overflows.
#[track_caller]
pub fn device_malloc_pitch<B: GpuBackend>(
    device: &Device<B>,
    width: usize,
    height: usize,
) -> Result<(DevicePtr, usize)> {
    let call = device.call("device_malloc_pitch");
    let pitch = width.checked_next_multiple_of(ROW_ALIGNMENT).unwrap_or(usize::MAX);
    check_rows(call, pitch, width, height)?;
    Ok((malloc(device.stream().core(), call.site, pitch * height)?, pitch))
}

/// Waits for the device's queued work, and copies `height` rows of `width` bytes. It is done on return.
///
/// # Safety
/// - `src` and `dst` each point to `height` rows of `width` bytes of live memory, a pitch apart, on
///   the side that `kind` says.
/// - No row of the source overlaps one of the destination.
/// - During the call nothing else writes any of the rows, or reads the destination's.
///
/// # Errors
/// `InvalidArgument` if a pitch is less than the width.
#[track_caller]
#[allow(clippy::too_many_arguments, reason = "they are CUDA's")]
pub unsafe fn device_memcpy_2d<B: GpuBackend>(
    device: &Device<B>,
    dst: DevicePtr,
    dst_pitch: usize,
    src: DevicePtr,
    src_pitch: usize,
    width: usize,
    height: usize,
    kind: MemcpyKind,
) -> Result<()> {
    let call = device.call("device_memcpy_2d");
    blocking(device, call, |stream| {
        // SAFETY: passed on to the caller.
        unsafe { copy(call, (dst, dst_pitch), (src, src_pitch), [width, height], kind, stream) }
    })
}

/// As [`device_memcpy_2d`], but only queues the copy.
///
/// # Safety
/// - `src` and `dst` each point to `height` rows of `width` bytes of live memory, a pitch apart, on
///   the side that `kind` says.
/// - No row of the source overlaps one of the destination.
/// - The copy may run after the call has returned. Until it is done the rows stay valid, and
///   nothing else writes any of them or reads the destination's.
///
/// # Errors
/// `InvalidArgument` if a pitch is less than the width, the stream is of another device, or in a
/// capture.
#[track_caller]
#[allow(clippy::too_many_arguments, reason = "they are CUDA's")]
pub unsafe fn device_memcpy_2d_async<B: GpuBackend>(
    device: &Device<B>,
    dst: DevicePtr,
    dst_pitch: usize,
    src: DevicePtr,
    src_pitch: usize,
    width: usize,
    height: usize,
    kind: MemcpyKind,
    stream: &Stream<B>,
) -> Result<()> {
    let call = device.call("device_memcpy_2d_async");
    // SAFETY: passed on to the caller.
    unsafe { copy(call, (dst, dst_pitch), (src, src_pitch), [width, height], kind, stream) }
}

/// Waits for the device's queued work, and sets `height` rows of `width` bytes. It is done on return.
///
/// # Safety
/// - `dst` points to `height` rows of `width` bytes, `pitch` bytes apart, in live device, pinned or
///   managed memory.
/// - During the call nothing else reads or writes the rows.
///
/// # Errors
/// As for [`device_memcpy_2d`].
#[track_caller]
pub unsafe fn device_memset_2d<B: GpuBackend>(
    device: &Device<B>,
    dst: DevicePtr,
    pitch: usize,
    value: u8,
    width: usize,
    height: usize,
) -> Result<()> {
    let call = device.call("device_memset_2d");
    // SAFETY: passed on to the caller.
    blocking(device, call, |stream| unsafe {
        fill(call, (dst, pitch), value, [width, height], stream)
    })
}

/// As [`device_memset_2d`], but only queues the fill.
///
/// # Safety
/// - `dst` points to `height` rows of `width` bytes, `pitch` bytes apart, in live device, pinned or
///   managed memory.
/// - The fill may run after the call has returned. Until it is done the rows stay valid, and
///   nothing else reads or writes them.
///
/// # Errors
/// As for [`device_memcpy_2d_async`].
#[track_caller]
pub unsafe fn device_memset_2d_async<B: GpuBackend>(
    device: &Device<B>,
    dst: DevicePtr,
    pitch: usize,
    value: u8,
    width: usize,
    height: usize,
    stream: &Stream<B>,
) -> Result<()> {
    let call = device.call("device_memset_2d_async");
    // SAFETY: passed on to the caller.
    unsafe { fill(call, (dst, pitch), value, [width, height], stream) }
}

fn check_rows(call: DeviceCall<'_>, pitch: usize, width: usize, height: usize) -> Result<()> {
    if pitch < width {
        return Err(call.invalid(format!("a pitch of {pitch} is less than the width of {width}")));
    }
    if pitch.checked_mul(height).is_none_or(|bytes| bytes > isize::MAX as usize) {
        return Err(
            call.invalid(format!("the size of {height} rows, {pitch} bytes apart, overflows"))
        );
    }
    Ok(())
}

/// # Safety
/// As for [`device_memcpy_2d_async`].
unsafe fn copy<B>(
    call: DeviceCall<'_>,
    (dst, dst_pitch): (DevicePtr, usize),
    (src, src_pitch): (DevicePtr, usize),
    [width, height]: [usize; 2],
    kind: MemcpyKind,
    stream: &Stream<B>,
) -> Result<()> {
    if width == 0 || height == 0 {
        return call.usable();
    }
    check_rows(call, dst_pitch, width, height)?;
    check_rows(call, src_pitch, width, height)?;
    let [dst_pitch, src_pitch] = [dst_pitch, src_pitch].map(|pitch| [pitch, pitch * height]);
    let copy = PitchedCopy { dst, dst_pitch, src, src_pitch, extent: [width, height, 1], kind };
    // SAFETY: passed on to the caller.
    stream.core().submit_raw(call, |stream| unsafe { Transfer::Copy(copy).enqueue(call, stream) })
}

/// # Safety
/// As for [`device_memset_2d_async`].
unsafe fn fill<B>(
    call: DeviceCall<'_>,
    (dst, pitch): (DevicePtr, usize),
    value: u8,
    [width, height]: [usize; 2],
    stream: &Stream<B>,
) -> Result<()> {
    if width == 0 || height == 0 {
        return call.usable();
    }
    check_rows(call, pitch, width, height)?;
    // SAFETY: passed on to the caller.
    stream.core().submit_raw(call, |stream| unsafe {
        match call.memset_pitched_async(dst, pitch, value, [width, height], stream) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {}
            done => return done,
        }
        let row = |number| Fill::new(dst.byte_add(number * pitch), value.into(), 1, width);
        (0..height).try_for_each(|number| Transfer::Fill(row(number)).enqueue(call, stream))
    })
}
