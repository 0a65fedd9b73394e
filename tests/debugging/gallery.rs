//! Typical bugs, each caught with no GPU.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each is a bug, which strict mode stops")]

use anygpu::Result;
use anygpu::prelude::*;

use crate::caught::{faulted, refused};

anygpu::kernels!(mod bugs, file = "tests/debugging/gallery.cu");

/// The stream of a new strict device, and the kernels.
fn strict() -> Result<(Stream<Host>, bugs::Kernels<Host>)> {
    let device = Device::new(Host::builder().strict(true).seed(1).open(0)?)?;
    let bugs = bugs::load_with(&device, CompileOptions::new().bounds_checks(true))?;
    Ok((device.stream().clone(), bugs))
}

/// As [`strict`], with every check on, and findings as faults.
fn checked() -> Result<(Stream<Host>, bugs::Kernels<Host>)> {
    let device = Device::new(Host::builder().debug(true).seed(1).open(0)?)?;
    Ok((device.stream().clone(), bugs::load(&device)?))
}

#[test]
fn a_missing_bounds_check() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut density = stream.zeros::<f32>(255)?.with_label("density");
    unsafe { bugs.twice(&stream, Launch::new(4, 64), &mut density)? };
    faulted(stream.download(&density), "at offset 1020, past the end")
        .in_kernel("twice", "x[gpu::index()] *= 2")
        .on_buffer("density")
        .is_in_the_manual();
    Ok(())
}

#[test]
fn a_stencil_with_no_boundary() -> Result<()> {
    let (stream, bugs) = strict()?;
    let height = stream.zeros::<f32>(100)?.with_label("height");
    let mut slope = stream.zeros::<f32>(100)?;
    unsafe { bugs.difference(&stream, Launch::over(100), &mut slope, &height, 100)? };
    faulted(stream.synchronize(), "at offset -4, before the start")
        .in_kernel("difference", "height[i - 1]")
        .on_buffer("height");
    Ok(())
}

#[test]
fn a_pointer_that_outlives_its_buffer() -> Result<()> {
    let (stream, bugs) = strict()?;
    let stale = stream.zeros::<f32>(64)?.with_label("scratch").ptr();
    unsafe { bugs.twice(&stream, Launch::new(1, 1), stale)? };
    faulted(stream.synchronize(), "use after free")
        .in_kernel("twice", "x[gpu::index()] *= 2")
        .on_buffer("scratch")
        .is_in_the_manual();
    Ok(())
}

#[test]
fn a_pointer_to_host_memory() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut on_host = vec![1.0f32; 64];
    unsafe { bugs.twice(&stream, Launch::new(1, 64), DevicePtr::from(on_host.as_mut_ptr()))? };
    faulted(stream.synchronize(), "plain host memory").in_kernel("twice", "x[gpu::index()] *= 2");
    Ok(())
}

#[test]
fn a_null_pointer() -> Result<()> {
    let (stream, bugs) = strict()?;
    unsafe { bugs.twice(&stream, Launch::new(1, 64), DevicePtr::NULL)? };
    faulted(stream.synchronize(), "null pointer").in_kernel("twice", "x[gpu::index()] *= 2");
    Ok(())
}

#[test]
fn a_missing_barrier() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut items = stream.zeros::<f32>(64)?;
    unsafe { bugs.reverse(&stream, Launch::new(1, 64), &mut items)? };
    faulted(stream.synchronize(), "race on shared memory")
        .in_kernel("reverse", "tile[")
        .is_in_the_manual();
    Ok(())
}

#[test]
fn a_barrier_in_each_branch() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut items = stream.zeros::<f32>(64)?;
    unsafe { bugs.take_sides(&stream, Launch::new(1, 64), &mut items)? };
    faulted(stream.synchronize(), "different barriers").in_kernel("take_sides", "half's");
    Ok(())
}

#[test]
fn shared_memory_counted_in_items() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut items = stream.zeros::<f32>(64)?;
    unsafe { bugs.rotate(&stream, Launch::new(1, 64).shared_bytes(64), &mut items)? };
    faulted(stream.synchronize(), "past the end of dynamic shared memory of 64 bytes")
        .in_kernel("rotate", "staged[threadIdx.x] =");
    Ok(())
}

