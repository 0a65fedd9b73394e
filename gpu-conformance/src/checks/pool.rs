//! The stream-ordered pool behind buffers. A strict device has none.

use gpu_core::backend::Call;
use gpu_core::{ErrorKind, GpuBackend, Result, device_free, device_malloc};

use crate::support::{Arithmetic, KIB, MIB, Rig, error_of};

pub fn a_warm_allocation_calls_no_driver<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let stream = device.stream();
    for bytes in [1, MIB, 20 * MIB] {
        let address = stream.zeros::<u8>(bytes)?.device_ptr();
        let before = faults.calls();
        for _ in 0..100 {
            // SAFETY: nothing reads it.
            assert_eq!(unsafe { stream.uninit::<u8>(bytes)? }.device_ptr(), address);
        }
        assert_eq!(faults.calls(), before);
    }
    drop(stream.pinned::<u8>(MIB)?);
    let before = faults.calls_of(Call::MallocHost);
    (0..10).try_for_each(|_| stream.pinned::<u8>(MIB).map(drop))?;
    assert_eq!(faults.calls_of(Call::MallocHost), before);
    Ok(())
}

pub fn memory_passes_safely_between_streams<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (streams, kernels) = (device.stream_pool(3)?, Arithmetic::load(&device)?);
    // There is room for one term at a time, so each stream takes memory that another still uses.
    device.set_pool_limit(Some(2 * MIB));
    let mut totals = device.stream().zeros::<u32>(1000)?;
    for round in 1..=30 {
        let stream = streams.next();
        let mut term = stream.zeros::<u32>(300 * KIB)?;
        kernels.affine(stream, &mut term, 1, round)?;
        kernels.accumulate(stream, &mut totals, &term)?;
    }
    assert_eq!(device.stream().download(&totals)?, [465; 1000]);
    assert_eq!(device.pool_statistics().driver_allocations, 1);
    Ok(())
}

pub fn blocks_split_and_merge<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    let start = stream.zeros::<u8>(24 * MIB)?.device_ptr();
    let parts = [stream.zeros::<u8>(8 * MIB)?, stream.zeros(6 * MIB)?, stream.zeros(10 * MIB)?];
    let offsets = parts.each_ref().map(|part| part.device_ptr().address() - start.address());
    assert_eq!(offsets, [0, 8 * MIB, 14 * MIB]);
    drop(parts);
    assert_eq!(stream.zeros::<u8>(24 * MIB)?.device_ptr(), start);
    assert_eq!(device.pool_statistics().driver_allocations, 1);
    Ok(())
}

pub fn statistics_follow_use_and_trim<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let stream = device.stream();
    let state = || {
        let pool = device.pool_statistics();
        (pool.in_use, pool.held, pool.peak_held, pool.pinned_held)
    };
    let small = stream.upload(&[7u8; 1000])?;
    let large = (stream.zeros::<u8>(8 * MIB)?, stream.pinned::<u8>(4 * MIB)?);
    assert_eq!(state(), (8 * MIB + 1024, 10 * MIB, 10 * MIB, 4 * MIB));
    drop(large);
    assert_eq!(state(), (1024, 10 * MIB, 10 * MIB, 4 * MIB));
    device.trim()?;
    assert_eq!((state(), faults.calls_of(Call::Free)), ((1024, 2 * MIB, 10 * MIB, 0), 2));
    assert_eq!(stream.download(&small)?, [7; 1000]);
    Ok(())
}

pub fn the_limit_holds_until_it_is_lifted<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    device.set_pool_limit(Some(8 * MIB));
    assert_eq!(device.pool_statistics().limit, Some(8 * MIB));
    // The idle first segment has to go, to make room for the second.
    drop(stream.zeros::<u8>(4 * MIB)?);
    let _held = stream.zeros::<u8>(6 * MIB)?;
    error_of(stream.zeros::<u8>(3 * MIB))
        .is(ErrorKind::OutOfMemory)
        .says("asked for 3.0 MiB, with 2.0 MiB free of the pool's limit of 8.0 MiB");
    assert_eq!(device.pool_statistics().peak_held, 6 * MIB);
    device.set_pool_limit(None);
    assert_eq!(stream.zeros::<u8>(3 * MIB)?.len(), 3 * MIB);
    Ok(())
}

pub fn a_full_device_gets_a_release_and_a_retry<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let stream = device.stream();
    let idle_then_full = || -> Result<()> {
        drop(stream.zeros::<u8>(2 * MIB)?);
        device.synchronize()?;
        faults.fail_nth(1, ErrorKind::OutOfMemory);
        Ok(())
    };
    idle_then_full()?;
    let _buffer = stream.zeros::<u8>(4 * MIB)?;
    assert_eq!((faults.injected(), device.pool_statistics().held), (1, 4 * MIB));
    idle_then_full()?;
    let raw = device_malloc(&device, MIB)?;
    assert_eq!((faults.injected(), device.pool_statistics().held), (2, 4 * MIB));
    // SAFETY: nothing has used it.
    unsafe { device_free(&device, raw) }
}
