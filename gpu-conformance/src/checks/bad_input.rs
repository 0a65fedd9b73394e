//! Bad input gets the same words on every back end, names the caller's line, and leaves the device
//! usable.

use gpu_core::*;

use crate::support::{Arithmetic, Rig, basic, error_of, variables};

/// Ends each check: no refusal has lingered, and work still runs.
fn still_works<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    device_last_error(device, "after bad input")?;
    let mut items = device.stream().upload(&[1u32, 2])?;
    Arithmetic::load(device)?.affine(device.stream(), &mut items, 3, 1)?;
    assert_eq!(device.stream().download(&items)?, [4, 7]);
    Ok(())
}

pub fn a_size_that_overflows<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, len) = (device.stream(), usize::MAX / 8 + 2);
    let words = format!("the size of {len} items of 8 bytes overflows");
    error_of(stream.zeros::<u64>(len)).refuses(&words);
    error_of(stream.pinned::<u64>(len)).refuses(&words);
    error_of(stream.managed::<u64>(len)).refuses(&words);
    error_of(stream.zeros::<u8>(usize::MAX)).refuses("overflows");
    still_works(&device)
}

pub fn more_memory_than_there_is<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    for failure in
        [error_of(stream.zeros::<u8>(1 << 50)), error_of(device_malloc(&device, 1 << 50))]
    {
        let message = failure.is(ErrorKind::OutOfMemory).0.message().to_owned();
        let figures = message.strip_prefix("out of memory: asked for 1.0 PiB, with ");
        assert!(figures.is_some_and(|rest| rest.contains("B free of ")), "{message}");
    }
    error_of(device_malloc(&device, usize::MAX)).is(ErrorKind::OutOfMemory);
    error_of(stream.pinned::<u8>(1 << 62)).is(ErrorKind::OutOfMemory).says("of pinned host memory");
    still_works(&device)
}

pub fn a_bad_ordinal<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, count) = (rig.device()?, device_get_count::<B>()?);
    let words = format!("there is no device {count}: there ");
    error_of(Device::<B>::open(count)).refuses(&words);
    error_of(device_bind::<B>(count)).refuses(&words);
    error_of(device_info::<B>(count)).refuses(&words);
    error_of(Device::<B>::from_args(["--device", &count.to_string()])).refuses(&words);
    error_of(Device::<B>::from_args(["--device=-1"])).refuses("--device is \"-1\"");
    error_of(device.stream_pool(0)).refuses("a pool holds 1 to 4096 streams, not 0");
    still_works(&device)
}

pub fn unequal_lengths<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const WORDS: &str = "the lengths differ: the source has 3 items and the destination 2";
    let device = rig.device()?;
    let stream = device.stream();
    let (mut two, three) = (stream.zeros::<u8>(2)?, stream.upload(&[1u8; 3])?);
    error_of(stream.copy(&mut two, &three)).refuses(WORDS);
    error_of(stream.write(&mut two, &[1; 3])).refuses(WORDS);
    error_of(stream.read(&three, &mut [0; 2])).refuses(WORDS);
    error_of(stream.copy_from_peer(&mut two, stream, &three)).refuses(WORDS);
    assert_eq!(stream.download(&two)?, [0, 0]);
    still_works(&device)
}

pub fn a_range_out_of_bounds<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    let (mut items, other) = (stream.zeros::<u8>(10)?, stream.zeros::<u8>(10)?);
    let words = |range: &str| format!("the range {range} is out of bounds for a length of 10");
    error_of(items.slice(5..11)).refuses(words("5..11"));
    error_of(items.slice(items.len()..4)).refuses(words("10..4"));
    error_of(items.slice_mut(..=usize::MAX)).refuses(words("0..18446744073709551616"));
    error_of(items.split_at_mut(11)).refuses(words("0..11"));
    error_of(stream.copy_within(&mut items, 8..12, 0)).refuses(words("8..12"));
    error_of(stream.copy_within(&mut items, 0..4, 7)).refuses(words("7..11"));
    error_of(stream.copy_within(&mut items, 0..4, usize::MAX)).refuses("out of bounds");
    error_of(items.cast::<u32>()).refuses("not a whole number of aligned `u32`");
    error_of(items.slice_mut(1..5)?.cast_mut::<u32>()).refuses("not a whole number of aligned");

    let rows = Pitch::rows(5);
    for extent in [[6, 1, 1], [5, 3, 1], [1, 1, 2], [1, usize::MAX, 1]] {
        error_of(stream.copy_pitched(&mut items, rows, &other, rows, extent))
            .refuses("out of bounds for a length of 10, 5 wide");
    }
    error_of(stream.prefetch(&items, Place::Host)).refuses("only managed memory");
    still_works(&device)
}

