//! What launches cost on the host's heap, seen through a counting allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering};

use anygpu::backend::EventKind;
use anygpu::loops::Sum;
use anygpu::prelude::*;

use crate::commands::{TERMS, add_up, counting};
use crate::discrete::Discrete;
use crate::process::in_child;

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    /// This thread is refused any allocation that is larger.
    pub static LARGEST: Cell<usize> = const { Cell::new(usize::MAX) };
}

// SAFETY: every call is the system allocator's.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST.get() {
            return std::ptr::null_mut();
        }
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        LIVE_BYTES.fetch_add(layout.size() as isize, Ordering::Relaxed);
        // SAFETY: passed on to the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size() as isize, Ordering::Relaxed);
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Leaves the allocations of `work` out of this thread's count.
pub fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    let before = ALLOCATIONS.get();
    let output = work();
    ALLOCATIONS.set(before);
    output
}

pub fn a_warm_typed_launch_does_not_allocate<B: GpuBackend>() {
    in_child(&[], || {
        // The CPU has to queue each launch somewhere, so there only the layers above it count.
        let allocations = match device_info::<B>(0).unwrap().is_cpu {
            true => allocations_in_warm_launches(Discrete(B::open(0).unwrap())),
            false => allocations_in_warm_launches(B::open(0).unwrap()),
        };
        assert_eq!(allocations.unwrap(), 0);
        Ok(())
    });
}

fn allocations_in_warm_launches<B: GpuBackend>(backend: B) -> anygpu::Result<usize> {
    let device = Device::new(backend)?;
    let (stream, kernels) = (device.new_stream()?, counting::load(&device)?);
    let (mut counts, mut copies) = (stream.zeros::<u32>(8)?, stream.zeros::<u32>(8)?);
    let terms: Vec<_> = (0..TERMS).map(|_| stream.zeros(1).unwrap()).collect();
    let packed = kernels.add_up_kernel()?;
    let mut batch = || {
        add_up(&packed, &stream, &terms, &mut counts)?;
        for _ in 0..50 {
            // SAFETY: both buffers have eight items.
            unsafe { kernels.tally(&stream, Launch::over(8), 1, &mut counts, &mut copies, 8)? };
        }
        stream.synchronize()
    };
    let cold = ALLOCATIONS.get();
    batch()?;
    let warm = ALLOCATIONS.get();
    assert!(warm > cold, "the allocator counts nothing");
    (0..99).try_for_each(|_| batch())?;
    let allocations = ALLOCATIONS.get() - warm;
    assert_eq!(stream.download(&copies)?, [5000; 8]);
    Ok(allocations)
}

pub fn a_warm_loop_does_not_allocate<B: GpuBackend>() {
    in_child(&[], || {
        let allocations = match device_info::<B>(0).unwrap().is_cpu {
            true => allocations_in_warm_loops(Discrete(B::open(0).unwrap())),
            false => allocations_in_warm_loops(B::open(0).unwrap()),
        };
        assert_eq!(allocations?, 0);
        Ok(())
    });
}

fn allocations_in_warm_loops<B: GpuBackend>(backend: B) -> anygpu::Result<usize> {
    let stream = Device::new(backend)?.new_stream()?;
    let (ones, table) = (stream.upload(&[1u32; 16])?, stream.upload(&[2u32, 3])?);
    let (mut counts, mut total) = (stream.zeros::<u32>(4)?, stream.zeros::<u32>(1)?);
    let mut batch = || {
        for round in 0..50 {
            stream.for_each(
                (counts.grid_mut([2, 2])?, ones.grid([4, 4])?.windows::<1>()),
                kernel!(|(count, ones)| *count += ones[[0, 1]] * table[round % 2]),
            )?;
            stream.reduce_into(&mut total, &counts, Sum, kernel!(|count| count))?;
        }
        stream.synchronize()
    };
    batch()?;
    let warm = ALLOCATIONS.get();
    (0..19).try_for_each(|_| batch())?;
    let allocations = ALLOCATIONS.get() - warm;
    assert_eq!(stream.download(&total)?, [10_000]);
    Ok(allocations)
}

pub fn warm_scans_and_selections_do_not_allocate<B: GpuBackend>() {
    in_child(&[], || {
        let allocations = match device_info::<B>(0).unwrap().is_cpu {
            true => allocations_in_warm_chains(Discrete(B::open(0).unwrap())),
            false => allocations_in_warm_chains(B::open(0).unwrap()),
        };
        assert_eq!(allocations.unwrap(), 0);
        Ok(())
    });
}

fn allocations_in_warm_chains<B: GpuBackend>(backend: B) -> anygpu::Result<usize> {
    let stream = Device::new(backend)?.new_stream()?;
    let (mut sums, mut odd) = (stream.zeros::<usize>(8)?, stream.zeros::<usize>(8)?);
    let mut batch = || {
        stream.inclusive_scan(&mut sums, 0..8, Sum, kernel!(|i| i))?;
        let count = stream.select(&mut odd, &sums, kernel!(|sum| (sum % 2 == 1).then_some(sum)))?;
        assert_eq!(count, 4);
        anygpu::Result::Ok(())
    };
    batch()?;
    let warm = ALLOCATIONS.get();
    (0..99).try_for_each(|_| batch())?;
    Ok(ALLOCATIONS.get() - warm)
}

