//! The `device_*` functions of pitched arrays, registered memory, advice and attributes.

use gpu_core::backend::Call;
use gpu_core::*;

use crate::support::{Arithmetic, Rig, counting, error_of, noise};

pub fn pitched_rows_are_set_and_copied<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const WIDTH: usize = 300;
    const ROWS: usize = 5;
    let (device, faults) = rig.faulty()?;
    let (stream, input) = (device.new_stream()?, noise(1, WIDTH * ROWS));
    // The second round takes the way of a back end that has no pitched calls.
    for _ in 0..2 {
        let (array, pitch) = device_malloc_pitch(&device, WIDTH, ROWS)?;
        assert_eq!(pitch, 512);
        let (mut output, up) = (vec![0u8; pitch * ROWS], MemcpyKind::HostToDevice);
        let (from, to) = (input.as_ptr().into(), DevicePtr::from(output.as_mut_ptr()));
        // SAFETY: every row lies in its array, and the host waits before it reads.
        unsafe {
            device_memset_2d(&device, array, pitch, 7, pitch, ROWS)?;
            device_memcpy_2d(&device, array, pitch, from, WIDTH, WIDTH, ROWS, up)?;
            device_memset_2d_async(&device, array.byte_add(pitch + 2), pitch, 9, 3, 2, &stream)?;
            let down = MemcpyKind::DeviceToHost;
            device_memcpy_2d_async(
                &device,
                to,
                pitch,
                array,
                pitch,
                WIDTH + 1,
                ROWS,
                down,
                &stream,
            )?;
            device_free(&device, array)?;
        }
        for (row, (found, given)) in output.chunks(pitch).zip(input.chunks(WIDTH)).enumerate() {
            let mut expected = [given, &[7, 0]].concat();
            if matches!(row, 1 | 2) {
                expected[2..5].fill(9);
            }
            assert_eq!(found[..WIDTH + 2], expected, "in row {row}");
        }
        faults.fail_each(Call::MemsetPitchedAsync, ErrorKind::Unsupported);
        faults.fail_each(Call::MemcpyPitchedAsync, ErrorKind::Unsupported);
    }
    Ok(())
}

pub fn a_bad_pitch_is_refused_and_no_rows_succeed<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (null, kind) = (DevicePtr::NULL, MemcpyKind::Default);
    error_of(device_malloc_pitch(&device, usize::MAX - 1, 1)).refuses("overflows");
    error_of(device_malloc_pitch(&device, 1, usize::MAX / 2)).refuses("overflows");
    assert_eq!(device_malloc_pitch(&device, 9, 0)?, (null, 256));
    // SAFETY: nothing is touched.
    unsafe {
        error_of(device_memcpy_2d(&device, null, 8, null, 7, 8, 2, kind)).refuses("a pitch of 7");
        error_of(device_memset_2d(&device, null, 7, 0, 8, 2)).refuses("the width of 8");
        device_memcpy_2d(&device, null, 0, null, 0, 0, 2, kind)?;
        device_memset_2d(&device, null, 8, 0, 8, 0)
    }
}

pub fn kernels_reach_registered_memory_or_it_is_unsupported<B: GpuBackend>(
    rig: &Rig<B>,
) -> Result<()> {
    const LEN: usize = 5000;
    let device = rig.device()?;
    let (kernels, mut items) = (Arithmetic::load(&device)?, counting(0, 3 * LEN));
    // A driver pins whole pages, so the range shares none with another check's.
    let start = DevicePtr::from(items.as_mut_ptr()).byte_add(4 * LEN);
    // SAFETY: the range is unregistered before the host uses it again, and the kernel stays in it.
    unsafe {
        match device_host_register(&device, start, 4 * LEN) {
            Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(()),
            registered => registered?,
        }
        assert_eq!(device_memory_type(&device, start.byte_add(9))?, MemoryType::Host);
        error_of(device_host_register(&device, start.byte_add(8), 8)).refuses("already registered");
        let mapped = device_host_get_device_pointer(&device, start)?;
        kernels.0.affine(device.stream(), Launch::over(LEN), mapped, 1, 3, LEN)?;
        device_host_unregister(&device, start)?;
        error_of(device_host_unregister(&device, start)).refuses("not registered");
    }
    assert_eq!(device_memory_type(&device, start)?, MemoryType::Unregistered);
    assert_eq!(items[LEN..2 * LEN], counting(LEN as u32 + 3, LEN));
    Ok(())
}

pub fn advice_changes_no_result<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    if !device.info().supports_managed {
        return Ok(());
    }
    let (stream, kernels) = (device.stream(), Arithmetic::load(&device)?);
    let mut items = stream.managed::<u32>(100)?;
    for advice in [
        Advice::SetReadMostly,
        Advice::UnsetReadMostly,
        Advice::SetPreferredLocation(Place::Host),
        Advice::SetAccessedBy(Place::Device),
        Advice::UnsetAccessedBy(Place::Device),
        Advice::UnsetPreferredLocation,
    ] {
        // SAFETY: that is the managed buffer.
        unsafe { device_mem_advise(&device, items.device_ptr(), 400, advice)? };
        kernels.affine(stream, &mut items, 1, 1)?;
    }
    assert_eq!((items.as_slice()?, faults.calls_of(Call::MemAdvise)), (&[6; 100][..], 6));
    Ok(())
}

pub fn attributes_agree_with_the_properties<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    use DeviceAttribute::*;
    let device = rig.device()?;
    let info = device.info();
    for (attribute, expected) in [
        (WarpSize, info.warp_size),
        (MultiProcessorCount, info.multiprocessors),
        (MaxBlockDimZ, info.max_block[2]),
        (MaxGridDimY, info.max_grid[1]),
        (ComputeCapabilityMinor, info.capability.1),
    ] {
        assert_eq!(device_get_attribute(&device, attribute)?, expected as usize, "{attribute:?}");
    }
    for (attribute, expected) in [
        (MaxSharedMemoryPerMultiprocessor, info.max_shared_memory..=usize::MAX),
        (MaxRegistersPerBlock, info.max_threads_per_block as usize..=usize::MAX),
        (MaxRegistersPerMultiprocessor, info.max_threads_per_block as usize..=usize::MAX),
        (CanMapHostMemory, 1..=1),
        (Integrated, 0..=1),
        (ConcurrentKernels, 0..=1),
        (CooperativeLaunch, 0..=1),
        (GlobalMemoryBusWidth, 0..=1 << 16),
        (MemoryClockRate, 0..=1 << 26),
        (L2CacheSize, 0..=info.total_memory),
    ] {
        match device_get_attribute(&device, attribute) {
            Ok(value) => assert!(expected.contains(&value), "{attribute:?} is {value}"),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}"),
        }
    }
    Ok(())
}
