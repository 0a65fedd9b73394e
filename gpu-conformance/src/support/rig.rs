//! Opens the devices of one check.

use gpu_core::backend::Call;
use gpu_core::{Device, Faults, Faulty, GpuBackend, Result};

pub struct Rig<'a, B> {
    open: &'a dyn Fn(usize) -> Result<B>,
}

impl<'a, B: GpuBackend> Rig<'a, B> {
    pub fn new(open: &'a dyn Fn(usize) -> Result<B>) -> Self {
        Self { open }
    }

    pub fn backend(&self) -> Result<B> {
        (self.open)(0)
    }

    /// A device that nothing has used.
    pub fn device(&self) -> Result<Device<B>> {
        Device::new(self.backend()?)
    }

    /// As [`device`](Self::device), on other hardware if there is any.
    pub fn other_device(&self) -> Result<Device<B>> {
        Device::new(self.other_backend()?)
    }

    /// A device whose back-end calls are counted, and can be failed.
    pub fn faulty(&self) -> Result<(Device<Faulty<B>>, Faults)> {
        watched(self.backend()?)
    }

    /// As [`faulty`](Self::faulty), on other hardware if there is any.
    pub fn other_faulty(&self) -> Result<(Device<Faulty<B>>, Faults)> {
        watched(self.other_backend()?)
    }

    fn other_backend(&self) -> Result<B> {
        (self.open)(1).or_else(|_| (self.open)(0))
    }
}

fn watched<B: GpuBackend>(backend: B) -> Result<(Device<Faulty<B>>, Faults)> {
    let backend = Faulty::new(backend);
    let faults = backend.faults();
    Ok((Device::new(backend)?, faults))
}

/// Whether the device has graphs of its own, as a replay shows.
pub fn has_graphs<B: GpuBackend>(device: &Device<Faulty<B>>, faults: &Faults) -> Result<bool> {
    let (stream, before) = (device.stream(), faults.calls_of(Call::GraphLaunch));
    let mut items = stream.zeros::<u32>(1)?;
    // SAFETY: nothing borrows the buffer.
    unsafe { stream.capture(|stream| stream.fill(&mut items, 0))?.replay(stream)? };
    Ok(faults.calls_of(Call::GraphLaunch) > before)
}
