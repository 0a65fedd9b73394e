//! A kernel that synchronises its grid gets a cooperative launch, or a clear error.

use anygpu::Result;
use anygpu::loops::Scalar;
use anygpu::prelude::*;
use gpu_core::compile::{Program, kernels_that_sync_grids};

anygpu::kernels!(mod grids, file = "tests/cuda/resources/grids.cu");

on_every_device! {
    quick: [blocks_wait_for_each_other],
    slow: [the_largest_grid_runs_on_two_streams_at_once, a_loop_on_the_device_holds_it],
}

fn rotated(len: usize, places: usize) -> Vec<u32> {
    (0..len).map(|at| ((at + places) % len) as u32).collect()
}

/// One compilation serves all the parts.
fn blocks_wait_for_each_other<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let (stream, kernels) = (device.stream(), grids::load(device)?);
    let mut items = stream.upload(&rotated(700, 0))?;
    // SAFETY: each kernel stays within its span and its counts, and barriers part reads from writes.
    unsafe {
        kernels.rotate(stream, Launch::new((3, 2), (32, 4)), &mut items, 5)?;
        kernels.rotate(stream, Launch::over(700), &mut items, 1)?;
        let graph = stream.capture(|it| kernels.rotate(it, Launch::new(7, 100), &mut items, 2))?;
        graph.replay(stream)?;
        graph.replay(stream)?;
        stream.batch(|stream| {
            (0..100).try_for_each(|_| kernels.rotate(stream, Launch::new(7, 100), &mut items, 1))
        })?;
        assert_eq!(stream.download(&items)?, rotated(700, 110));

        let (mut ones, mut sum) = (stream.upload(&[1u32; 400_000])?, stream.zeros::<u32>(1)?);
        kernels.spread_sum(stream, Launch::strided(ones.len()), &mut ones, &mut sum)?;
        assert!(stream.download(&ones)?.iter().all(|it| *it == 400_000));

        let mut counts = stream.zeros::<u32>(2)?;
        kernels.count_those_that_stay(stream, Launch::new(3, 64), &mut counts, 130)?;
        assert_eq!(stream.download(&counts)?, [130, 130 * 130]);
    }
    only_such_a_kernel_has_a_limit(stream, &kernels)
}

fn only_such_a_kernel_has_a_limit<B: GpuBackend>(
    stream: &Stream<B>,
    kernels: &grids::Kernels<B>,
) -> Result<()> {
    let (rotate, last_rank) = (kernels.rotate_kernel()?, kernels.last_rank_kernel()?);
    assert!(rotate.attributes().syncs_grid && !last_rank.attributes().syncs_grid);
    let (most, mut item) = (rotate.resident_blocks(64, 0)?, stream.zeros::<u32>(1)?);
    assert!(most >= rotate.occupancy(64, 0)? * stream.device().info().multiprocessors);
    let (too_many, many) = (Launch::new(most + 1, 64), Launch::new(100_000, 2));
    // SAFETY: the kernels write one item.
    unsafe {
        let (refused, line) =
            (kernels.rotate(stream, too_many, &mut item, 1).unwrap_err(), line!());
        assert_eq!((refused.kind(), refused.location().line()), (ErrorKind::InvalidArgument, line));
        let numbers = format!("asked for {} blocks of 64 threads, and {most} fit", most + 1);
        assert!(refused.message().contains(&numbers), "{refused}");
        assert!(kernels.last_rank(stream, many.cooperative(), &mut item).is_err());
        kernels.last_rank(stream, many, &mut item)?;
        assert_eq!(stream.download(&item)?, [199_999]);
        kernels.last_rank(stream, Launch::new(3, 2).cooperative(), &mut item)?;
    }
    assert_eq!(stream.download(&item)?, [5]);
    Ok(())
}

