//! The `device_*` functions of streams, events and symbols.

use gpu_core::*;

use crate::support::{Rig, error_of, variables};

pub fn events_give_milliseconds_once_they_are_recorded<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (start, end) = (device_event_create(&device)?, device_event_create(&device)?);
    let stream = device.stream();
    assert!(device_event_query(&device, &start)?);
    device_event_synchronize(&device, &start)?;
    device_stream_wait_event(&device, stream, &start)?;
    let clock = std::time::Instant::now();
    device_event_record(&device, &start, stream)?;
    error_of(device_event_elapsed_time(&device, &start, &end)).refuses("never recorded");
    device_event_synchronize(&device, &start)?;
    std::thread::sleep(std::time::Duration::from_millis(5));
    device_event_record(&device, &end, stream)?;
    let milliseconds = device_event_elapsed_time(&device, &start, &end)?;
    assert!(
        (4.0..=clock.elapsed().as_secs_f32() * 1.1e3).contains(&milliseconds),
        "{milliseconds}"
    );
    Ok(())
}

pub fn what_is_of_another_device_is_refused<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, other) = (rig.device()?, rig.other_device()?);
    let (ours, theirs) = (device_event_create(&device)?, device_event_create(&other)?);
    let (scale, stream) = (variables::load(&other)?.scale()?, other.stream());
    error_of(device_stream_query(&device, stream)).refuses("stream belongs to another device");
    error_of(device_event_record(&device, &ours, stream)).refuses("stream belongs to another");
    error_of(device_event_query(&device, &theirs)).refuses("event belongs to another device");
    error_of(device_get_symbol_size(&device, &scale)).refuses("belongs to another device");
    let value: DevicePtr = std::ptr::from_ref(&7u32).into();
    // SAFETY: the value has four bytes.
    error_of(unsafe { device_memcpy_to_symbol(&device, &scale, value, 4, 0) }).refuses("another");
    Ok(())
}

pub fn parts_of_symbols_are_copied_and_reach_instances<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device_stream_create(&device)?, variables::load(&device)?);
    let (scale, table) = (kernels.scale()?, kernels.module().symbol::<[u32]>("table")?);
    assert_eq!(device_get_symbol_size(&device, &table)?, 16);
    kernels.count_by_kernel::<u8>(7, true)?;
    let (five, mut result) = (stream.upload(&[5u32])?, [0u32; 3]);
    let (from, to) = ([8u32, 9], DevicePtr::from(result.as_mut_ptr()));
    // SAFETY: each range lies in its array, which outlives the wait. The kernel touches its counter.
    unsafe {
        device_memcpy_to_symbol(&device, &table, from.as_ptr().into(), 8, 4)?;
        device_memcpy_from_symbol(&device, to, &table, 8, 8)?;
        device_memcpy_to_symbol_async(&device, &scale, five.device_ptr(), 4, 0, &stream)?;
        kernels.count_by::<u8>(device.stream(), Launch::new(1, 1), 7, true)?;
        device_memcpy_from_symbol_async(
            &device,
            to.byte_add(8),
            &kernels.counter()?,
            4,
            0,
            &stream,
        )?;
        device_stream_synchronize(&device, &stream)?;
        device_memcpy_to_symbol(&device, &table, DevicePtr::NULL, 0, 16)?;
        error_of(device_memcpy_to_symbol(&device, &table, to, 8, 12))
            .refuses("overrun a symbol of 16");
        error_of(device_memcpy_from_symbol(&device, to, &table, 4, usize::MAX)).refuses("overrun");
    }
    assert_eq!((result, stream.download_symbol(&table)?), ([9, 0, 35], vec![0, 8, 9, 0]));
    Ok(())
}
