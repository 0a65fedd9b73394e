//! The `device_*` functions of streams and events. They make the safe layer's own streams, so the
//! two layers mix.

use std::fmt;

use super::require_own;
use crate::backend::Priority;
use crate::lock::Lock;
use crate::{Device, Event, GpuBackend, Result, Stream};

/// An event as CUDA has it: created once, and then recorded any number of times. Until its first
/// record it stands for no work.
pub struct ReusableEvent<B> {
    latest: Lock<Option<Event<B>>>,
    /// The default stream, which stands for the device.
    home: Stream<B>,
}

impl<B: GpuBackend> ReusableEvent<B> {
    #[track_caller]
    fn latest(&self, device: &Device<B>, name: &'static str) -> Result<Option<Event<B>>> {
        require_own(device, name, &self.home, "event")?;
        Ok(self.latest.lock().clone())
    }
}

impl<B> fmt::Debug for ReusableEvent<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ReusableEvent").field(&*self.latest.lock()).finish()
    }
}

/// Creates a stream, which never waits for another unless it is told to.
///
/// # Errors
/// Those of the driver.
#[track_caller]
pub fn device_stream_create<B: GpuBackend>(device: &Device<B>) -> Result<Stream<B>> {
    device.new_stream()
}

/// As [`device_stream_create`], with a priority.
///
/// # Errors
/// Those of the driver.
#[track_caller]
pub fn device_stream_create_with_priority<B: GpuBackend>(
    device: &Device<B>,
    priority: Priority,
) -> Result<Stream<B>> {
    device.new_stream_with_priority(priority)
}

/// Drops a stream. It does not wait, and the stream's work still runs.
///
/// # Errors
/// `InvalidArgument` if it is of another device; a fault that has killed the device.
#[track_caller]
pub fn device_stream_destroy<B: GpuBackend>(device: &Device<B>, stream: Stream<B>) -> Result<()> {
    require_own(device, "device_stream_destroy", &stream, "stream")
}

/// Waits for the stream's work so far.
///
/// # Errors
/// Any fault in that work; `InvalidArgument` if the stream is of another device, or in a capture.
#[track_caller]
pub fn device_stream_synchronize<B: GpuBackend>(
    device: &Device<B>,
    stream: &Stream<B>,
) -> Result<()> {
    require_own(device, "device_stream_synchronize", stream, "stream")?;
    stream.synchronize()
}

/// Whether the stream's work so far is finished. It does not wait.
///
/// # Errors
/// As for [`device_stream_synchronize`].
#[track_caller]
pub fn device_stream_query<B: GpuBackend>(device: &Device<B>, stream: &Stream<B>) -> Result<bool> {
    require_own(device, "device_stream_query", stream, "stream")?;
    stream.is_idle()
}

/// Puts the stream's later work behind the event's latest record. The event may be of another device.
///
/// # Errors
/// `InvalidArgument` if the stream is of another device, or in a capture.
#[track_caller]
pub fn device_stream_wait_event<B: GpuBackend>(
    device: &Device<B>,
    stream: &Stream<B>,
    event: &ReusableEvent<B>,
) -> Result<()> {
    require_own(device, "device_stream_wait_event", stream, "stream")?;
    let latest = event.latest.lock().clone();
    match latest {
        Some(event) => stream.wait(&event),
        None => Ok(()),
    }
}

/// Creates an event, which notes the time too.
///
/// # Errors
/// A fault that has killed the device.
#[track_caller]
pub fn device_event_create<B: GpuBackend>(device: &Device<B>) -> Result<ReusableEvent<B>> {
    device.call("device_event_create").usable()?;
    Ok(ReusableEvent { latest: Lock::new(None), home: device.stream().clone() })
}

/// Drops an event. The streams that wait for it still do.
///
/// # Errors
/// `InvalidArgument` if it is of another device; a fault that has killed the device.
#[track_caller]
pub fn device_event_destroy<B: GpuBackend>(
    device: &Device<B>,
    event: ReusableEvent<B>,
) -> Result<()> {
    require_own(device, "device_event_destroy", &event.home, "event")
}

/// Makes the event stand for the stream's work so far, in place of what it stood for.
///
/// # Errors
/// `InvalidArgument` if either is of another device, or in a capture.
#[track_caller]
pub fn device_event_record<B: GpuBackend>(
    device: &Device<B>,
    event: &ReusableEvent<B>,
    stream: &Stream<B>,
) -> Result<()> {
    require_own(device, "device_event_record", &event.home, "event")?;
    require_own(device, "device_event_record", stream, "stream")?;
    let recorded = stream.record()?;
    // The earlier record drops after the lock is released.
    let _earlier = event.latest.lock().replace(recorded);
    Ok(())
}

/// Waits for the event's work.
///
/// # Errors
/// Any fault in that work; `InvalidArgument` if the event is of another device.
#[track_caller]
pub fn device_event_synchronize<B: GpuBackend>(
    device: &Device<B>,
    event: &ReusableEvent<B>,
) -> Result<()> {
    match event.latest(device, "device_event_synchronize")? {
        Some(event) => event.synchronize(),
        None => Ok(()),
    }
}

/// Whether the event's work is finished. It does not wait.
///
/// # Errors
/// As for [`device_event_synchronize`].
#[track_caller]
pub fn device_event_query<B: GpuBackend>(
    device: &Device<B>,
    event: &ReusableEvent<B>,
) -> Result<bool> {
    match event.latest(device, "device_event_query")? {
        Some(event) => event.is_done(),
        None => Ok(true),
    }
}

/// Milliseconds on the device from `start` to `end`, or 0 if `start` came later. It waits for both.
///
/// # Errors
/// `InvalidArgument` if either was never recorded; otherwise as for [`device_event_synchronize`].
#[track_caller]
pub fn device_event_elapsed_time<B: GpuBackend>(
    device: &Device<B>,
    start: &ReusableEvent<B>,
    end: &ReusableEvent<B>,
) -> Result<f32> {
    const NAME: &str = "device_event_elapsed_time";
    match (start.latest(device, NAME)?, end.latest(device, NAME)?) {
        (Some(start), Some(end)) => Ok((end.elapsed_since(&start)?.as_secs_f64() * 1e3) as f32),
        _ => Err(device.call(NAME).invalid("the event was never recorded".to_owned())),
    }
}
