//! What waits and what does not, shown by holding one stream behind a gate.
//!
//! These need kernels of two streams to run at once. Skip `gated_` under a tool that serialises them.

use gpu_core::{
    Buffer, Device, ErrorKind, GpuBackend, Launch, MemcpyKind, Result, Stream, device_free,
    device_last_error, device_malloc, device_memcpy, device_memset_async,
};

use super::foreign::ForeignStream;
use crate::support::{Arithmetic, Gate, Rig, error_of, variables};

const LEN: usize = 64;

/// Two streams and two buffers, with everything warm that a driver might make on first use.
struct Scene<B: GpuBackend> {
    device: Device<B>,
    /// The stream that gets the gate.
    slow: Stream<B>,
    fast: Stream<B>,
    kernels: Arithmetic<B>,
    ones: Buffer<u32, B>,
    zeros: Buffer<u32, B>,
}

impl<B: GpuBackend> Scene<B> {
    fn new(rig: &Rig<B>) -> Result<Self> {
        let device = rig.device()?;
        let (slow, fast) = (device.new_stream()?, device.new_stream()?);
        let kernels = Arithmetic::load(&device)?;
        let (mut ones, mut zeros) = (slow.upload(&[0; LEN])?, slow.zeros(LEN)?);
        for stream in [&slow, &fast] {
            kernels.affine(stream, &mut ones, 0, 1)?;
            kernels.accumulate(stream, &mut ones, &zeros)?;
            stream.copy(&mut zeros, &ones)?;
            stream.fill(&mut zeros, 1)?;
            stream.fill(&mut zeros, 0)?;
        }
        device.synchronize()?;
        Ok(Self { device, slow, fast, kernels, ones, zeros })
    }
}

pub fn a_read_waits_for_a_write<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { slow, fast, kernels, mut ones, mut zeros, .. } = Scene::new(rig)?;
    let gate = Gate::close(&slow)?;
    kernels.affine(&slow, &mut ones.slice_mut(LEN - 1..)?, 1, 6)?;
    fast.copy(&mut zeros, &ones)?;
    gate.open_ahead_of(&fast)?;
    assert_eq!(fast.download(&zeros)?[LEN - 2..], [1, 7]);
    Ok(())
}

pub fn a_write_waits_for_a_read<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { slow, fast, kernels, mut ones, mut zeros, .. } = Scene::new(rig)?;
    let gate = Gate::close(&slow)?;
    kernels.accumulate(&slow, &mut zeros, &ones)?;
    fast.fill(&mut ones, 9)?;
    gate.open_ahead_of(&fast)?;
    assert_eq!((slow.download(&zeros)?, slow.download(&ones)?), (vec![1; LEN], vec![9; LEN]));
    Ok(())
}

pub fn a_write_waits_for_a_write<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { slow, fast, mut zeros, .. } = Scene::new(rig)?;
    let gate = Gate::close(&slow)?;
    slow.fill(&mut zeros, 1)?;
    fast.write(&mut zeros, &[2; LEN])?;
    gate.open_ahead_of(&fast)?;
    assert_eq!(slow.download(&zeros)?, [2; LEN]);
    Ok(())
}

pub fn declared_memory_is_ordered<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { slow, fast, kernels, mut ones, zeros, .. } = Scene::new(rig)?;
    let gate = Gate::close(&slow)?;
    slow.fill(&mut ones, 4)?;
    let launch = Launch::over(LEN).writes(&zeros).reads(&ones);
    // SAFETY: the launch declares both buffers, and stays within them.
    unsafe { kernels.0.accumulate(&fast, launch, zeros.ptr(), ones.ptr(), LEN)? };
    gate.open_ahead_of(&fast)?;
    assert_eq!(slow.download(&zeros)?, [4; LEN]);
    Ok(())
}