pub fn allocations_and_launches_leave_memory_flat<B: GpuBackend>() {
    in_child(&[], || churn::<B>(40_000));
}

#[test]
#[ignore = "takes half a minute in a debug build"]
fn a_million_allocations_and_launches_leave_memory_flat() {
    in_child(&[], || churn::<Host>(1_000_000));
}

#[test]
fn the_cpus_events_go_with_their_device() {
    in_child(&[], || {
        let (host, before) = (crate::cpu().open(0)?, LIVE_BYTES.load(Ordering::Relaxed));
        assert!((0..1000).all(|_| host.event_create(EventKind::Timing).is_ok()));
        drop(host);
        assert!(LIVE_BYTES.load(Ordering::Relaxed) - before < 8000);
        Ok(())
    });
}

pub fn batches_leave_memory_flat<B: GpuBackend>() {
    in_child(&[], || match device_info::<B>(0)?.is_cpu {
        true => churn_in_batches(Device::new(Discrete(B::open(0).unwrap()))?, 30_000),
        false => churn_in_batches(Device::<B>::open(0)?, 100_000),
    });
}

#[cfg(feature = "cuda")]
pub fn a_million_batched_launches_leave_memory_flat<B: GpuBackend>() {
    in_child(&[], || churn_in_batches(Device::<B>::open(0)?, 1_100_000));
}

fn resident_bytes() -> isize {
    let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
    pages.split(' ').nth(1).unwrap().parse::<isize>().unwrap() * 4096
}

/// Launches with temporaries, each time in one batch: from one line, and from lines chosen at random.
fn churn_in_batches<B: GpuBackend>(device: Device<B>, rounds: usize) -> anygpu::Result<()> {
    /// What a stream keeps is bounded, but it need not be full at the first look.
    const SLACK: isize = 600 << 10;
    const BETWEEN_WAITS: usize = 1000;

    let (kernels, one) = (counting::load(&device)?, Launch::new(1, 1));
    let (mut count, mut random) = (device.stream().zeros::<u32>(1)?, fastrand::Rng::with_seed(1));
    for lines in [1, 3] {
        device.stream().batch(|stream| {
            let mut run = |rounds: usize| -> anygpu::Result<_> {
                for round in 1..=rounds {
                    // SAFETY: the kernel touches one item of each, and does not read the scratch.
                    unsafe {
                        let mut scratch = stream.uninit::<u32>(1 + round % 3 * 500)?;
                        match random.u32(..lines) {
                            0 => kernels.tally(stream, one, 1, &mut count, &mut scratch, 1)?,
                            1 => kernels.tally(stream, one, 1, &mut count, &mut scratch, 1)?,
                            _ => kernels.tally(stream, one, 1, &mut count, &mut scratch, 1)?,
                        }
                    }
                    if round % BETWEEN_WAITS == 0 {
                        stream.synchronize()?;
                    }
                }
                Ok((
                    LIVE_BYTES.load(Ordering::Relaxed),
                    resident_bytes(),
                    device.pool_statistics().held,
                ))
            };
            let (early, late) = (run(rounds / 10)?, run(rounds / 10 * 9)?);
            assert!(late.0 - early.0 < SLACK, "the heap grew from {} to {} bytes", early.0, late.0);
            assert!(
                late.1 - early.1 < 16 * SLACK,
                "the process grew from {} to {} bytes",
                early.1,
                late.1
            );
            assert_eq!(late.2, early.2, "the pool grew");
            anygpu::Result::<()>::Ok(())
        })?;
    }
    assert_eq!(device.stream().download(&count)?, [2 * rounds as u32]);
    Ok(())
}

fn churn<B: GpuBackend>(rounds: usize) -> anygpu::Result<()> {
    const BATCH: usize = 200;
    // Half of what one leaked word a round would come to.
    let slack = 4 * rounds as isize;

    let device = Device::<B>::open(0)?;
    let (streams, kernels) = (device.stream_pool(2)?, counting::load(&device)?);
    let (mut count, one) = (device.stream().zeros::<u32>(1)?, Launch::new(1, 1));
    let mut batches = |batches: usize| -> anygpu::Result<_> {
        for _ in 0..batches {
            let stream = streams.next();
            for round in 0..BATCH {
                // SAFETY: the kernel touches one item of each, and does not read the scratch.
                unsafe {
                    let mut scratch = stream.uninit::<u32>(1 + round % 3 * 500)?;
                    kernels.tally(stream, one, 1, &mut count, &mut scratch, 1)?;
                }
            }
            stream.synchronize()?;
        }
        Ok((LIVE_BYTES.load(Ordering::Relaxed), device.pool_statistics().held))
    };
    let (early, late) = (batches(10)?, batches(rounds / BATCH - 10)?);
    assert!(late.0 - early.0 < slack, "the heap grew from {} to {} bytes", early.0, late.0);
    assert_eq!(late.1, early.1, "the pool grew");
    assert_eq!(device.stream().download(&count)?, [rounds as u32]);
    Ok(())
}