pub fn something_of_another_device<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const BUFFER: &str = "the buffer belongs to another device";
    const OTHER: &str = "belongs to another device";
    let (device, stranger) = (rig.device()?, rig.other_device()?);
    let (stream, far, kernels) = (device.stream(), stranger.stream(), Arithmetic::load(&device)?);
    let (mut own, mut foreign) = (stream.zeros::<u32>(4)?, far.zeros::<u32>(4)?);
    error_of(stream.copy(&mut own, &foreign)).refuses(BUFFER);
    error_of(stream.copy(&mut foreign, &own)).refuses(BUFFER);
    error_of(stream.copy_within(&mut foreign, ..2, 2)).refuses(BUFFER);
    error_of(stream.copy_from_peer(&mut foreign, far, &own)).refuses(BUFFER);
    error_of(stream.fill(&mut foreign, 1)).refuses(BUFFER);
    error_of(stream.write(&mut foreign, &[1; 4])).refuses(BUFFER);
    error_of(stream.download(&foreign)).refuses(BUFFER);
    error_of(stream.external(&[Access::read(&foreign)], |_| ())).refuses(BUFFER);
    error_of(kernels.accumulate(stream, &mut own, &foreign)).refuses(BUFFER);
    error_of(kernels.affine(far, &mut foreign, 1, 1)).refuses(OTHER);
    error_of(stream.record()?.elapsed_since(&far.record()?)).refuses(OTHER);

    let scale = variables::load(&device)?.scale()?;
    error_of(far.write_symbol(&scale, &1)).refuses(OTHER);
    error_of(far.read_symbol(&scale)).refuses(OTHER);
    let graph = stream.capture(|stream| stream.fill(&mut own, 1))?;
    // SAFETY: each would only fill `own`.
    unsafe {
        error_of(graph.replay(far)).refuses(OTHER);
        error_of(device_memset_async(&device, own.device_ptr(), 1, 4, far)).refuses(OTHER);
    }
    assert_eq!((stream.download(&own)?, far.download(&foreign)?), (vec![0; 4], vec![0; 4]));
    still_works(&device)
}

pub fn a_launch_past_a_limit<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels, info) = (device.stream(), basic::load(&device)?, device.info());
    let item = stream.zeros::<u32>(1)?;
    let (threads, shared) = (info.max_threads_per_block, info.max_shared_memory);
    let one = Launch::new(1, 1);
    let cases = [
        (
            Launch::new(1, (threads, 2)),
            format!("asked for {}, and the limit is {threads}", 2 * threads),
        ),
        (Launch::new(1, 0), "a block of 0 has no threads".to_owned()),
        (
            Launch::new(u32::MAX, 2),
            format!("too many blocks on the x axis: asked for {}", u32::MAX),
        ),
        (
            Launch::over(usize::MAX),
            format!("too many threads on the x axis: asked for {}", usize::MAX),
        ),
        (one.shared_bytes(shared + 1), format!("too much shared memory: asked for {}", shared + 1)),
        (one.shared_bytes(usize::MAX), format!("the limit is {shared}")),
        ((0..65).fold(one, |launch, _| launch.reads(&item)), "the limit is 64".to_owned()),
    ];
    for (launch, words) in cases {
        // SAFETY: with a length of 0 the kernel touches nothing.
        error_of(unsafe { kernels.affine(stream, launch, item.alias(), 1, 1, 0) })
            .refuses("cannot launch kernel `affine`")
            .says(words);
    }
    error_of(kernels.report_seasoning_kernel()?.occupancy(65, 0))
        .refuses("too many threads in a block: asked for 65, and the limit is 64 for this kernel");
    still_works(&device)
}

