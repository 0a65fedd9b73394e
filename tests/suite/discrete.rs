//! A back end that passes any device off as one behind a bus, whose driver has a heap of its own.

use std::sync::Arc;

use anygpu::backend::*;

#[derive(Debug)]
pub struct Discrete<B>(pub B);

fn disguised(mut info: DeviceInfo) -> DeviceInfo {
    info.is_cpu = false;
    info
}

macro_rules! forward {
    ($wrapper:ident, Info, $inner:ident => $call:expr) => {{
        let $inner = &$wrapper.0;
        $call.map(disguised)
    }};
    ($wrapper:ident, $name:ident, $inner:ident => $call:expr) => {{
        let $inner = &$wrapper.0;
        crate::heap::uncounted(|| $call)
    }};
}

// SAFETY: every call is the inner back end's, and `is_cpu` only chooses between sound paths.
unsafe impl<B: GpuBackend> GpuBackend for Discrete<B> {
    fn init() -> Outcome<()> {
        B::init()
    }

    fn count() -> Outcome<usize> {
        B::count()
    }

    fn describe(ordinal: usize) -> Outcome<DeviceInfo> {
        B::describe(ordinal).map(disguised)
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        B::open(ordinal).map(Self)
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.0.compiler()
    }

    anygpu::forward_calls!(forward);
}
