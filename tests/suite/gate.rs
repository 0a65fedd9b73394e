//! A kernel that holds up its stream, for tests that run in a child of their own.

use std::sync::atomic::{AtomicU32, Ordering};

use anygpu::prelude::*;

const SOURCE: &str = include_str!("../../gpu-conformance/kernels/gate.cu");

/// The stream goes on when this drops.
pub struct Gate(&'static AtomicU32);

impl Gate {
    pub fn close<B: GpuBackend>(stream: &Stream<B>) -> anygpu::Result<Self> {
        let device = stream.device();
        let hold = Module::compile(&device, SOURCE)?.kernel("wait_for")?;
        let word = device_malloc_host(&device, size_of::<u32>())?;
        // SAFETY: the word is aligned, is never freed, and is written before the kernel reads it.
        unsafe {
            word.as_raw::<u32>().write(0);
            hold.launch(stream, Launch::new(1, 1), (word,))?;
            Ok(Self(AtomicU32::from_ptr(word.as_raw())))
        }
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.store(1, Ordering::Release);
    }
}
