//! Streams, events and memory that pass to and from foreign code, which the bare back end plays.

use gpu_core::backend::{Call, StreamHandle};
use gpu_core::*;

use crate::support::{Arithmetic, Rig, assert_same, counting, error_of};

const LEN: usize = 50_000;
const BYTES: usize = LEN * size_of::<u32>();

/// A stream that anygpu did not create.
pub(super) struct ForeignStream<B: GpuBackend> {
    device: Device<B>,
    pub handle: StreamHandle,
}

impl<B: GpuBackend> ForeignStream<B> {
    pub fn on(device: &Device<B>) -> Self {
        let handle = device.backend().stream_create(Priority::Normal).expect("no stream");
        Self { device: device.clone(), handle }
    }

    pub fn synchronize(&self) {
        // SAFETY: the stream is live.
        unsafe { self.device.backend().stream_sync(self.handle) }.expect("the wait failed");
    }
}

impl<B: GpuBackend> Drop for ForeignStream<B> {
    fn drop(&mut self) {
        self.synchronize();
        // SAFETY: the stream is idle, and each check drops its borrow first.
        unsafe { self.device.backend().stream_destroy(self.handle) }.expect("not destroyed");
    }
}

pub fn work_is_ordered_by_its_accesses<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, other) = (device.stream(), device.new_stream()?);
    let source = other.upload(&counting(0, LEN))?;
    let mut target: Buffer<u32, B> = other.zeros(LEN)?;
    let (dst, src) = (target.device_ptr(), source.device_ptr());
    let queued = stream.external(&[Access::read(&source), Access::write(&mut target)], |raw| {
        // SAFETY: the accesses order both buffers, which are this large, and keep them alive.
        unsafe { device.backend().memcpy_async(dst, src, BYTES, MemcpyKind::DeviceToDevice, raw) }
    })?;
    queued.expect("the back end refused a valid copy");
    assert_same(&other.download(&target)?, &counting(0, LEN));
    Ok(())
}

pub fn raw_handles_serve_the_back_end<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, backend, math) = (device.stream(), device.backend(), Arithmetic::load(&device)?);
    let (foreign, kernel) = (ForeignStream::on(&device), math.0.affine_kernel()?);
    let (items, copy) = (stream.zeros::<u32>(LEN)?, stream.pinned::<u32>(LEN)?);
    let (raw, ptr) = (stream.raw_handle()?, items.device_ptr());
    // SAFETY: every handle's owner outlives the wait, and both arrays are this large.
    unsafe {
        backend.memset32_async(ptr, 7, LEN, raw).unwrap();
        let filled = stream.record()?;
        backend.stream_wait_event(foreign.handle, filled.raw_handle()).unwrap();
        let kind = MemcpyKind::DeviceToHost;
        backend.memcpy_async(copy.device_ptr(), ptr, BYTES, kind, foreign.handle).unwrap();
        foreign.synchronize();
        assert_eq!(backend.kernel_attributes(kernel.raw_handle()).unwrap(), kernel.attributes());
    }
    assert_same(copy.as_slice()?, &[7; LEN]);
    Ok(())
}

pub fn a_borrowed_stream_carries_our_work_and_outlives_us<B: GpuBackend>(
    rig: &Rig<B>,
) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let (foreign, math) = (ForeignStream::on(&device), Arithmetic::load(&device)?);
    // SAFETY: the foreign stream outlives the borrow.
    let stream = unsafe { device.borrow_stream(foreign.handle)? };
    assert_eq!(stream.raw_handle()?, foreign.handle);
    let mut items = stream.upload(&counting(0, LEN))?;
    math.affine(&stream, &mut items, 1, 5)?;
    drop(stream);
    assert_same(&device.stream().download(&items)?, &counting(5, LEN));

    // Had the device destroyed it, the owner's own wait and destruction would now fail.
    device.synchronize()?;
    drop((items, math, device, foreign));
    assert_eq!(faults.outstanding(), 0);
    Ok(())
}

