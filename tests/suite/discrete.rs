//! A back end that passes the CPU off as a device behind a bus, whose driver has graphs and a heap of
//! its own, and tests of what only such a device does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anygpu::backend::*;
use anygpu::{Device, ErrorKind, Faulty, device_malloc, device_memset_async};

use crate::graphs::Emulated;

#[derive(Debug)]
pub struct Discrete<B>(pub B);

fn disguised(mut info: DeviceInfo) -> DeviceInfo {
    info.is_cpu = false;
    info
}

macro_rules! forward {
    (@graphs $wrapper:ident, $inner:ident => $call:expr) => {{
        let $inner = Emulated(&$wrapper.0);
        crate::heap::uncounted(|| $call)
    }};
    ($wrapper:ident, GraphCreate, $($rest:tt)*) => { forward!(@graphs $wrapper, $($rest)*) };
    ($wrapper:ident, GraphCreateLoop, $($rest:tt)*) => { forward!(@graphs $wrapper, $($rest)*) };
    ($wrapper:ident, GraphUpdate, $($rest:tt)*) => { forward!(@graphs $wrapper, $($rest)*) };
    ($wrapper:ident, GraphUpdateLoop, $($rest:tt)*) => { forward!(@graphs $wrapper, $($rest)*) };
    ($wrapper:ident, GraphReplace, $($rest:tt)*) => { forward!(@graphs $wrapper, $($rest)*) };
    ($wrapper:ident, GraphLaunch, $($rest:tt)*) => { forward!(@graphs $wrapper, $($rest)*) };
    ($wrapper:ident, GraphDestroy, $($rest:tt)*) => { forward!(@graphs $wrapper, $($rest)*) };
    ($wrapper:ident, Info, $inner:ident => $call:expr) => {{
        let $inner = &$wrapper.0;
        $call.map(disguised)
    }};
    ($wrapper:ident, $name:ident, $inner:ident => $call:expr) => {{
        let $inner = &$wrapper.0;
        crate::heap::uncounted(|| $call)
    }};
}

// SAFETY: every call is the inner back end's, as are a graph's steps, and `is_cpu` only chooses between sound paths.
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

#[test]
fn blame_is_certain_only_on_a_gpu_with_one_device() {
    crate::process::in_child(&[], || {
        let open = || Device::new(Faulty::new(Discrete(crate::cpu().open(0)?)));
        for is_shared in [false, true] {
            let (device, _twin) = (open()?, is_shared.then(open).transpose()?);
            // SAFETY: the byte is never freed.
            unsafe {
                device_memset_async(&device, device_malloc(&device, 1)?, 0, 1, device.stream())?
            };
            device.backend().faults().fail_nth(1, Status::from(ErrorKind::KernelFault).fatal());
            let error = device.synchronize().unwrap_err();
            let fault = error.fault().unwrap();
            assert_eq!((fault.suspects().len(), fault.is_certain()), (1, !is_shared));
        }
        Ok(())
    });
}

/// Such a job might want a lock that the copy's caller holds.
#[test]
fn a_large_copy_runs_no_other_job_of_its_callers_pool() -> anygpu::Result<()> {
    let device = Device::new(Discrete(crate::cpu().open(0)?))?;
    let (items, mut slice) = (device.stream().zeros::<u8>(16 << 20)?, vec![1; 16 << 20]);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let copying = AtomicBool::new(false);
    pool.scope(|scope| {
        scope.spawn(|_| assert!(!copying.load(Ordering::Relaxed), "the job ran inside a copy"));
        copying.store(true, Ordering::Relaxed);
        let copied = (0..8).try_for_each(|_| device.stream().read(&items, &mut slice));
        copying.store(false, Ordering::Relaxed);
        copied
    })
}
