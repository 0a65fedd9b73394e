//! Launch shapes, arguments, shared memory, warps and compiler options.

use gpu_core::vector::Float4;
use gpu_core::{
    CachePreference, CompileOptions, DevicePtr, GpuBackend, KernelArg, Launch, Module, Result,
};

use crate::support::{Blend, Mode, Particle, Rig, assert_same, basic, counting};

pub fn over_gives_each_item_one_thread<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), basic::load(&device)?);
    // The last two are taller and deeper than a grid may be.
    let boxes =
        [(1, 1, 1), (100_003, 1, 1), (301, 67, 1), (33, 17, 9), (1, 70_001, 1), (2, 1, 70_001)];
    for (width, height, depth) in boxes {
        let mut items = stream.zeros::<u32>(width * height * depth)?;
        let launch = Launch::over((width, height, depth));
        // SAFETY: the kernel stays within the box, which is the buffer.
        unsafe { kernels.visit_box(stream, launch, &mut items, width, height, depth)? };
        assert_same(&stream.download(&items)?, &counting(1, items.len()));
    }
    Ok(())
}

pub fn strided_loops_visit_each_item_once<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), basic::load(&device)?);
    for launch in [Launch::strided(100_003), Launch::strided(1), Launch::new(3, 50)] {
        let mut items = stream.zeros::<u32>(100_003)?;
        // SAFETY: the kernel stays within its span.
        unsafe { kernels.visit_strided(stream, launch, &mut items)? };
        assert_same(&stream.download(&items)?, &counting(1, items.len()));
    }
    Ok(())
}

pub fn kernels_see_the_shape_that_was_promised<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), basic::load(&device)?);
    let (kernel, mut seen) = (kernels.report_shape_kernel()?, stream.zeros::<u32>(6)?);
    let exact = Launch::new((2, 3, 4), (5, 6, 7));
    let shape = kernel.shape(exact)?;
    assert_eq!((shape.grid, shape.block), ([2, 3, 4], [5, 6, 7]));
    for launch in [exact, Launch::over(5000), Launch::over((70, 50)), Launch::strided(5000)] {
        // SAFETY: the kernel writes six items.
        unsafe { kernels.report_shape(stream, launch, &mut seen)? };
        let shape = kernel.shape(launch)?;
        assert_eq!(stream.download(&seen)?, [shape.grid, shape.block].concat());
    }
    Ok(())
}

pub fn scalars_of_every_size_arrive<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), basic::load(&device)?);
    let (mut out, one) = (stream.zeros::<f64>(7)?, Launch::new(1, 1));
    let vector = Float4::new(1.0, 2.0, 3.0, 4.0);
    // SAFETY: the kernel writes seven items.
    unsafe { kernels.widen(stream, one, &mut out, -3, 0.1, true, -300, 2.5, 1 << 40, vector)? };
    assert_eq!(stream.download(&out)?, [-3.0, 0.1, 1.0, -300.0, 2.5, (1u64 << 40) as f64, 4.0]);
    Ok(())
}

pub fn pointers_take_aliases_addresses_and_null<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), basic::load(&device)?);
    let (mut items, launch) = (stream.upload(&[1u32, 2, 3, 4])?, Launch::over(4));
    // SAFETY: each launch stays within `items`, which outlives the download.
    unsafe {
        kernels.accumulate(stream, launch, items.alias(), items.alias(), 4)?;
        kernels.accumulate(stream, launch, &mut items, DevicePtr::NULL, 4)?;
        kernels.accumulate(stream, launch, items.ptr().add(2), items.device_ptr(), 2)?;
    }
    assert_eq!(stream.download(&items)?, [3, 5, 10, 14]);
    Ok(())
}

pub fn structs_go_by_value_with_their_pointers<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, other, kernels) = (device.stream(), device.new_stream()?, basic::load(&device)?);
    let (input, output) = (other.upload(&[2u32, 4, 6])?, other.zeros::<f64>(3)?);
    let jobs = [(true, 2.5, Mode::Add), (false, 100.0, Mode::Add), (true, 0.5, Mode::Subtract)];
    for (enabled, weight, mode) in jobs {
        let job = Blend { enabled, weight, mode, input: input.ptr(), output: output.ptr() };
        // SAFETY: the launch declares both arrays, which have three items.
        unsafe { kernels.blend(stream, Launch::over(3).reads(&input).writes(&output), job, 3)? };
    }
    drop(input);
    assert_eq!(other.download(&output)?, [4.0, 8.0, 12.0]);
    Ok(())
}

pub fn buffers_hold_aligned_structs<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), basic::load(&device)?);
    let particle =
        |z, tag| Particle { position: Float4::new(1.5, 0.0, z, 9.0), tags: [7, 0, 0, tag] };
    let mut particles = stream.upload(&[particle(1.0, 0), particle(2.0, 0)])?;
    // SAFETY: there are two particles.
    unsafe { kernels.drift(stream, Launch::over(2), &mut particles, 2)? };
    assert_eq!(stream.download(&particles)?, [particle(2.5, 8), particle(3.5, 8)]);
    Ok(())
}