#[test]
fn a_local_array_overrun_by_one() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut matrix = stream.zeros::<f32>(10)?;
    unsafe { bugs.trace(&stream, Launch::new(1, 1), &mut matrix, 3)? };
    faulted(stream.synchronize(), "index 3 of an array").in_kernel("trace", "diagonal[axis]");
    Ok(())
}

#[test]
fn a_vector_load_from_an_odd_offset() -> Result<()> {
    let (stream, bugs) = strict()?;
    let momentum = stream.zeros::<f32>(64)?.with_label("momentum");
    let mut first = stream.zeros::<f32>(1)?;
    unsafe { bugs.first_of_four(&stream, Launch::new(1, 1), &mut first, momentum.slice(1..)?)? };
    faulted(stream.synchronize(), "misaligned address")
        .in_kernel("first_of_four", "float4")
        .on_buffer("momentum");
    Ok(())
}

#[test]
fn an_index_that_counts_from_one() -> Result<()> {
    let (stream, bugs) = strict()?;
    let table = stream.zeros::<f32>(3)?.with_label("viscosity");
    let (places, mut out) = (stream.upload(&[1, 2, 3])?, stream.zeros::<f32>(3)?);
    unsafe { bugs.gather(&stream, Launch::new(1, 32), &mut out, &table, &places)? };
    faulted(stream.download(&out), "index 3 is out of bounds for a span of length 3")
        .in_kernel("gather", "table[places[i]]")
        .on_buffer("viscosity")
        .is_in_the_manual();
    Ok(())
}

#[test]
fn a_negative_density() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut density = stream.upload(&[1.0f32, 0.5, -0.1, 1.0])?;
    unsafe { bugs.invert(&stream, Launch::new(1, 32), &mut density, 4)? };
    faulted(stream.download(&density), "assertion `density[i] > 0` failed")
        .in_kernel("invert", "GPU_ASSERT")
        .is_in_the_manual();
    Ok(())
}

#[test]
fn memory_that_was_never_written() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut density = unsafe { stream.uninit::<f32>(4)? };
    unsafe { bugs.twice(&stream, Launch::new(1, 4), &mut density)? };
    assert!(stream.download(&density)?.iter().all(|poisoned| poisoned.is_nan()));
    Ok(())
}

#[test]
fn a_read_of_memory_that_was_never_written() -> Result<()> {
    let (stream, bugs) = checked()?;
    let mut density = unsafe { stream.uninit::<f32>(4)? }.with_label("density");
    unsafe { bugs.twice(&stream, Launch::new(1, 4), &mut density)? };
    faulted(stream.synchronize(), "read of unwritten memory")
        .in_kernel("twice", "x[gpu::index()] *= 2")
        .on_buffer("density")
        .is_in_the_manual();
    Ok(())
}

#[test]
fn a_histogram_without_atomics() -> Result<()> {
    let (stream, bugs) = checked()?;
    let keys = stream.upload(&Vec::from_iter((0..64u32).map(|index| index % 4)))?;
    let mut bins = stream.zeros::<u32>(4)?.with_label("bins");
    unsafe { bugs.histogram(&stream, Launch::new(1, 64), &keys, &mut bins, 64)? };
    faulted(stream.download(&bins), "race on global memory")
        .in_kernel("histogram", "bins[key[i]] += 1")
        .on_buffer("bins")
        .is_in_the_manual();
    Ok(())
}

#[test]
fn a_stencil_in_place() -> Result<()> {
    let (stream, bugs) = checked()?;
    let mut height = stream.upload(&[1.0f32; 1000])?.with_label("height");
    unsafe { bugs.smooth(&stream, Launch::over(1000), &mut height, 1000)? };
    faulted(stream.synchronize(), "race on global memory")
        .in_kernel("smooth", "x[i - 1] + x[i + 1]")
        .on_buffer("height");
    Ok(())
}

