//! Which kernels of a graph start early, and that they then see what the kernel before them wrote.
//! It needs an `sm_90` GPU.

use std::sync::{Arc, Mutex};

use anygpu::backend::*;
use anygpu::prelude::*;
use anygpu::{Result, Source};

use crate::process::in_child;

/// Notes how soon each launch of the last graph may start.
struct Spy<B>(B, Mutex<Vec<Overlap>>);

macro_rules! spy {
    ($spy:ident, GraphCreate, $inner:ident => unsafe { $_:ident.$call:ident($nodes:ident) }) => {{
        let overlap = |node: &GraphNode<'_>| match node {
            GraphNode::Launch(request) => Some(request.overlap),
            _ => None,
        };
        *$spy.1.lock().unwrap() = $nodes.iter().filter_map(overlap).collect();
        // SAFETY: passed on to the caller.
        unsafe { $spy.0.$call($nodes) }
    }};
    ($spy:ident, $name:ident, $inner:ident => $call:expr) => {{
        let $inner = &$spy.0;
        $call
    }};
}

// SAFETY: every call is the inner back end's.
unsafe impl<B: GpuBackend> GpuBackend for Spy<B> {
    fn init() -> Outcome<()> {
        B::init()
    }

    fn count() -> Outcome<usize> {
        B::count()
    }

    fn describe(ordinal: usize) -> Outcome<DeviceInfo> {
        B::describe(ordinal)
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        Ok(Self(B::open(ordinal)?, Mutex::default()))
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.0.compiler()
    }

    anygpu::forward_calls!(spy);
}

/// Replays `record` many times, and gives the overlap of its second launch.
fn overlap_in<B: GpuBackend>(
    device: &Device<Spy<B>>,
    record: impl FnOnce(&Stream<Spy<B>>) -> Result<()>,
) -> Result<Overlap> {
    let graph = device.stream().capture(record)?;
    // SAFETY: the launches are sound, and the host borrows none of their memory.
    (0..REPLAYS).try_for_each(|_| unsafe { graph.replay(device.stream()) })?;
    let overlaps = device.backend().1.lock().unwrap();
    assert_eq!(overlaps[0], Overlap::None);
    Ok(overlaps[1])
}

const REPLAYS: usize = 50;
const STEPS: usize = 20;

pub fn only_a_kernel_that_waits_before_any_load_starts_early<B: GpuBackend>() {
    in_child(&[], || {
        let device = Device::<Spy<B>>::open(0)?;
        let module = Module::compile(&device, include_str!("overlap.cu"))?;
        for (name, len, expected) in [
            ("shift", 1 << 8, Overlap::AfterStart),
            ("shift", 1 << 14, Overlap::AfterStart),
            ("shift", 1 << 22, Overlap::AfterExit),
            ("shift_after_own_wait", 1 << 14, Overlap::AfterStart),
            ("shift_before_own_wait", 1 << 14, Overlap::None),
        ] {
            let (kernel, stream) = (module.kernel(name)?, device.stream());
            let (mut now, mut next) =
                (stream.upload(&Vec::from_iter(0..len))?, stream.zeros::<u32>(len as usize)?);
            let overlap = overlap_in(&device, |stream| {
                (0..STEPS).try_for_each(|_| {
                    // SAFETY: both buffers have `len` items.
                    unsafe {
                        kernel.launch(
                            stream,
                            Launch::new(len / 256, 256),
                            (&mut next, &now, len),
                        )?
                    };
                    std::mem::swap(&mut now, &mut next);
                    Ok(())
                })
            })?;
            assert_eq!(overlap, expected, "for {name} over {len}");
            let steps = (REPLAYS * STEPS) as u32;
            let expected = (0..len).map(|index| (index + 301 * steps) % len + steps);
            assert!(stream.download(&now)?.into_iter().eq(expected), "for {name} over {len}");
        }
        Ok(())
    });
}

pub fn a_kernel_of_a_released_bundle_never_starts_early<B: GpuBackend>() {
    in_child(&[], || {
        let device = Device::<Spy<B>>::open(0)?;
        let source =
            || Source::named("stored.cu", 1, include_str!("../compile/released/stored.cu"));
        let (options, bundle) = (
            CompileOptions::new().bounds_checks(true),
            include_bytes!("../compile/released/stored.bundle"),
        );
        // SAFETY: a compiler made the bundle.
        let stored = unsafe { Module::compile_bundled(&device, source(), &options, bundle)? };
        let fresh = Module::compile_with(&device, source(), &options)?;
        for (module, expected) in [(stored, Overlap::None), (fresh, Overlap::AfterStart)] {
            let (put, mut items) = (module.kernel("put")?, device.stream().zeros::<i32>(2)?);
            let overlap = overlap_in(&device, |stream| {
                // SAFETY: both indices are inside the buffer.
                (0..2).try_for_each(|index| unsafe {
                    put.launch(stream, Launch::new(1, 1), (&mut items, index, 7))
                })
            })?;
            assert_eq!((overlap, device.stream().download(&items)?), (expected, vec![7; 2]));
        }
        Ok(())
    });
}
