//! Strict mode's races on global memory and reads of unwritten memory, and the line of a NaN.
#![allow(clippy::undocumented_unsafe_blocks, reason = "strict mode checks every access")]

use anygpu::loops::{PtrAccess, allow_races};
use anygpu::prelude::*;
use anygpu::{Access, Error, Result};

use crate::child;

const FILE: &str = "tests/debugging/races.cu";
const KERNELS: &str = include_str!("races.cu");

/// A device whose warnings are faults, and the kernels.
fn pedantic(seed: u64) -> Result<(Stream<Host>, Module<Host>)> {
    open(Host::builder().warp_size(32).seed(seed).pedantic().open(0)?)
}

fn open(host: Host) -> Result<(Stream<Host>, Module<Host>)> {
    let (device, root) = (Device::new(host)?, env!("CARGO_MANIFEST_DIR").as_ref());
    let module = Module::compile_file(&device, Some(root), FILE, &CompileOptions::new())?;
    Ok((device.stream().clone(), module))
}

fn shape() -> Launch<'static> {
    Launch::new(4, 64)
}

fn run((stream, module): &(Stream<Host>, Module<Host>), kernel: &str) -> Result<()> {
    let mut ones = stream.upload(&[1.0f32; 256])?.with_label("ones");
    let mut zeros = stream.zeros::<u32>(256)?.with_label("zeros");
    let mut fresh = unsafe { stream.uninit::<f32>(256)? }.with_label("fresh");
    stream.fill(&mut fresh.slice_mut(..128)?, 1.0)?;
    unsafe { module.kernel(kernel)?.launch(stream, shape(), (&mut ones, &mut zeros, &mut fresh))? };
    stream.synchronize()
}

fn kernels_that_are(prefix: &str) -> impl Iterator<Item = &'static str> {
    let names = KERNELS.lines().filter_map(|line| line.strip_prefix("KERNEL(")?.split(')').next());
    names.filter(move |name| name.starts_with(prefix))
}

/// The number and the comment of each line of a kernel that ends in one.
fn marked_lines(kernel: &str) -> Vec<(u32, &'static str)> {
    let start = format!("KERNEL({kernel})");
    let body = (1..).zip(KERNELS.lines()).skip_while(|(_, line)| !line.starts_with(&start));
    let body = body.take_while(|(_, line)| *line != "}");
    body.filter_map(|(number, line)| Some((number, line.split_once(";  // ")?.1))).collect()
}

/// The number of the last line of `source` that ends with `text`.
fn line_ending(source: &str, text: &str) -> u32 {
    (1..).zip(source.lines()).filter(|(_, line)| line.ends_with(text)).last().unwrap().0
}

fn own_line(mark: &str) -> u32 {
    line_ending(include_str!("races.rs"), &format!("// {mark}"))
}

/// The lines that a report names, in rising order: one, or the two of a race.
fn lines_in(report: &str) -> Vec<u32> {
    let places = report.lines().filter_map(|line| {
        let line = line.trim_start();
        line.strip_prefix("at ").or(line.strip_prefix("the other access is at "))
    });
    let number = |place: &str| place.split([':', ',']).nth(1)?.parse().ok();
    let mut lines: Vec<_> = places.filter_map(number).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}

#[track_caller]
fn assert_names(error: &Error, words: &str, lines: &[u32]) {
    let report = error.to_string().split("\n  backtrace:").next().unwrap().to_owned();
    println!("{report}\n");
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    assert!(error.message().contains(words), "{report}");
    assert_eq!(lines_in(&report), lines, "{report}");
    assert_eq!(report.contains("the other access"), error.message().starts_with("race"));
}

#[test]
fn each_mistake_is_named_with_its_lines() -> Result<()> {
    for (seed, kernel) in (0..).zip(kernels_that_are("bad_")) {
        let error = run(&pedantic(seed)?, kernel).expect_err(kernel);
        let (lines, words): (Vec<_>, Vec<_>) = marked_lines(kernel).into_iter().unzip();
        assert_names(&error, words[0], &lines);
        let fault = error.fault().unwrap();
        assert!(fault.is_certain() && fault.kernel() == kernel);
        let is_in_a_buffer = !words[0].contains('`');
        assert_eq!(fault.buffer().is_some(), is_in_a_buffer, "{kernel}");
    }
    Ok(())
}

#[test]
fn correct_kernels_raise_no_alarm() -> Result<()> {
    for seed in 0..3 {
        let rig = pedantic(seed)?;
        for kernel in kernels_that_are("good_") {
            run(&rig, kernel).unwrap_or_else(|error| panic!("{error}"));
        }
    }
    Ok(())
}

#[test]
fn under_strict_mode_alone_each_place_is_one_warning() {
    let body = || {
        let rig = open(Host::builder().warp_size(32).open(0).unwrap()).unwrap();
        for kernel in ["bad_histogram", "bad_accumulation"].repeat(3) {
            run(&rig, kernel).unwrap();
        }
    };
    let Some(ending) = child::run(&[("ANYGPU_STRICT", "1")], body) else { return };
    ending.assert_passed();
    for words in ["race on global memory:", "\"zeros\"", "read of unwritten memory:", "\"fresh\""] {
        assert_eq!(ending.stderr.matches(words).count(), 1, "{words}");
    }
}

/// Writes a buffer on one stream, calls `order`, and reads it on another through a raw pointer.
fn across_streams(order: impl Fn(&Stream<Host>, &Stream<Host>) -> Result<()>) -> Result<()> {
    let (first, module) = pedantic(0)?;
    let second = first.device().new_stream()?;
    let (items, mut out) = (first.zeros::<u32>(256)?, second.zeros::<u32>(256)?);
    first.device().synchronize()?;
    unsafe { module.kernel("produce")?.launch(&first, shape(), (items.ptr(),))? };
    order(&first, &second)?;
    unsafe { module.kernel("consume")?.launch(&second, shape(), (items.ptr(), &mut out))? };
    first.device().synchronize()
}

