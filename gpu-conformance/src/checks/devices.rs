//! Opening and describing devices; streams and events.

use std::collections::BTreeSet;
use std::time::Duration;

use gpu_core::backend::Call;
use gpu_core::{
    Device, ErrorKind, GpuBackend, Launch, Priority, Result, device_bind, device_get_count,
    device_id, device_info, device_init,
};

use crate::support::{Arithmetic, Rig, error_of};

pub fn properties_are_consistent<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (info, memory) = (device.info(), device.memory_info()?);
    for text in [&info.name, info.backend, &info.architecture, &info.driver_version] {
        assert!(!text.is_empty(), "{info:?}");
    }
    assert_eq!(device.to_string(), format!("{}:{} {}", info.backend, info.ordinal, info.name));
    assert!(info.warp_size.is_power_of_two() && info.warp_size <= 64);
    assert!(1 <= info.multiprocessors && info.multiprocessors <= info.cores);
    assert!(256 <= info.max_threads_per_block);
    assert!(info.max_threads_per_block <= info.max_threads_per_multiprocessor);
    assert!(!info.max_block.contains(&0) && !info.max_grid.contains(&0));
    assert!(16 << 10 <= info.default_shared_memory);
    assert!(info.default_shared_memory <= info.max_shared_memory);
    assert!(info.max_argument_bytes >= 1024 && info.constant_memory > 0);
    assert!(0 < memory.free && memory.free <= memory.total);
    assert_eq!(memory.total, info.total_memory);
    Ok(())
}

pub fn an_ordinal_always_gives_the_same_device<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    device_init::<B>()?;
    let (device, last) = (Device::<B>::open(0)?, device_get_count::<B>()? - 1);
    assert_eq!((device_id(&device), device.info()), (0, &device_info::<B>(0)?));
    assert_eq!(device, device_bind::<B>(0)?);
    assert_eq!(device, device.new_stream()?.device());
    assert_ne!(device, rig.device()?);
    assert_eq!(device_id(&Device::<B>::from_args(["run", &format!("--device={last}")])?), last);

    let speed = |info: &gpu_core::DeviceInfo| u64::from(info.cores) * u64::from(info.clock_khz);
    let fastest = Device::<B>::fastest()?;
    assert!(speed(fastest.info()) >= speed(device.info()));
    assert_eq!(fastest, Device::<B>::from_args(["run", "--", "--device=x"])?);
    Ok(())
}

pub fn opening_creates_nothing<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    device.stream().synchronize()?;
    assert!(device.stream().is_idle()?);
    assert_eq!((faults.calls(), faults.calls_of(Call::Info), faults.outstanding()), (1, 1, 0));
    Ok(())
}

pub fn requirements_give_wanted_and_found<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let ((major, minor), warp) = (device.info().capability, device.info().warp_size);
    device.require_capability(major, minor)?;
    device.require_warp_size(warp)?;
    error_of(device.require_capability(major, minor + 1))
        .is(ErrorKind::Unsupported)
        .says(format!("wanted capability {major}.{} or higher, found {major}.{minor}", minor + 1));
    error_of(device.require_warp_size(7))
        .is(ErrorKind::Unsupported)
        .says(format!("wanted a warp size of 7, found {warp}"));
    Ok(())
}

pub fn a_stream_pool_takes_turns_across_threads<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let pool = rig.device()?.stream_pool(4)?;
    let mut taken: Vec<usize> = std::thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(|| pool.next().id()));
        threads.map(|thread| thread.join().expect("a thread panicked")).into()
    });
    taken.sort();
    assert_eq!(taken, [1, 1, 2, 2, 3, 3, 4, 4]);
    Ok(())
}

pub fn streams_of_every_priority_run_and_are_destroyed<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let (mut item, mut ids) = (device.stream().zeros::<u32>(1)?, BTreeSet::from([0]));
    for (value, priority) in (1..).zip([Priority::Low, Priority::Normal, Priority::High]) {
        let stream = device.new_stream_with_priority(priority)?;
        assert!(ids.insert(stream.id()), "an id was reused");
        stream.fill(&mut item, value)?;
        assert_eq!(device.stream().download(&item)?, [value]);
    }
    device.synchronize()?;
    assert_eq!(faults.calls_of(Call::StreamDestroy), 3);
    Ok(())
}

pub fn events_time_the_work_between_them<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), Arithmetic::load(&device)?);
    let mut state = stream.zeros::<u32>(1)?;
    let start = stream.record()?;
    // SAFETY: the kernel touches one item.
    unsafe { kernels.0.dawdle(stream, Launch::new(1, 1), &mut state, 20_000)? };
    let end = stream.record()?;
    assert!(end.elapsed_since(&start)? > Duration::ZERO);
    assert_eq!(start.elapsed_since(&end)?, Duration::ZERO);
    end.clone().synchronize()?;
    assert!(start.is_done()? && end.is_done()?);
    Ok(())
}

pub fn locals_are_made_once_and_dropped_with_their_owner<B: GpuBackend>(
    rig: &Rig<B>,
) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let stream = device.new_stream()?;
    assert_eq!(stream.local(|| stream.zeros::<u8>(1))?.len(), 1);
    assert_eq!(stream.clone().local(|| stream.zeros::<u8>(2))?.len(), 1);
    assert_eq!(device.local(|| stream.zeros::<u8>(3))?.len(), 3);
    assert_eq!(stream.device().local(|| stream.zeros::<u8>(4))?.len(), 3);
    drop(stream);
    assert_eq!(device.memory_report().in_use, 3);
    drop(device);
    assert_eq!(faults.outstanding(), 0);
    Ok(())
}