pub fn arguments_that_are_too_large<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    // Over every back end's limit, and within what the compiler behind HIP's stand-in takes.
    const BYTES: usize = 20_000;
    let device = rig.device()?;
    let source = format!("struct Huge {{ char bytes[{BYTES}]; }}; __global__ void take(Huge) {{}}");
    // A compiler that knows the limit refuses the kernel before a launch can.
    let launch = |module: Module<B>| {
        // SAFETY: the kernel does nothing.
        unsafe {
            module.kernel("take")?.launch(device.stream(), Launch::new(1, 1), ([0i8; BYTES],))
        }
    };
    let error = Module::compile(&device, source).and_then(launch).expect_err("it was launched");
    let words = format!("kernel `take` are too large: asked for {BYTES} bytes, and the limit is ");
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    assert!(error.to_string().contains(&words), "{error}");
    still_works(&device)
}

pub fn a_wrong_argument_at_run_time<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    /// `Blend`, with `weight` in the wrong precision.
    #[derive(Clone, Copy, DeviceCopy)]
    #[device_copy(crate = gpu_core)]
    #[repr(C)]
    struct Misfit(bool, f32, i32, Ptr<u32>, Ptr<f64>);

    let device = rig.device()?;
    let (stream, kernels, one) = (device.stream(), basic::load(&device)?, Launch::new(1, 1));
    let (add, blend) = (kernels.accumulate_kernel()?, kernels.blend_kernel()?);
    let (mut words, floats) = (stream.zeros::<u32>(1)?, stream.zeros::<f32>(1)?);
    let (null, misfit) = (DevicePtr::NULL, Misfit(false, 0.0, 0, Ptr::null(), Ptr::null()));
    // SAFETY: with a length of 0 the kernels touch nothing.
    unsafe {
        // A launch that was right must not vouch for those after it.
        add.launch(stream, one, (&mut words, null, 0usize))?;
        error_of(add.launch(stream, one, (&mut words, null)))
            .refuses("kernel `accumulate` takes 3 arguments")
            .says("but was given 2");
        error_of(add.launch(stream, one, (&words, null, 0usize)))
            .refuses("wrong argument 1 (`totals`) for kernel `accumulate`")
            .says("read-only");
        error_of(add.launch(stream, one, (&mut words, &floats, 0usize))).refuses("argument 2");
        error_of(add.launch(stream, one, (&mut words, null, 0u32))).refuses("argument 3 (`len`)");
        error_of(add.launch(stream, one, (&mut words, null, 0.0f64))).refuses("argument 3");
        error_of(add.launch(stream, one, (0usize, null, 0usize))).refuses("argument 1");
        error_of(blend.launch(stream, one, (misfit, 0usize))).refuses("(`job`)").says("weight");
    }
    still_works(&device)
}

pub fn an_unknown_kernel_or_symbol<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let module = Module::compile(&device, variables::source())?;
    error_of(module.kernel("absent"))
        .refuses("has no kernel `absent`; there are `look_up`, `count`, `count_by<..>`");
    error_of(module.kernel("count_by")).refuses("is a template");
    error_of(module.instance("count", &[1.into()])).refuses("is not a template");
    error_of(module.kernel("count(); int injected")).is(ErrorKind::InvalidArgument);
    error_of(module.symbol::<u32>("absent"))
        .refuses("there is no symbol `absent`; the module has `scale`, `table`, `counter`");
    error_of(module.symbol::<f32>("scale")).refuses("wrong type for symbol `scale`");
    error_of(module.symbol::<[u32; 5]>("table")).refuses("wrong type for symbol `table`");
    let table = module.symbol::<[u32]>("table")?;
    error_of(device.stream().write_symbol(&table, &[0; 5]))
        .refuses("the value has 20 bytes, and the symbol only 16");
    still_works(&device)
}

pub fn source_that_does_not_compile<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let source = Source::named("flux.cu", 40, "__global__ void flux() {\n    undeclared = 1;\n}");
    let failure = error_of(Module::compile(&device, source)).is(ErrorKind::Compile);
    let message = failure.says("undeclared").0.message().to_owned();
    assert!(message.contains("flux.cu:41") || message.contains("flux.cu(41)"), "{message}");

    let options = CompileOptions::new().define("TWO WORDS", 1);
    error_of(variables::load_with(&device, &options)).refuses("TWO WORDS");
    let options = CompileOptions::new();
    error_of(Module::compile_file(&device, None, "absent.cu", &options))
        .is(ErrorKind::Io)
        .says("absent.cu");
    // SAFETY: it is in no format that anygpu hands to a driver.
    error_of(unsafe { Module::from_binary(&device, b"nonsense", &options) })
        .refuses("cannot load this binary");
    still_works(&device)
}