#[test]
fn streams_race_through_a_raw_pointer_unless_something_orders_them() -> Result<()> {
    let lines = ["items[INDEX] = INDEX; }", "items[INDEX] + 1;"].map(|it| line_ending(KERNELS, it));
    // The first kernel is long finished when the second starts, but only by luck.
    let sleep = |_: &_, _: &_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        Ok(())
    };
    assert_names(&across_streams(sleep).unwrap_err(), "race between streams", &lines);
    across_streams(|first, _| first.synchronize())?;
    across_streams(|first, _| first.record()?.synchronize())?;
    across_streams(|first, second| second.wait(&first.record()?))
}

#[test]
fn copies_pass_on_what_is_unwritten_and_foreign_work_writes() -> Result<()> {
    type Fill = fn(&Stream<Host>, &mut Buffer<u32, Host>) -> Result<()>;
    let consume = |fill: Fill| {
        let (stream, module) = pedantic(0)?;
        let (mut items, mut out) = (unsafe { stream.uninit(256)? }, stream.zeros::<u32>(256)?);
        fill(&stream, &mut items)?;
        stream.download(&items)?;
        unsafe { module.kernel("consume")?.launch(&stream, shape(), (&items, &mut out))? };
        stream.synchronize()
    };
    let half_filled = consume(|stream, items| {
        let mut source = unsafe { stream.uninit(256)? };
        stream.fill(&mut source.slice_mut(..255)?, 1)?;
        stream.copy(items, &source)
    });
    let line = line_ending(KERNELS, "items[INDEX] + 1;");
    let error = half_filled.unwrap_err();
    assert_names(&error, "read of unwritten memory", &[line]);
    assert_eq!(error.fault().unwrap().block_and_thread(), Some(([3, 0, 0], [63, 0, 0])));

    // Each of these leaves the very bits of the poison.
    consume(|stream, items| stream.fill(items, u32::MAX))?;
    consume(|stream, items| stream.write(items, &[u32::MAX; 256]))?;
    consume(|stream, items| stream.copy(items, &stream.upload(&[u32::MAX; 256])?))?;
    consume(|stream, items| stream.external(&[Access::write(items)], |_| ()))?;
    // Here nothing tells the device.
    consume(|_, items| {
        unsafe { items.device_ptr().as_raw::<u32>().write_bytes(0, 256) };
        Ok(())
    })
}

#[test]
fn rust_kernels_are_checked_point_by_point() -> Result<()> {
    let count = |on_purpose: bool, is_cleared: bool| {
        let device = Device::new(Host::builder().pedantic().open(0)?)?;
        let stream = device.stream();
        let bins = if is_cleared { stream.zeros::<u32>(4)? } else { unsafe { stream.uninit(4)? } };
        let start = bins.ptr();
        let add = kernel!(|key: usize| {
            if on_purpose {
                allow_races();
            }
            let bin = start.add(key % 4);
            unsafe { bin.write(bin.read().wrapping_add(1)) }; // counts
        });
        stream.for_each(0..8, add)?;
        stream.synchronize()
    };
    let line = [own_line("counts")];
    assert_names(&count(false, true).unwrap_err(), "another point of its loop", &line);
    assert_names(&count(true, false).unwrap_err(), "read of unwritten memory", &line);
    count(true, true)
}

#[test]
fn the_line_of_a_nan_is_found_in_any_part_of_a_vector() -> Result<()> {
    let (stream, module) = open(Host::builder().warp_size(32).debug(true).open(0)?)?;
    let mut roots = stream.zeros::<f32>(1024)?;
    unsafe { module.kernel("store_roots")?.launch(&stream, shape(), (&mut roots, -1.0f32))? };
    let line = line_ending(KERNELS, "&vector, sizeof vector);");
    assert_names(&stream.synchronize().unwrap_err(), "NaN", &[line]);
    Ok(())
}

/// Strict mode would refuse the shared array's race, the plain host memory and the misaligned word.
const LAX: &str = "__global__ void decay(float* x, size_t on_host) {
    __shared__ unsigned last;
    last = threadIdx.x;
    const size_t i = gpu::index();
    x[i] = *(const unsigned*)(on_host + 1) + last * 0.0f;
    __syncthreads();
    if (i == 77) x[i] = sqrtf(x[i] - 1);
    __syncthreads();
    if (i == 78) x[i] += 1;
}";

#[test]
fn the_nan_check_names_the_line_with_no_strict_mode() {
    let body = || -> Result<()> {
        let device = Device::new(Host::builder().open(0)?)?;
        let (stream, on_host) = (device.stream(), [0u32; 2]);
        let mut x = stream.zeros::<f32>(256)?;
        let (decay, address) = (Module::compile(&device, LAX)?.kernel("decay")?, on_host.as_ptr());
        unsafe { decay.launch(stream, shape(), (&mut x, address.expose_provenance()))? };
        let mut y = stream.upload(&[1.0f32, -1.0])?;
        stream.for_each(&mut y, kernel!(|y| *y = y.sqrt()))?; // root
        stream.synchronize()
    };
    let Some(ending) = child::run(&[("ANYGPU_NAN", "1")], || body().unwrap()) else { return };
    ending.assert_passed();
    assert_eq!(lines_in(&ending.stderr), [7, own_line("root")]);
    assert!(ending.stderr.contains("block (1, 0, 0), thread (13, 0, 0)"));
}
