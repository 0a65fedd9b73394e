//! The policy behind those `device_*` functions that are more than one checked call, and those
//! that are no call of the back end at all. The rest of that layer is generated from the trait.

pub(crate) mod pitched;
pub(crate) mod streams;
pub(crate) mod symbols;

use std::sync::Arc;

use crate::backend::{DeviceAttribute, DevicePtr, MemoryInfo, MemoryType, Status};
use crate::context::DeviceCall;
use crate::device::registry;
use crate::error::{BufferRecord, Site};
use crate::stream::StreamCore;
use crate::{Device, ErrorKind, GpuBackend, Result, Stream};

/// The functions that the `#[device]` attributes on the trait's methods ask for.
pub(crate) mod generated {
    use crate::backend::*;
    use crate::device::registry;
    use crate::raw;

    device_functions!();
}

/// The device's ordinal within its back end.
pub fn device_id<B: GpuBackend>(device: &Device<B>) -> usize {
    device.info().ordinal
}

/// Returns a fault that has already happened, or an error that was met in a `Drop`. It does not
/// wait. `message`, such as `"after flux"`, is added to the error.
///
/// # Errors
/// That fault, on every call; or that error, once.
#[track_caller]
pub fn device_last_error<B: GpuBackend>(device: &Device<B>, message: &str) -> Result<()> {
    let call = device.call("device_last_error");
    let checked = call.send_batches().and_then(|()| call.last_error());
    checked.map_err(|error| error.note(format!("checked: {message}")))
}

pub(crate) fn bind<B: GpuBackend>(site: Site, ordinal: usize) -> Result<Device<B>> {
    let device = registry::open::<B>(site, ordinal)?;
    device.context().at(site).bind()?;
    Ok(device)
}

pub(crate) fn malloc(stream: &StreamCore, site: Site, bytes: usize) -> Result<DevicePtr> {
    allocate(stream, site, MemoryType::Device, bytes)
}

pub(crate) fn malloc_host(stream: &StreamCore, site: Site, bytes: usize) -> Result<DevicePtr> {
    allocate(stream, site, MemoryType::Host, bytes)
}

pub(crate) fn malloc_managed(stream: &StreamCore, site: Site, bytes: usize) -> Result<DevicePtr> {
    allocate(stream, site, MemoryType::Managed, bytes)
}

fn allocate(stream: &StreamCore, site: Site, kind: MemoryType, bytes: usize) -> Result<DevicePtr> {
    let call = stream.at(site);
    call.usable()?;
    if bytes == 0 {
        return Ok(DevicePtr::NULL);
    }
    let ptr = call.allocate_unpooled(kind, bytes)?;
    let record = BufferRecord::new(ptr, kind, bytes, site.location);
    let index = call.context.enlist(&stream.home.queue, record);
    call.context.ledger.raw.lock().insert(ptr, index);
    Ok(ptr)
}

/// # Safety
/// Nothing uses the allocation any more.
pub(crate) unsafe fn free(stream: &StreamCore, site: Site, ptr: DevicePtr) -> Result<()> {
    if ptr.is_null() {
        return Ok(());
    }
    let (call, context) = (stream.at(site), &stream.home.context);
    let Some(index) = context.ledger.raw.lock().remove(&ptr) else {
        let kind = if context.info.is_strict {
            ErrorKind::KernelFault
        } else {
            ErrorKind::InvalidArgument
        };
        let message = format!(
            "double or foreign free: {ptr:?} is not a live allocation from `device_malloc` or its kin on this device"
        );
        let error = call.error(Status::new(kind, message));
        return Err(match context.buffer_at(ptr) {
            Some(buffer) => error.note(format!("the memory is {buffer}")),
            None => error,
        });
    };
    context.delist(&stream.home.queue, index);
    // SAFETY: it was a live allocation of this device, and the caller says that nothing uses it.
    unsafe { call.free(context.watch.unguard(ptr)) }
}

pub(crate) fn synchronize(stream: &StreamCore, site: Site) -> Result<()> {
    stream.at(site).synchronize()
}

pub(crate) fn memory_info(stream: &StreamCore, site: Site) -> Result<MemoryInfo> {
    stream.at(site).memory_info_after_reaping()
}

/// # Safety
/// As for `GpuBackend::reset`.
pub(crate) unsafe fn reset(stream: &StreamCore, site: Site) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe { stream.at(site).reset_device(stream) }
}

pub(crate) fn attribute(
    stream: &StreamCore,
    site: Site,
    attribute: DeviceAttribute,
) -> Result<usize> {
    let call = stream.at(site);
    call.usable()?;
    attribute.of(&call.context.info).map_or_else(|| call.attribute(attribute), Ok)
}

/// Fails the call `name` if `device` is dead, or `stream` is another's. `what` stands for the stream.
#[track_caller]
fn require_own<B: GpuBackend>(
    device: &Device<B>,
    name: &'static str,
    stream: &Stream<B>,
    what: &str,
) -> Result<()> {
    let call = device.call(name);
    if !Arc::ptr_eq(&stream.core().home.context, &device.stream().core().home.context) {
        return Err(call.invalid(format!("the {what} belongs to another device")));
    }
    call.usable()
}

/// Has `queue` put work on the default stream, behind all the device's work, and waits for it.
fn blocking<B: GpuBackend>(
    device: &Device<B>,
    call: DeviceCall<'_>,
    queue: impl FnOnce(&Stream<B>) -> Result<()>,
) -> Result<()> {
    call.synchronize()?;
    // A part of the work may be queued after a failure too, and uses the caller's memory.
    let queued = call.without_unwinding(|| queue(device.stream()));
    let settled = device.stream().core().home.queue.settle(call);
    queued.and(settled)
}
