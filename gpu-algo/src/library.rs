//! The kernels that a device has compiled so far, and its tuning.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gpu_core::{Device, DeviceInfo, GpuBackend, Kernel, Module, Result, Stream};

use crate::source::{Recipe, Setting, UserText};
use crate::tuning::Tuning;

pub(crate) struct Library<B> {
    pub info: DeviceInfo,
    tuning: Mutex<Tuning>,
    compiled: Mutex<Vec<Compiled<B>>>,
}

struct Compiled<B> {
    name: &'static str,
    settings: Vec<Setting>,
    user: UserText,
    kernel: Kernel<B>,
}

/// No panic can leave the values behind this crate's locks half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<B: GpuBackend> Library<B> {
    pub fn of(device: &Device<B>) -> Result<Arc<Self>> {
        device.local(|| {
            let info = device.info().clone();
            Ok(Self { tuning: Mutex::new(Tuning::of(&info)), info, compiled: Mutex::default() })
        })
    }

    pub fn tuning(&self) -> Tuning {
        *lock(&self.tuning)
    }

    pub fn set_tuning(&self, tuning: Tuning) {
        *lock(&self.tuning) = tuning;
    }

    /// The kernel for `recipe`. No lock is held while it compiles.
    #[track_caller]
    pub fn kernel(&self, stream: &Stream<B>, recipe: Recipe<'_>) -> Result<Kernel<B>> {
        let Recipe { kernel: name, settings, user, .. } = recipe;
        let matches = |known: &&Compiled<B>| {
            known.name == name && known.settings == settings && known.user == *user
        };
        if let Some(known) = lock(&self.compiled).iter().find(matches) {
            return Ok(known.kernel.clone());
        }
        let kernel = Module::compile(&stream.device(), recipe.source())?.kernel(name)?;
        let (settings, user) = (settings.to_vec(), user.clone());
        lock(&self.compiled).push(Compiled { name, settings, user, kernel: kernel.clone() });
        Ok(kernel)
    }
}