#[test]
fn a_nan_after_a_hundred_steps() -> Result<()> {
    let (stream, bugs) = checked()?;
    let mut energy = stream.upload(&[1.0f32; 100])?.with_label("energy");
    let step = |_| unsafe { bugs.decay(&stream, Launch::over(100), &mut energy, 100) };
    let outcome = (0..200).try_for_each(step).and_then(|()| stream.synchronize());
    faulted(outcome, "new NaN: written to `x[77]` by launch number 10")
        .in_kernel("decay", "sqrtf")
        .on_buffer("energy")
        .is_in_the_manual();
    Ok(())
}

#[test]
fn a_plane_launched_as_a_line() -> Result<()> {
    let (stream, bugs) = checked()?;
    let mut cells = stream.zeros::<f32>(1000)?;
    let launched = unsafe { bugs.plane(&stream, Launch::over(1000), &mut cells, 40, 25) };
    faulted(launched, "it reads `index_y()`").in_call("bugs.plane(").is_in_the_manual();
    unsafe { bugs.plane(&stream, Launch::over((40, 25)), &mut cells, 40, 25)? };
    assert_eq!(stream.download(&cells)?, [1.0; 1000]);
    Ok(())
}

#[test]
fn the_mean_of_nothing() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut sum = stream.zeros::<i32>(1)?;
    unsafe { bugs.mean(&stream, Launch::new(1, 1), &mut sum, 0)? };
    faulted(stream.synchronize(), "integer division by zero").in_kernel("mean", "/= count");
    Ok(())
}

#[test]
fn a_double_free() -> Result<()> {
    let device = strict()?.0.device();
    let memory = device_malloc(&device, 256)?;
    unsafe { device_free(&device, memory)? };
    let again = unsafe { device_free(&device, memory) };
    faulted(again, "double or foreign free").in_call("let again").on_memory_from("device_malloc");
    Ok(())
}

#[test]
fn a_copy_in_the_wrong_direction() -> Result<()> {
    let device = strict()?.0.device();
    let energy = device.stream().zeros::<f64>(8)?.with_label("energy");
    let mut on_host = [0.0f64; 8];
    let (to, from) = (DevicePtr::from(on_host.as_mut_ptr()), energy.device_ptr());
    let copied = unsafe { device_memcpy(&device, to, from, 64, MemcpyKind::HostToDevice) };
    faulted(copied, "the wrong direction").in_call("device_memcpy");
    Ok(())
}

#[test]
fn a_fill_sized_for_another_type() -> Result<()> {
    let device = strict()?.0.device();
    let flags = device.stream().zeros::<u8>(100)?.with_label("flags");
    let filled = unsafe { device_memset(&device, flags.device_ptr(), 0, 100 * size_of::<u32>()) };
    faulted(filled, "is out of range").in_call("device_memset").on_buffer("flags");
    Ok(())
}

#[test]
fn an_argument_of_the_wrong_type() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut density = stream.zeros::<f64>(64)?;
    let launched =
        unsafe { bugs.twice_kernel()?.launch(&stream, Launch::over(64), (&mut density,)) };
    refused(launched, ErrorKind::InvalidArgument, "f64").in_call(".launch(").is_in_the_manual();
    Ok(())
}

#[test]
fn a_block_that_is_too_large() -> Result<()> {
    let (stream, bugs) = strict()?;
    let mut density = stream.zeros::<f32>(64)?;
    let launched = unsafe { bugs.twice(&stream, Launch::new(1, (64, 64)), &mut density) };
    refused(launched, ErrorKind::InvalidArgument, "1024").in_call("bugs.twice(");
    Ok(())
}

#[test]
fn a_buffer_that_is_kept_from_each_step() -> Result<()> {
    let device = Device::new(Host::builder().memory_limit(64 << 20).open(0)?)?;
    let stream = device.stream();
    let _mesh = stream.zeros::<f32>(1 << 20)?.with_label("mesh");
    let history: Result<Vec<_>> =
        (0..100).map(|_| Ok(stream.zeros::<f32>(2 << 20)?.with_label("snapshot"))).collect();
    refused(history, ErrorKind::OutOfMemory, "buffers (\"snapshot\") allocated at")
        .in_call("snapshot")
        .is_in_the_manual();
    Ok(())
}
