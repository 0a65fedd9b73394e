//! The `device_*` functions that copy bytes to and from a module's variables.
//!
//! None gives a variable's address: each instance of a template has its own copy, which a write
//! through an address would miss.

use super::blocking;
use crate::backend::{DevicePtr, MemcpyKind};
use crate::context::DeviceCall;
use crate::order::Region;
use crate::{Device, GpuBackend, Result, Stream, Symbol, Tracked};

/// The size of a variable in bytes.
///
/// # Errors
/// `InvalidArgument` if it is of another device.
#[track_caller]
pub fn device_get_symbol_size<T: ?Sized, B: GpuBackend>(
    device: &Device<B>,
    symbol: &Symbol<T, B>,
) -> Result<usize> {
    let call = device.call("device_get_symbol_size");
    call.usable()?;
    symbol.region().check_device(call)?;
    Ok(symbol.region().bytes)
}

/// Waits for the device's queued work, and copies `bytes` from host or device memory to byte
/// `offset` of a variable. It is done on return.
///
/// # Safety
/// - `src` points to `bytes` initialised bytes of live memory.
/// - During the call nothing else writes them.
///
/// # Errors
/// `InvalidArgument` if the range leaves the variable, or that is of another device.
#[track_caller]
pub unsafe fn device_memcpy_to_symbol<T: ?Sized, B: GpuBackend>(
    device: &Device<B>,
    symbol: &Symbol<T, B>,
    src: DevicePtr,
    bytes: usize,
    offset: usize,
) -> Result<()> {
    let call = device.call("device_memcpy_to_symbol");
    // SAFETY: passed on to the caller.
    blocking(device, call, |stream| unsafe { write(call, symbol, src, [bytes, offset], stream) })
}

/// As [`device_memcpy_to_symbol`], but only queues the copy: behind the module's earlier launches
/// and ahead of its later ones.
///
/// # Safety
/// - `src` points to `bytes` initialised bytes of live memory.
/// - The copy may run after the call has returned. Until it is done they stay valid, and nothing
///   else writes them.
///
/// # Errors
/// As for that function, and `InvalidArgument` if the stream is of another device, or in a capture.
#[track_caller]
pub unsafe fn device_memcpy_to_symbol_async<T: ?Sized, B: GpuBackend>(
    device: &Device<B>,
    symbol: &Symbol<T, B>,
    src: DevicePtr,
    bytes: usize,
    offset: usize,
    stream: &Stream<B>,
) -> Result<()> {
    let call = device.call("device_memcpy_to_symbol_async");
    // SAFETY: passed on to the caller.
    unsafe { write(call, symbol, src, [bytes, offset], stream) }
}

/// Waits for the device's queued work, and copies `bytes` from byte `offset` of a variable to host
/// or device memory. It is done on return.
///
/// # Safety
/// - `dst` points to `bytes` writable bytes of live memory.
/// - During the call nothing else reads or writes them.
///
/// # Errors
/// As for [`device_memcpy_to_symbol`].
#[track_caller]
pub unsafe fn device_memcpy_from_symbol<T: ?Sized, B: GpuBackend>(
    device: &Device<B>,
    dst: DevicePtr,
    symbol: &Symbol<T, B>,
    bytes: usize,
    offset: usize,
) -> Result<()> {
    let (call, variable) = (device.call("device_memcpy_from_symbol"), symbol.region());
    // SAFETY: passed on to the caller.
    blocking(device, call, |stream| unsafe {
        copy(call, variable, [bytes, offset], stream, |src| [dst, src])
    })
}

/// As [`device_memcpy_from_symbol`], but only queues the copy, behind the module's earlier launches.
///
/// # Safety
/// - `dst` points to `bytes` writable bytes of live memory.
/// - The copy may run after the call has returned. Until it is done they stay valid, and nothing
///   else reads or writes them.
///
/// # Errors
/// As for [`device_memcpy_to_symbol_async`].
#[track_caller]
pub unsafe fn device_memcpy_from_symbol_async<T: ?Sized, B: GpuBackend>(
    device: &Device<B>,
    dst: DevicePtr,
    symbol: &Symbol<T, B>,
    bytes: usize,
    offset: usize,
    stream: &Stream<B>,
) -> Result<()> {
    let call = device.call("device_memcpy_from_symbol_async");
    // SAFETY: passed on to the caller.
    unsafe { copy(call, symbol.region(), [bytes, offset], stream, |src| [dst, src]) }
}

/// # Safety
/// As for [`device_memcpy_to_symbol_async`].
unsafe fn write<T: ?Sized, B>(
    call: DeviceCall<'_>,
    symbol: &Symbol<T, B>,
    src: DevicePtr,
    range: [usize; 2],
    stream: &Stream<B>,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    let write = || unsafe { copy(call, symbol.region(), range, stream, |dst| [dst, src]) };
    symbol.write_with(stream.core(), call.site, write)
}

/// `ends` gives the destination and the source, from the address of the range in the variable.
///
/// # Safety
/// The other end is as `GpuBackend::memcpy_async` needs it.
unsafe fn copy<B>(
    call: DeviceCall<'_>,
    variable: &Region,
    [bytes, offset]: [usize; 2],
    stream: &Stream<B>,
    ends: impl FnOnce(DevicePtr) -> [DevicePtr; 2],
) -> Result<()> {
    variable.check_device(call)?;
    if offset.checked_add(bytes).is_none_or(|end| end > variable.bytes) {
        let size = variable.bytes;
        return Err(
            call.invalid(format!("{bytes} bytes at offset {offset} overrun a symbol of {size}"))
        );
    }
    let [dst, src] = ends(variable.ptr.byte_add(offset));
    // Launches count as reads of their module, so only a write is ordered behind them.
    stream.core().submit_raw_on(call, &[variable.writing()], |stream| match bytes {
        0 => Ok(()),
        // SAFETY: the range lies in the variable, and the caller answers for the other end.
        _ => unsafe { call.memcpy_async(dst, src, bytes, MemcpyKind::Default, stream) },
    })
}
