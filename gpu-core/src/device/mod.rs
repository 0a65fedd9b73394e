//! Opened devices.

mod close;
mod recorder;
pub(crate) mod registry;
mod select;
mod signal;
mod stream_pool;
mod stream_report;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub use recorder::Recorder;
pub use stream_pool::StreamPool;
pub use stream_report::StreamReport;

use crate::backend::{DeviceInfo, MemoryInfo, Priority, Status, StreamHandle};
use crate::context::{Context, DeviceCall, exit};
use crate::error::Site;
use crate::settings::Settings;
use crate::stream::{Locals, Role, StreamCore};
use crate::{ErrorKind, GpuBackend, MemoryReport, PoolStatistics, Result, Stream, fork};

/// An opened GPU, or the CPU standing in for one.
///
/// `anygpu::open()` picks a device for you, and [`Device::open`] opens one by its number. `B` is
/// its back end, such as `Cuda`, and a library's code is generic over `B:` [`GpuBackend`]. You
/// allocate memory and queue work through a [`Stream`] of the device.
///
/// ```
/// use anygpu::prelude::*;
///
/// let device = anygpu::open()?;
/// println!("running on {device}");
///
/// let numbers = device.stream().upload(&[1, 2, 3])?;
/// assert_eq!(device.stream().download(&numbers)?, [1, 2, 3]);
///
/// // This waits for all of the device's streams, and reports a fault in any kernel.
/// device.synchronize()?;
/// # Ok::<(), anygpu::Error>(())
/// ```
///
/// A clone is a handle on the same device, and any thread may use it. Opening creates nothing on
/// the device: streams, memory pools and pinned memory are made when they are first needed.
pub struct Device<B> {
    default_stream: Stream<B>,
}

impl<B: GpuBackend> Device<B> {
    /// Opens device `ordinal`. The same type and ordinal always give the same device, which stays
    /// open until the process ends.
    ///
    /// # Errors
    /// `NoDriver` or `NoDevice` if there is none; `InvalidArgument` for an ordinal past the count.
    #[track_caller]
    pub fn open(ordinal: usize) -> Result<Self> {
        registry::open(Site::caller("Device::open"), ordinal)
    }

    /// A device on a back end that the caller has opened or wrapped, distinct from every other. It
    /// closes, after waiting for its work, when the last thing made on it has dropped.
    ///
    /// # Errors
    /// Those of the back end; `InvalidArgument` for a malformed `ANYGPU_*` variable.
    #[track_caller]
    pub fn new(backend: B) -> Result<Self> {
        Self::with_backend(Site::caller("Device::new"), backend)
    }

    fn with_backend(site: Site, backend: B) -> Result<Self> {
        if fork::in_child() {
            std::mem::forget(backend);
            return Err(site.error(fork::refusal()));
        }
        fork::watch();
        let info = backend.info().map_err(|status| site.error(status))?;
        let settings = Settings::from_env(&info).map_err(|status| site.error(status))?;
        exit::start_recorder_from_env().map_err(|status| site.error(status))?;
        signal::listen_from_env().map_err(|status| site.error(status))?;
        let context = Context::new(Box::new(backend), info, settings);
        Ok(Self::from_default_stream(Stream::from_core(StreamCore::default_of(context))))
    }

    pub(crate) fn from_default_stream(default_stream: Stream<B>) -> Self {
        Self { default_stream }
    }

    /// Its fixed properties.
    #[inline]
    pub fn info(&self) -> &DeviceInfo {
        &self.context().info
    }

    /// The back end's own value.
    pub fn backend(&self) -> &B {
        let backend: &dyn Any = self.context().own_backend();
        backend.downcast_ref().expect("a `Device<B>` is only ever made from a `B`")
    }

    /// Its default stream, which is a stream like any other and not the vendor's null stream.
    #[inline]
    pub fn stream(&self) -> &Stream<B> {
        &self.default_stream
    }

    /// Creates a stream.
    ///
    /// # Errors
    /// Those of the driver.
    #[track_caller]
    pub fn new_stream(&self) -> Result<Stream<B>> {
        let site = Site::caller("new_stream");
        self.stream().core().sibling(site, Priority::Normal).map(Stream::from_core)
    }

    /// Creates a stream whose work goes ahead of, or behind, that of others when both are ready.
    ///
    /// # Errors
    /// Those of the driver.
    #[track_caller]
    pub fn new_stream_with_priority(&self, priority: Priority) -> Result<Stream<B>> {
        let site = Site::caller("new_stream_with_priority");
        self.stream().core().sibling(site, priority).map(Stream::from_core)
    }

