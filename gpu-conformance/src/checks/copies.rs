//! Copies and fills on one device.

use gpu_core::backend::Call;
use gpu_core::{ErrorKind, GpuBackend, Pitch, Pod, Result, Stream};

use crate::support::{Arithmetic, KIB, MIB, Rig, assert_same, counting, noise};

/// Sizes on both sides of each change of path: parked, left to the driver, and staged.
const SIZES: [usize; 9] =
    [1, 8, 4097, 256 * KIB, 256 * KIB + 1, 4 * MIB - 1, 4 * MIB, 9 * MIB + 13, 37 * MIB + 1];

pub fn slices_of_every_size_go_up_and_down<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    for size in SIZES {
        let mut expected = noise(1, size + 5);
        let mut buffer = stream.upload(&expected)?;

        // An odd offset, with neighbours on both sides that must stay as they are.
        let mut inner = noise(2, size);
        stream.write(&mut buffer.slice_mut(3..3 + size)?, &inner)?;
        expected[3..3 + size].copy_from_slice(&inner);
        inner.copy_from_slice(&noise(3, size));
        assert_same(&stream.download(&buffer)?, &expected);

        stream.read(&buffer.slice(1..=size)?, &mut inner)?;
        assert_same(&inner, &expected[1..=size]);
    }
    Ok(())
}

pub fn large_copies_keep_their_place_among_kernels<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, other) = (device.stream(), device.new_stream()?);
    let kernels = Arithmetic::load(&device)?;
    let len = MIB + 11;
    let mut buffer = stream.zeros::<u32>(len)?;
    kernels.affine(&other, &mut buffer, 1, 1000)?;
    stream.write(&mut buffer, &vec![5; len])?;
    kernels.affine(&other, &mut buffer, 2, 1)?;
    assert_same(&stream.download(&buffer)?, &vec![11; len]);
    Ok(())
}

pub fn threads_copy_large_slices_at_once<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let round_trip = |seed| -> Result<()> {
        let (stream, bytes) = (device.new_stream()?, noise(seed, 6 * MIB + 1));
        assert_same(&stream.download(&stream.upload(&bytes)?)?, &bytes);
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = [1, 2, 3, 4, 5, 6].map(|seed| scope.spawn(move || round_trip(seed)));
        threads.into_iter().try_for_each(|thread| thread.join().expect("a thread panicked"))
    })
}

pub fn many_small_writes_all_arrive<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    // In all they are more than the pinned memory that they are parked in.
    let (piece, pieces) = (200 * KIB + 1, 200);
    let expected = noise(1, piece * pieces);
    let mut buffer = stream.zeros::<u8>(expected.len())?;
    for (index, bytes) in expected.chunks(piece).enumerate() {
        stream.write(&mut buffer.slice_mut(index * piece..(index + 1) * piece)?, bytes)?;
    }
    assert_same(&stream.download(&buffer)?, &expected);
    Ok(())
}

pub fn slices_are_copied_with_no_memory_to_pin<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let stream = device.stream();
    faults.fail_each(Call::MallocHost, ErrorKind::OutOfMemory);
    for size in [100, 5 * MIB] {
        let bytes = noise(1, size);
        assert_same(&stream.download(&stream.upload(&bytes)?)?, &bytes);
    }
    assert!(faults.injected() > 0);
    Ok(())
}

pub fn copies_join_every_kind_of_memory<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, items) = (device.stream(), counting(9, 70_000));
    let (mut first, mut second) = (stream.pinned(items.len())?, stream.pinned(items.len())?);
    let (mut third, mut fourth) = (stream.zeros(items.len())?, stream.zeros(items.len())?);
    stream.write(&mut first, &items)?;
    stream.copy(&mut second, &first)?;
    stream.copy(&mut third, &second)?;
    stream.copy(&mut fourth, &third)?;
    stream.fill(&mut first, 0)?;
    assert_same(first.as_slice()?, &vec![0; items.len()]);
    stream.copy(&mut first, &fourth)?;
    assert_same(&stream.download(&first)?, &items);
    Ok(())
}

pub fn fills_take_values_of_any_width<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fn fill_inside<T, B>(stream: &Stream<B>, value: T) -> Result<()>
    where
        T: Pod + PartialEq + std::fmt::Debug,
        B: GpuBackend,
    {
        // The last is long enough to be doubled on the device several times.
        for len in [1, 2, 7, 300 * KIB / size_of::<T>() + 1] {
            let mut buffer = stream.zeros::<T>(len + 2)?;
            stream.fill(&mut buffer.slice_mut(1..=len)?, value)?;
            let expected = [vec![T::zeroed()], [value].repeat(len), vec![T::zeroed()]].concat();
            assert_same(&stream.download(&buffer)?, &expected);
        }
        Ok(())
    }
    let device = rig.device()?;
    let stream = device.stream();
    fill_inside(stream, 0xabu8)?;
    fill_inside(stream, 0x0102u16)?;
    fill_inside(stream, [1u8, 2, 3])?;
    fill_inside(stream, -1.5f32)?;
    fill_inside(stream, 0x0102_0304_0102_0304u64)?;
    fill_inside(stream, std::f64::consts::PI)?;
    fill_inside(stream, [1u64, 2, 3, 4, 5])
}

pub fn copies_within_a_buffer_may_overlap<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    let mut expected = counting(0, 100_000);
    let mut buffer = stream.upload(&expected)?;
    for (range, to) in [(0..10, 10), (0..99_999, 1), (7..100_000, 0), (5..50, 5), (9..9, 100_000)] {
        stream.copy_within(&mut buffer, range.clone(), to)?;
        expected.copy_within(range, to);
        assert_same(&stream.download(&buffer)?, &expected);
    }
    Ok(())
}

pub fn pitched_copies_move_boxes<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    move_boxes(rig.device()?.stream())
}

pub fn pitched_copies_fall_back_to_rows<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    faults.fail_each(Call::MemcpyPitchedAsync, ErrorKind::Unsupported);
    move_boxes(device.stream())?;
    assert!(faults.injected() > 0);
    Ok(())
}

/// Copies boxes from an array of 11 x 7 x 5 to one of 9 x 6 x 4, and on to pinned memory.
fn move_boxes<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let items = counting(1, 11 * 7 * 5);
    let source = stream.upload(&items)?;
    for extent in [[4, 3, 2], [7, 4, 1], [1, 5, 3], [5, 1, 3], [3, 1, 1]] {
        let mut target = stream.zeros::<u32>(9 * 6 * 4)?;
        let (to, from) = (Pitch::planes(9, 6).at(2, 1, 1), Pitch::planes(11, 7).at(3, 2, 0));
        stream.copy_pitched(&mut target, to, &source, from, extent)?;
        let mut expected = vec![0; target.len()];
        for z in 0..extent[2] {
            for y in 0..extent[1] {
                let (to, from) = (((z + 1) * 6 + y + 1) * 9 + 2, (z * 7 + y + 2) * 11 + 3);
                expected[to..to + extent[0]].copy_from_slice(&items[from..from + extent[0]]);
            }
        }
        assert_same(&stream.download(&target)?, &expected);
    }
    let mut column = stream.pinned::<u32>(3)?;
    let from = Pitch::rows(11).at(10, 32, 0);
    stream.copy_pitched(&mut column, Pitch::rows(1), &source, from, [1, 3, 1])?;
    assert_eq!(column.as_slice()?, [363, 374, 385]);
    Ok(())
}