pub fn reads_and_disjoint_ranges_run_side_by_side<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { slow, fast, kernels, ones, mut zeros, .. } = Scene::new(rig)?;
    let gate = Gate::close(&slow)?;
    let (mut front, mut back) = zeros.split_at_mut(LEN / 2)?;
    kernels.accumulate(&slow, &mut front, &ones)?;
    kernels.accumulate(&fast, &mut back, &ones)?;
    fast.synchronize()?;
    gate.open_ahead_of(&slow)?;
    assert_eq!(fast.download(&zeros)?, [1; LEN]);
    Ok(())
}

pub fn a_symbol_write_waits_for_launches<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { device, slow, fast, mut zeros, .. } = Scene::new(rig)?;
    let kernels = variables::load(&device)?;
    let (scale, look_up) = (kernels.scale()?, kernels.look_up_kernel()?);
    let gate = Gate::close(&slow)?;
    // SAFETY: the kernel stays within the buffer.
    unsafe { look_up.launch(&slow, Launch::over(LEN), (&mut zeros, LEN))? };
    fast.write_symbol(&scale, &50)?;
    gate.open_ahead_of(&fast)?;
    assert_eq!((fast.download(&zeros)?, slow.read_symbol(&scale)?), (vec![3; LEN], 50));
    Ok(())
}

pub fn a_replay_is_ordered_like_its_steps<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { slow, fast, kernels, mut ones, mut zeros, .. } = Scene::new(rig)?;
    let graph = fast.capture(|stream| kernels.accumulate(stream, &mut zeros, &ones))?;
    // SAFETY: the graph holds a safe kernel on device memory.
    let replay = || unsafe { graph.replay(&fast) };
    replay()?;
    let gate = Gate::close(&slow)?;
    slow.fill(&mut ones, 10)?;
    replay()?;
    gate.open_ahead_of(&fast)?;
    assert_eq!(slow.download(&zeros)?, [11; LEN]);
    Ok(())
}

pub fn drops_neither_wait_nor_free_early<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { device, slow, fast, kernels, ones, mut zeros } = Scene::new(rig)?;
    let mut pinned = slow.pinned::<u32>(LEN)?;
    pinned.as_mut_slice()?.fill(20);
    let doomed = device.new_stream()?;
    let gate = Gate::close(&slow)?;
    kernels.accumulate(&slow, &mut zeros, &ones)?;
    kernels.accumulate(&doomed, &mut zeros, &pinned)?;
    drop((ones, pinned, kernels, doomed));

    // These would take the dropped memory, and overwrite it, if it were free too soon.
    let mut successors = (fast.zeros::<u32>(LEN)?, fast.pinned::<u32>(LEN)?);
    fast.fill(&mut successors.0, 500)?;
    successors.1.as_mut_slice()?.fill(500);
    gate.open_ahead_of(&slow)?;
    assert_eq!(fast.download(&zeros)?, [21; LEN]);
    Ok(())
}

pub fn small_writes_and_polls_do_not_wait<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { device, slow, kernels, mut ones, mut zeros, .. } = Scene::new(rig)?;
    let gate = Gate::close(&slow)?;
    for term in 1..=20 {
        slow.write(&mut ones, &[term; LEN])?;
        kernels.accumulate(&slow, &mut zeros, &ones)?;
    }
    let event = slow.record()?;
    assert!(!event.is_done()? && !slow.is_idle()?);
    device_last_error(&device, "behind a gate")?;
    gate.open_ahead_of(&slow)?;
    assert!(event.is_done()? && slow.is_idle()?);
    assert_eq!(slow.download(&zeros)?, [210; LEN]);
    Ok(())
}

pub fn the_host_waits_for_pinned_memory<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { slow, ones, mut zeros, .. } = Scene::new(rig)?;
    let mut pinned = slow.pinned::<u32>(LEN)?;
    let gate = Gate::close(&slow)?;
    slow.copy(&mut pinned, &ones)?;
    gate.open_soon();
    assert_eq!(pinned.as_slice()?, [1; LEN]);
    drop(gate);

    // A queued read holds up a write by the host, but not a read.
    let gate = Gate::close(&slow)?;
    slow.copy(&mut zeros, &pinned)?;
    assert_eq!(pinned.as_slice()?, [1; LEN]);
    gate.assert_closed();
    gate.open_soon();
    pinned.as_mut_slice()?.fill(9);
    assert_eq!(slow.download(&zeros)?, [1; LEN]);
    Ok(())
}