    /// A [`Stream`] that queues its work on another owner's: a `CUstream`, a `hipStream_t`, or the
    /// vendor's null stream. Dropping it neither waits nor destroys the stream.
    ///
    /// # Safety
    /// `stream` is of this device, under CUDA in its primary context, and is the same stream on
    /// every thread. Until the last clone of the result has dropped it stays alive, and no foreign
    /// capture records it. Whatever is made from the result and queues work on it holds a clone: a
    /// [`Borrowed`](crate::Borrowed), the stream of a [`capture`](Stream::capture), and the stream
    /// that a bridge gives to cudarc.
    ///
    /// # Errors
    /// A fault that has killed the device.
    #[track_caller]
    pub unsafe fn borrow_stream(&self, stream: StreamHandle) -> Result<Stream<B>> {
        let (site, core) = (Site::caller("borrow_stream"), self.stream().core());
        core.sibling_on(site, |queues| queues.add_borrowed(stream, site)).map(Stream::from_core)
    }

    /// Waits for the work of all its streams.
    ///
    /// # Errors
    /// Any fault in that work.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        self.call("synchronize").synchronize()
    }

    /// Its free and total memory, as the driver sees them: the pool's memory counts as used.
    ///
    /// # Errors
    /// Those of the driver.
    #[track_caller]
    pub fn memory_info(&self) -> Result<MemoryInfo> {
        self.call("memory_info").memory_info_after_reaping()
    }

    /// Its live buffers, by label, size and allocation site, and its peak use.
    pub fn memory_report(&self) -> MemoryReport {
        self.context().memory_report()
    }

    /// The state of the pool behind its buffers.
    pub fn pool_statistics(&self) -> PoolStatistics {
        self.context().pool_statistics()
    }

    /// Limits the device memory that the pool may hold from now on, or lifts the limit.
    pub fn set_pool_limit(&self, bytes: Option<usize>) {
        self.context().pools.set_limit(bytes);
    }

    /// Gives the pool's idle memory back to the driver, after waiting for the work that uses it.
    ///
    /// # Errors
    /// Any fault in that work.
    #[track_caller]
    pub fn trim(&self) -> Result<()> {
        let call = self.call("trim");
        call.usable()?;
        // A free that times out kills the device, and returns nothing itself.
        call.trim_pools().and_then(|()| call.usable())
    }

    /// Whether this device's kernels could reach the memory of `peer`.
    ///
    /// # Errors
    /// Those of the driver.
    #[track_caller]
    pub fn can_access_peer(&self, peer: &Self) -> Result<bool> {
        self.reaches(self.call("can_access_peer"), peer)
    }

    fn reaches(&self, call: DeviceCall<'_>, peer: &Self) -> Result<bool> {
        let is_akin = self.context().is_akin_to(peer.context());
        if !is_akin || self.info().ordinal == peer.info().ordinal {
            return call.usable().map(|()| is_akin);
        }
        call.can_access_peer(peer.info().ordinal)
    }

    /// Lets this device's kernels reach the memory of `peer`, through [`Ptr`](crate::Ptr) and
    /// `DevicePtr` arguments, and lets peer copies go directly. Such kernels are ordered by events.
    ///
    /// # Errors
    /// `Unsupported` if the two have no path between them.
    #[track_caller]
    pub fn enable_peer_access(&self, peer: &Self) -> Result<()> {
        let (call, ordinal) = (self.call("enable_peer_access"), peer.info().ordinal);
        if !self.reaches(call, peer)? {
            let message =
                format!("this device cannot reach the memory of {}", peer.context().label);
            return Err(call.error(Status::new(ErrorKind::Unsupported, message)));
        }
        if self.info().ordinal == ordinal { Ok(()) } else { call.enable_peer_access(ordinal) }
    }

    /// This device's own value of type `T`, made by `create` on first use.
    ///
    /// Libraries keep their kernels here. As with [`Stream::local`], the value must not hold the
    /// `Device` or one of its streams.
    ///
    /// # Errors
    /// Those of `create`, which is then tried again next time.
    pub fn local<T: Send + Sync + 'static>(
        &self,
        create: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        device_locals(self.stream().core()).get_or_create(create)
    }

    #[inline]
    pub(crate) fn context(&self) -> &Context {
        &self.default_stream.core().home.context
    }

    #[track_caller]
    pub(crate) fn call(&self, name: &'static str) -> DeviceCall<'_> {
        self.context().at(Site::caller(name))
    }
}

impl<B: GpuBackend> Stream<B> {
    /// The device that it belongs to.
    pub fn device(&self) -> Device<B> {
        Device::from_default_stream(Stream::from_core(Arc::clone(self.core().default_stream())))
    }
}

fn device_locals(stream: &StreamCore) -> &Locals {
    match &stream.role {
        Role::Default { device_locals } => device_locals,
        Role::Other { default, .. } => device_locals(default),
    }
}

impl<B> Clone for Device<B> {
    fn clone(&self) -> Self {
        Self { default_stream: self.default_stream.clone() }
    }
}

impl<B> PartialEq for Device<B> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.default_stream.core(), other.default_stream.core())
    }
}

impl<B> Eq for Device<B> {}

/// Prints `cuda:0 NVIDIA H100`.
impl<B> fmt::Display for Device<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.default_stream.core().home.context.label)
    }
}

impl<B> fmt::Debug for Device<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
