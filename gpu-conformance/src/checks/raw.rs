//! The `device_*` functions.

use gpu_core::backend::Call;
use gpu_core::*;

use crate::support::{Arithmetic, Rig, counting, error_of};

const LEN: usize = 300;
const BYTES: usize = 4 * LEN;

pub fn memory_is_set_and_copied_in_every_direction<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let (first, second) = (device_malloc(&device, BYTES)?, device_malloc(&device, BYTES)?);
    let pinned = device_malloc_host(&device, BYTES)?;
    assert_eq!((faults.calls_of(Call::Malloc), device.pool_statistics().held), (2, 0));
    let (mut items, mut result) = (counting(0, LEN), vec![0u32; LEN]);
    // SAFETY: every range lies in an array of `BYTES`, and each call is done when it returns.
    unsafe {
        device_memcpy(&device, first, items.as_ptr().into(), BYTES, MemcpyKind::HostToDevice)?;
        device_memset(&device, first.byte_add(4), 0xff, 8)?;
        device_memcpy(&device, second, first, BYTES, MemcpyKind::DeviceToDevice)?;
        device_memcpy(&device, pinned, second, BYTES, MemcpyKind::Default)?;
        device_memcpy(&device, result.as_mut_ptr().into(), pinned, BYTES, MemcpyKind::HostToHost)?;
        [first, second, pinned].into_iter().try_for_each(|memory| device_free(&device, memory))?;
    }
    items[1..3].fill(u32::MAX);
    assert_eq!(result, items);
    assert_eq!(faults.calls_of(Call::Free), 3);
    Ok(())
}

pub fn queued_calls_run_in_stream_order<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.new_stream()?, Arithmetic::load(&device)?);
    let (memory, pinned) = (device_malloc(&device, BYTES)?, device_malloc_host(&device, BYTES)?);
    // SAFETY: both arrays have `LEN` items, one stream orders them, and the host waits to read.
    unsafe {
        device_memset_async(&device, memory, 1, BYTES, &stream)?;
        kernels.0.affine(&stream, Launch::over(LEN), memory, 2, 1, LEN)?;
        device_memcpy_async(&device, pinned, memory, BYTES, MemcpyKind::DeviceToHost, &stream)?;
        device_synchronize(&device)?;
        assert_eq!(pinned.as_raw::<[u32; LEN]>().read(), [0x0202_0203; LEN]);
        device_free(&device, memory)?;
        device_free(&device, pinned)?;
    }
    device_last_error(&device, "at the end")
}

pub fn managed_memory_migrates_or_is_unsupported<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    if !device.info().supports_managed {
        error_of(device_malloc_managed(&device, BYTES)).is(ErrorKind::Unsupported);
        return Ok(());
    }
    let (stream, managed) = (device.stream(), device_malloc_managed(&device, BYTES)?);
    assert_eq!(device_memory_type(&device, managed.byte_add(5))?, MemoryType::Managed);
    // SAFETY: it has `BYTES`, and the host touches it only while no work does.
    unsafe {
        managed.as_raw::<[u8; BYTES]>().write([3; BYTES]);
        device_mem_prefetch_async(&device, managed, BYTES, Place::Device, stream)?;
        device_memset_async(&device, managed, 9, 2, stream)?;
        device_mem_prefetch_async(&device, managed, BYTES, Place::Host, stream)?;
        stream.synchronize()?;
        assert_eq!(managed.as_raw::<[u8; 3]>().read(), [9, 9, 3]);
        device_free(&device, managed)
    }
}

pub fn any_address_has_a_memory_type<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (buffer, pinned) = (device.stream().zeros::<u8>(9)?, device.stream().pinned::<u8>(9)?);
    let plain = counting(0, 9);
    for (address, expected) in [
        (buffer.device_ptr(), MemoryType::Device),
        (buffer.device_ptr().byte_add(8), MemoryType::Device),
        (pinned.device_ptr().byte_add(8), MemoryType::Host),
        (plain.as_ptr().into(), MemoryType::Unregistered),
        (DevicePtr::NULL, MemoryType::Unregistered),
    ] {
        assert_eq!(device_memory_type(&device, address)?, expected);
    }
    Ok(())
}

pub fn calls_on_no_bytes_succeed<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (null, stream) = (device_malloc(&device, 0)?, device.stream());
    assert!(null.is_null() && device_malloc_host(&device, 0)?.is_null());
    // SAFETY: nothing is touched.
    unsafe {
        device_memset(&device, null, 1, 0)?;
        device_memcpy(&device, null, null, 0, MemcpyKind::HostToDevice)?;
        device_memset_async(&device, null, 1, 0, stream)?;
        device_memcpy_async(&device, null, null, 0, MemcpyKind::Default, stream)?;
        device_free(&device, null)
    }
}

pub fn a_vendor_status_becomes_an_error<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    for status in [VendorStatus::Driver, VendorStatus::Runtime] {
        device_check(&device, status(0))?;
        let error = error_of(device_check(&device, status(1))).0;
        assert_eq!((error.vendor_code(), error.is_fatal()), (Some(1), false));
    }
    device_last_error(&device, "an error that was returned is gone")
}

pub fn an_error_in_a_drop_is_reported_once<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let stream = device.new_stream()?;
    faults.fail_each(Call::StreamDestroy, ErrorKind::Driver);
    drop(stream);
    device.synchronize()?;
    error_of(device_last_error(&device, "after flux"))
        .is(ErrorKind::Driver)
        .says("after flux")
        .says("stream_destroy");
    device_last_error(&device, "again")
}

pub fn a_reset_is_refused_while_anything_lives<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    // Other checks share the hardware, so no reset may get through.
    faults.fail_each(Call::Reset, ErrorKind::Unsupported);
    let stream = device.stream();
    let makers: [&dyn Fn() -> Result<Box<dyn Send>>; 6] = [
        &|| Ok(Box::new(stream.zeros::<u8>(1)?)),
        &|| Ok(Box::new(stream.pinned::<u8>(1)?)),
        &|| Ok(Box::new(device.new_stream()?)),
        &|| Ok(Box::new(stream.record()?)),
        &|| Ok(Box::new(Arithmetic::load(&device)?.0.affine_kernel()?)),
        &|| Ok(Box::new(stream.capture(|_| Ok::<_, Error>(()))?)),
    ];
    for make in makers {
        let _alive = make()?;
        // SAFETY: the back end never gets the call.
        error_of(unsafe { device_reset(&device) }).refuses("cannot reset a device that is in use");
    }
    // SAFETY: as above.
    error_of(unsafe { device_reset(&device) }).is(ErrorKind::Unsupported);
    assert_eq!((faults.calls_of(Call::Reset), faults.outstanding()), (1, 0));
    assert_eq!(stream.download(&stream.upload(&[4u8])?)?, [4]);

    // A dead device's raw allocations go with a reset, but not with one that is refused.
    let (raw, event) = (device_malloc(&device, 1)?, stream.record()?);
    faults.fail_nth(1, backend::Status::from(ErrorKind::KernelFault).fatal());
    error_of(device.synchronize()).is(ErrorKind::KernelFault);
    // SAFETY: as above.
    error_of(unsafe { device_reset(&device) }).says("1 allocations and 1 streams");
    assert_eq!(device.memory_report().buffers[0].device_ptr(), raw);
    drop(event);
    // SAFETY: as above.
    error_of(unsafe { device_reset(&device) }).is(ErrorKind::Unsupported);
    assert_eq!(faults.outstanding(), 0);
    Ok(())
}