pub fn the_host_waits_for_managed_memory<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { device, slow, kernels, ones, .. } = Scene::new(rig)?;
    if !device.info().supports_managed {
        error_of(slow.managed::<u32>(LEN)).is(ErrorKind::Unsupported);
        return Ok(());
    }
    let mut managed = slow.managed::<u32>(LEN)?;
    let gate = Gate::close(&slow)?;
    kernels.accumulate(&slow, &mut managed, &ones)?;
    gate.open_soon();
    assert_eq!(managed.as_slice()?, [1; LEN]);
    Ok(())
}

pub fn a_stream_waits_for_an_event_of_any_device<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { slow, fast, .. } = Scene::new(rig)?;
    for waiter in [fast, rig.other_device()?.new_stream()?] {
        let mut item = waiter.zeros::<u32>(1)?;
        waiter.synchronize()?;
        let gate = Gate::close(&slow)?;
        waiter.wait(&slow.record()?)?;
        waiter.fill(&mut item, 1)?;
        gate.open_ahead_of(&waiter)?;
        assert_eq!(waiter.download(&item)?, [1]);
    }
    Ok(())
}

pub fn a_raw_copy_waits_for_every_stream<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { device, slow, .. } = Scene::new(rig)?;
    let (memory, mut bytes) = (device_malloc(&device, LEN)?, [0u8; LEN]);
    let gate = Gate::close(&slow)?;
    // SAFETY: both ranges have `LEN` bytes, and the copy and the free wait for the fill.
    unsafe {
        device_memset_async(&device, memory, 7, LEN, &slow)?;
        gate.open_soon();
        device_memcpy(&device, bytes.as_mut_ptr().into(), memory, LEN, MemcpyKind::DeviceToHost)?;
        device_free(&device, memory)?;
    }
    assert_eq!(bytes, [7; LEN]);
    Ok(())
}

pub fn borrowed_memory_is_ordered_with_its_owner<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { slow, fast, kernels, ones, mut zeros, .. } = Scene::new(rig)?;
    let (device, ptr) = (slow.device(), ones.device_ptr());
    let gate = Gate::close(&slow)?;
    // SAFETY: `ones` owns the memory, and is left alone until all this work is finished.
    let mut borrowed = unsafe {
        device_memset_async(&device, ptr, 0, 4, &slow)?;
        slow.borrow_memory::<u32>(ptr, LEN)?
    };
    fast.copy(&mut zeros, &borrowed)?;
    gate.open_ahead_of(&fast)?;
    assert_eq!(fast.download(&zeros)?[..2], [0, 1]);

    let gate = Gate::close(&fast)?;
    kernels.affine(&fast, &mut borrowed, 1, 6)?;
    drop(borrowed);
    gate.open_ahead_of(&slow)?;
    assert_eq!(slow.download(&ones)?[..2], [6, 7]);
    Ok(())
}

pub fn work_on_a_returned_stream_is_still_waited_for<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Scene { device, fast, kernels, mut ones, mut zeros, .. } = Scene::new(rig)?;
    let foreign = ForeignStream::on(&device);
    // SAFETY: the foreign stream outlives both borrows.
    let (gated, stream) =
        unsafe { (device.borrow_stream(foreign.handle)?, device.borrow_stream(foreign.handle)?) };
    kernels.affine(&stream, &mut ones, 1, 0)?;
    let gate = Gate::close(&gated)?;
    kernels.affine(&stream, &mut ones, 1, 6)?;
    drop(stream);
    // This destroys the dropped streams that are idle.
    device.new_stream()?;
    fast.copy(&mut zeros, &ones)?;
    gate.open_ahead_of(&fast)?;
    assert_eq!(fast.download(&zeros)?, [7; LEN]);
    Ok(())
}
