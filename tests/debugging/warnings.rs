//! Collects what a piece of work prints on stderr, in a child whose variables turn checks on.

use std::io::{Read, Seek};
use std::os::fd::AsRawFd;

use anygpu::prelude::*;
use anygpu::{DeviceCopy, Ptr, Result};

use crate::child;

anygpu::kernels!(pub mod watched, file = "tests/debugging/watched.cu");

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Mesh {
    pub count: i32,
    pub volumes: Ptr<f64>,
}

/// The default stream of a device that has warned of nothing yet, and the kernels.
pub struct Bench<B: GpuBackend> {
    pub stream: Stream<B>,
    pub kernels: watched::Kernels<B>,
}

/// Runs `body` in a child with `variable` set to `value`.
pub fn with_check(variable: &str, value: &str, body: impl FnOnce()) {
    if let Some(ending) = child::run(&[(variable, value)], body) {
        ending.assert_passed();
    }
}

/// Each warning that `work` causes on a new device.
pub fn warnings<B: GpuBackend>(work: impl FnOnce(&Bench<B>) -> Result<()>) -> Vec<String> {
    assert!(child::is_child(), "other tests would print here too");
    let device = Device::new(B::open(0).unwrap()).unwrap();
    let bench = Bench { stream: device.stream().clone(), kernels: watched::load(&device).unwrap() };
    let mut file = tempfile::tempfile().unwrap();
    // SAFETY: these calls only pass open descriptors around.
    let outcome = unsafe {
        let original = libc::dup(libc::STDERR_FILENO);
        libc::dup2(file.as_raw_fd(), libc::STDERR_FILENO);
        let finish = || work(&bench).and_then(|()| device.synchronize());
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(finish));
        libc::dup2(original, libc::STDERR_FILENO);
        libc::close(original);
        outcome
    };
    let mut text = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
    eprint!("{text}");
    outcome.unwrap().unwrap();
    text.split("anygpu: warning: ").skip(1).map(str::to_owned).collect()
}

#[track_caller]
pub fn assert_silent<B: GpuBackend>(work: impl FnOnce(&Bench<B>) -> Result<()>) {
    assert_eq!(warnings(work), [""; 0]);
}

/// `work` causes one warning, which has each of these `parts`.
#[track_caller]
pub fn assert_warns<B: GpuBackend>(parts: &[&str], work: impl FnOnce(&Bench<B>) -> Result<()>) {
    let warnings = warnings(work);
    assert_eq!(warnings.len(), 1, "{warnings:#?}");
    for part in parts {
        assert!(warnings[0].contains(part), "`{part}` is not in {}", warnings[0]);
    }
}

impl<B: GpuBackend> Bench<B> {
    /// Launches a kernel that stores `value` at `offset` bytes from the start of `memory`.
    #[track_caller]
    pub fn poke<T: anygpu::Pod>(
        &self,
        memory: impl anygpu::KernelArg<B>,
        offset: i64,
        value: T,
    ) -> Result<()> {
        let mut bits = 0u64;
        bytemuck::bytes_of_mut(&mut bits)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
        let (kernel, size) = (self.kernels.poke_kernel()?, size_of::<T>());
        // SAFETY: each test stays within its memory, or within the guard bands that it has set.
        unsafe { kernel.launch(&self.stream, Launch::new(1, 1), (memory, offset, bits, size)) }
    }
}