pub fn a_stream_that_is_given_back_idle_leaves_nothing<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let (foreign, math) = (ForeignStream::on(&device), Arithmetic::load(&device)?);
    let mut items = device.stream().zeros::<u32>(1)?;
    let mut use_and_give_back = || {
        // SAFETY: the foreign stream outlives the borrow.
        let stream = unsafe { device.borrow_stream(foreign.handle)? };
        math.affine(&stream, &mut items, 1, 1)?;
        math.affine(device.stream(), &mut items, 1, 1)?;
        let event = stream.record()?;
        device.synchronize().map(|()| event)
    };
    let first = use_and_give_back()?;
    let pinned_blocks = faults.calls_of(Call::MallocHost);
    (0..100).try_for_each(|_| use_and_give_back().map(drop))?;
    assert_eq!(faults.calls_of(Call::MallocHost), pinned_blocks);
    drop((items, math, device, foreign, first));
    assert_eq!(faults.outstanding(), 0);
    Ok(())
}

pub fn borrowed_memory_of_every_kind_is_used_in_place<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, other, math) = (device.stream(), device.new_stream()?, Arithmetic::load(&device)?);
    let mut owned = vec![
        (device_malloc(&device, BYTES)?, MemoryType::Device),
        (device_malloc_host(&device, BYTES)?, MemoryType::Host),
    ];
    if device.info().supports_managed {
        owned.push((device_malloc_managed(&device, BYTES)?, MemoryType::Managed));
    }
    for (ptr, kind) in owned {
        let mut found = vec![0u32; LEN];
        // SAFETY: the memory is this large, is written first, and is freed after all its uses.
        unsafe {
            let mut items = stream.borrow_memory::<u32>(ptr, LEN)?;
            assert_eq!((items.device_ptr(), items.len(), items.memory_type()), (ptr, LEN, kind));
            stream.write(&mut items, &counting(0, LEN))?;
            math.0.affine(&other, Launch::over(LEN), &mut items, 1, 3, LEN)?;
            drop(items);
            device_memcpy(&device, found.as_mut_ptr().into(), ptr, BYTES, MemcpyKind::Default)?;
            device_free(&device, ptr)?;
        }
        assert_same(&found, &counting(3, LEN));
    }
    Ok(())
}

pub fn what_is_no_memory_cannot_be_borrowed<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, info) = (device.stream(), device.info());
    let (owned, mut plain) = (stream.zeros::<u32>(4)?, [1u32, 2, 3]);
    let (ptr, on_host) = (owned.device_ptr(), DevicePtr::from(plain.as_mut_ptr()));
    // SAFETY: what is not refused is valid, and its one use is waited for.
    unsafe {
        assert!(stream.borrow_memory::<u32>(DevicePtr::NULL, 0)?.is_empty());
        error_of(stream.borrow_memory::<u32>(DevicePtr::NULL, 1)).refuses("not a range");
        error_of(stream.borrow_memory::<u32>(ptr.byte_add(2), 1)).refuses("aligned to 4 bytes");
        error_of(stream.borrow_memory::<u32>(ptr, usize::MAX)).refuses("overflows");
        error_of(stream.borrow_memory::<u32>(ptr, 1 << 58)).refuses("past the end");
        if info.is_cpu && !info.is_strict {
            assert_eq!(stream.download(&stream.borrow_memory::<u32>(on_host, 3)?)?, [1, 2, 3]);
        } else {
            error_of(stream.borrow_memory::<u32>(on_host, 3)).refuses("not device, pinned or");
        }
    }
    Ok(())
}

pub fn a_borrow_that_cannot_be_handed_back_waits<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let (foreign, other) = (ForeignStream::on(&device), device.new_stream()?);
    let ptr = device_malloc(&device, BYTES)?;
    faults.fail_each(Call::StreamWaitEvent, ErrorKind::Driver);
    // SAFETY: the stream and the memory outlive their borrows and the work on them.
    unsafe {
        let stream = device.borrow_stream(foreign.handle)?;
        let mut items = stream.borrow_memory::<u32>(ptr, LEN)?;
        stream.synchronize()?;
        other.fill(&mut items, 9)?;
        drop(items);
        assert!(other.is_idle()?);
        error_of(device_last_error(&device, "memory")).says("after borrow_memory");

        device_memset_async(&device, ptr, 0, BYTES, &stream)?;
        drop(stream);
        assert!(device.backend().stream_query(foreign.handle).unwrap());
        error_of(device_last_error(&device, "stream")).says("after borrow_stream");
        device_free(&device, ptr)
    }
}
