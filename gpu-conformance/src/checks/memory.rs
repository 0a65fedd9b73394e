//! Buffers, views, and pinned and managed memory.

use gpu_core::{ErrorKind, GpuBackend, Launch, MemoryType, Pitch, Place, Result};

use crate::support::{Arithmetic, Rig, assert_same, counting, error_of};

pub fn zeros_are_zero_in_reused_memory<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    for len in [1, 1000, 100_003] {
        drop(stream.upload(&vec![u32::MAX; len])?);
        let zeros = stream.zeros::<u32>(len)?;
        assert_eq!((zeros.len(), zeros.memory_type()), (len, MemoryType::Device));
        assert_eq!(zeros.device_ptr().address() % 256, 0);
        assert_same(&stream.download(&zeros)?, &vec![0; len]);

        stream.pinned::<u32>(len)?.as_mut_slice()?.fill(u32::MAX);
        assert_same(stream.pinned::<u32>(len)?.as_slice()?, &vec![0; len]);
    }
    Ok(())
}

pub fn views_reach_their_own_items<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), Arithmetic::load(&device)?);
    let mut buffer = stream.upload(&counting(0, 10))?;
    assert_eq!(stream.download(&buffer.slice(2..8)?.slice(1..=2)?)?, [3, 4]);
    assert_eq!(buffer.slice(3..)?.ptr(), buffer.ptr().add(3));
    assert_eq!(buffer.slice(3..)?.device_ptr(), buffer.device_ptr().byte_add(12));

    stream.fill(&mut buffer.slice_mut(..2)?, 77)?;
    let (mut front, mut back) = buffer.split_at_mut(7)?;
    kernels.accumulate(stream, &mut back, &front)?;
    kernels.affine(stream, &mut front.slice_mut(5..)?, 10, 1)?;
    assert_eq!(stream.download(&buffer)?, [77, 77, 2, 3, 4, 51, 61, 84, 85, 11]);
    Ok(())
}

pub fn casts_keep_the_bytes<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    let mut buffer = stream.upload(&[1.0f32, -2.0])?;
    assert_eq!(stream.download(&buffer.cast::<u32>()?)?, [1.0f32, -2.0].map(f32::to_bits));
    stream.fill(&mut buffer.cast_mut::<u8>()?.slice_mut(4..)?, 0)?;
    assert_eq!(stream.download(&buffer)?, [1.0, 0.0]);
    Ok(())
}

pub fn pinned_memory_serves_copies_and_kernels<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), Arithmetic::load(&device)?);
    let (mut pinned, mut buffer) = (stream.pinned::<u32>(5000)?, stream.zeros::<u32>(5000)?);
    assert_eq!(pinned.memory_type(), MemoryType::Host);
    pinned.as_mut_slice()?.copy_from_slice(&counting(0, 5000));
    stream.copy(&mut buffer, &pinned)?;
    kernels.affine(stream, &mut buffer, 1, 10)?;
    stream.copy(&mut pinned, &buffer)?;
    kernels.affine(stream, &mut pinned, 1, 100)?;
    assert_same(pinned.as_slice()?, &counting(110, 5000));
    Ok(())
}

pub fn managed_memory_works_or_is_unsupported<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), Arithmetic::load(&device)?);
    if !device.info().supports_managed {
        error_of(stream.managed::<u32>(5000)).is(ErrorKind::Unsupported);
        return Ok(());
    }
    let mut managed = stream.managed::<u32>(5000)?;
    assert_eq!(managed.memory_type(), MemoryType::Managed);
    assert_same(managed.as_slice()?, &[0; 5000]);
    managed.as_mut_slice()?.copy_from_slice(&counting(0, 5000));
    stream.prefetch(&managed, Place::Device)?;
    kernels.affine(stream, &mut managed, 1, 7)?;
    stream.prefetch(&managed.slice(100..)?, Place::Host)?;
    assert_same(managed.as_slice()?, &counting(7, 5000));
    Ok(())
}

pub fn empty_buffers_copies_and_launches_succeed<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), Arithmetic::load(&device)?);
    let (mut empty, other) = (stream.zeros::<u32>(0)?, stream.upload::<u32>(&[])?);
    assert!(empty.is_empty() && stream.download(&other)?.is_empty());
    assert!(stream.pinned::<u32>(0)?.as_mut_slice()?.is_empty());
    stream.write(&mut empty, &[])?;
    stream.read(&empty, &mut [])?;
    stream.fill(&mut empty, 0x0102_0304)?;
    stream.copy(&mut empty, &other)?;
    stream.copy_within(&mut empty, .., 0)?;
    stream.copy_pitched(&mut empty, Pitch::rows(0), &other, Pitch::rows(0), [0, 4, 1])?;
    kernels.accumulate(stream, &mut empty, &other)?;
    assert_eq!(stream.download(&stream.upload(&[(); 3])?)?, [(); 3]);

    let mut one = stream.upload(&[5u32])?;
    assert!(one.slice(1..)?.is_empty());
    for launch in [Launch::over((1, 0)), Launch::strided(0), Launch::new(0, 32)] {
        // SAFETY: the kernel touches one item.
        unsafe { kernels.0.affine(stream, launch, &mut one, 0, 0, 1)? };
    }
    assert_eq!(stream.download(&one)?, [5]);
    Ok(())
}

pub fn buffers_move_to_other_threads_and_drop_there<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let kernels = Arithmetic::load(&device)?;
    let mut buffer = device.stream().upload(&counting(0, 1000))?;
    kernels.affine(device.stream(), &mut buffer, 1, 1)?;
    // The thread holds the last of everything, so the device closes there too.
    let elsewhere = std::thread::spawn(move || {
        let stream = device.new_stream()?;
        kernels.affine(&stream, &mut buffer, 1, 1)?;
        stream.download(&buffer)
    });
    assert_same(&elsewhere.join().expect("the thread panicked")?, &counting(2, 1000));
    assert_eq!(faults.outstanding(), 0);
    Ok(())
}

pub fn handles_drop_in_any_order<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..6 {
        let (device, faults) = rig.faulty()?;
        let (stream, kernels) = (device.new_stream()?, Arithmetic::load(&device)?);
        let (mut buffer, mut pinned) = (stream.zeros::<u32>(100)?, stream.pinned::<u32>(100)?);
        let graph = stream.capture(|stream| kernels.affine(stream, &mut buffer, 1, 1))?;
        // SAFETY: the graph holds a safe kernel on device memory.
        unsafe { graph.replay(&stream)? };
        stream.copy(&mut pinned, &buffer)?;
        let mut handles: Vec<Box<dyn Send>> = vec![
            Box::new(stream.record()?),
            Box::new(device),
            Box::new(stream),
            Box::new(kernels),
            Box::new(buffer),
            Box::new(graph),
        ];
        random.shuffle(&mut handles);
        drop(handles);
        assert_eq!(pinned.as_slice()?, [1; 100]);
        drop(pinned);
        assert_eq!(faults.outstanding(), 0);
    }
    Ok(())
}