fn the_largest_grid_runs_on_two_streams_at_once<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let kernels = grids::load(device)?;
    let blocks = kernels.rotate_kernel()?.resident_blocks(128, 0)?;
    let (len, streams) = (blocks as usize * 128, [device.new_stream()?, device.new_stream()?]);
    let mut items = [streams[0].upload(&rotated(len, 0))?, streams[1].upload(&rotated(len, 0))?];
    for turn in 0..4 {
        let (stream, items) = (&streams[turn % 2], &mut items[turn % 2]);
        // SAFETY: the kernel stays within its span.
        unsafe { kernels.rotate(stream, Launch::new(blocks, 128), items, 10)? };
    }
    for items in &items {
        assert!(device.stream().download(items)? == rotated(len, 20));
    }
    Ok(())
}

fn a_loop_on_the_device_holds_it<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let (stream, kernels) = (device.stream(), grids::load(device)?);
    let (mut items, mut done) = (stream.upload(&rotated(200, 0))?, Scalar::new(stream, false)?);
    // SAFETY: the kernel stays within its span.
    stream.repeat_until(&mut done, 6, |stream, _| unsafe {
        kernels.rotate(stream, Launch::new(4, 50), &mut items, 1)
    })?;
    assert_eq!(stream.download(&items)?, rotated(200, 6));
    Ok(())
}

#[test]
fn on_the_cpu_a_block_that_ends_early_is_a_fault() -> Result<()> {
    let device = crate::rig::cpu(32)?;
    let (stream, kernels) = (device.stream(), grids::load(&device)?);
    // SAFETY: the kernel touches two items.
    unsafe { kernels.count_those_that_stay(stream, Launch::new(3, 8), &mut stream.zeros(2)?, 16)? };
    let fault = stream.synchronize().unwrap_err();
    assert!(fault.to_string().contains("barrier for one that has ended"), "{fault}");
    Ok(())
}

#[test]
#[ignore = "slow"]
fn strict_mode_finds_nothing_wrong() -> Result<()> {
    blocks_wait_for_each_other(&Device::new(Host::builder().pedantic().open(0)?)?)
}

/// NVRTC then inlines next to nothing.
fn for_debugging() -> CompileOptions {
    CompileOptions::new().flag("cuda", "-G")
}

mod debugging {
    mod cuda {
        use super::super::*;

        #[test]
        #[ignore = "needs an NVIDIA GPU"]
        fn a_barrier_in_a_called_function_works() -> Result<()> {
            let device = crate::rig::cuda()?;
            let (stream, kernels) = (device.stream(), grids::load_with(&device, for_debugging())?);
            assert!(kernels.rotate_kernel()?.attributes().syncs_grid);
            let mut items = stream.upload(&rotated(700, 0))?;
            // SAFETY: the kernel stays within its span.
            unsafe { kernels.rotate(stream, Launch::new(7, 100), &mut items, 3)? };
            assert_eq!(stream.download(&items)?, rotated(700, 3));
            Ok(())
        }
    }
}

#[test]
#[ignore = "needs NVRTC and hipRTC"]
fn the_binaries_of_both_vendors_show_which_kernels_synchronise() {
    let (nvrtc, hiprtc) = (gpu_cuda::compiler(), gpu_hip::compiler());
    for (compiler, target, options) in [
        (&nvrtc, "sm_75", CompileOptions::new()),
        (&nvrtc, "sm_75", for_debugging()),
        (&nvrtc, "sm_120", CompileOptions::new()),
        (&nvrtc, "sm_120", for_debugging()),
        (&hiprtc, "gfx942", CompileOptions::new()),
    ] {
        let program = Program::new(grids::source(), options, None).unwrap();
        let image = program.with_cache(None).build(&**compiler, target, false, None).unwrap();
        let marked = kernels_that_sync_grids(&image.binary);
        let plain = image.kernels.iter().filter(|kernel| !marked.contains(&kernel.lowered));
        assert_eq!(Vec::from_iter(plain.map(|kernel| &kernel.name)), ["last_rank"], "{target}");
    }
}