pub fn blocks_share_memory_across_barriers<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), basic::load(&device)?);
    let (items, mut total) = (stream.upload(&counting(1, 10_000))?, stream.zeros::<u32>(1)?);
    // SAFETY: blocks have the 128 threads that the kernel assumes, and it checks its index.
    unsafe { kernels.sum_in_blocks(stream, Launch::new(79, 128), &mut total, &items, 10_000)? };
    assert_eq!(stream.download(&total)?, [10_000 * 10_001 / 2]);
    Ok(())
}

pub fn dynamic_shared_memory_reaches_the_limit<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels, info) = (device.stream(), basic::load(&device)?, device.info());
    let most = info.max_shared_memory - kernels.reverse_kernel()?.attributes().static_shared_bytes;
    // A smaller launch between two larger ones must not undo the opt-in.
    for bytes in [400, most.min(info.default_shared_memory + 4), most, 400, most] {
        let mut expected = counting(0, bytes / 4);
        let (mut items, launch) =
            (stream.upload(&expected)?, Launch::new(1, 96).shared_bytes(bytes));
        // SAFETY: the buffer and the shared memory both hold that many items.
        unsafe { kernels.reverse(stream, launch, &mut items, expected.len() as u32)? };
        expected.reverse();
        assert_same(&stream.download(&items)?, &expected);
    }
    Ok(())
}

pub fn warp_calls_span_the_whole_warp<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), basic::load(&device)?);
    let width = u64::from(device.info().warp_size);
    let mut results = stream.zeros::<[u64; 7]>(256)?;
    // SAFETY: there are seven results for each thread, and every warp is whole.
    unsafe { kernels.warp_calls(stream, Launch::new(2, 128), results.cast_mut::<u64>()?)? };
    let every_third: u64 = (0..width).step_by(3).map(|lane| 1 << lane).sum();
    let expected = |thread: u64| {
        let lane = thread % width;
        let up = if lane >= 2 { thread - 2 } else { thread };
        let down = if lane + 3 < width { thread + 3 } else { thread };
        [width, lane, every_third, thread - lane + 5, up, down, thread ^ (width / 2)]
    };
    assert_same(&stream.download(&results)?, &(0..256).map(expected).collect::<Vec<_>>());
    Ok(())
}

pub fn references_and_groups_of_active_lanes_work<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let module = Module::compile(&device, include_str!("../../kernels/groups.cu"))?;
    let (stream, kernel) = (device.stream(), module.kernel("add_some")?);
    let (mut total, step) = (stream.zeros::<u32>(1)?, stream.upload(&[3u32])?);
    // SAFETY: each reference is to one item.
    unsafe { kernel.launch(stream, Launch::new(1, 128), (&mut total, &step))? };
    assert_eq!(stream.download(&total)?, [(0..128).step_by(3).sum::<u32>()]);
    Ok(())
}

pub fn kernels_are_found_and_launched_at_run_time<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, module) = (device.stream(), Module::compile(&device, basic::source())?);
    let (affine, made_by_macro) = (module.kernel("affine")?, module.kernel("set_to_seven")?);
    drop(module);
    assert_eq!(affine.name(), "affine");
    let (mut items, launch) = (stream.upload(&[1u32, 2])?, Launch::over(2));
    // SAFETY: each launch stays within the two items.
    unsafe {
        made_by_macro.launch(stream, Launch::new(1, 1), (&mut items,))?;
        affine.launch(stream, launch, (&mut items, 10u32, 1u32, 2usize))?;
        let (alias, two) = (items.alias(), 2u32);
        affine.launch_args(stream, launch, &[alias.arg(), two.arg(), two.arg(), 2usize.arg()])?;
    }
    assert_eq!(stream.download(&items)?, [144, 44]);
    Ok(())
}

pub fn defines_and_options_reach_the_compiler<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    let options =
        CompileOptions::new().define("SEASONING", "6 * 7").fast_math(true).max_registers(32);
    let (plain, seasoned) = (basic::load(&device)?, basic::load_with(&device, options)?);
    assert!(seasoned.blend_kernel()?.attributes().registers <= 32);
    for (kernels, expected) in [(plain, 1), (seasoned, 42)] {
        let mut seasoning = stream.zeros::<u32>(1)?;
        // SAFETY: the kernel writes one item.
        unsafe { kernels.report_seasoning(stream, Launch::over(1000), &mut seasoning)? };
        assert_eq!(stream.download(&seasoning)?, [expected]);
    }
    Ok(())
}

pub fn attributes_and_occupancy_are_within_the_limits<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (kernels, info) = (basic::load(&device)?, device.info());
    let bounded = kernels.report_seasoning_kernel()?;
    assert_eq!(bounded.attributes().max_threads_per_block, 64);
    assert!(bounded.shape(Launch::over(1000))?.block[0] <= 64);
    assert!(kernels.sum_in_blocks_kernel()?.attributes().static_shared_bytes >= 512);

    let kernel = kernels.reverse_kernel()?;
    let (light, laden) = (kernel.occupancy(128, 0)?, kernel.occupancy(128, 40_000)?);
    assert!(1 <= laden && laden <= light, "{laden} blocks with shared memory, {light} without");
    assert!(light * 128 <= info.max_threads_per_multiprocessor);

    use CachePreference::{Equal, L1, None, Shared};
    [Shared, L1, Equal, None].into_iter().try_for_each(|split| kernel.set_cache_preference(split))
}
