//! Bad input is refused with its cause and the caller's line, and leaves the device usable.

use anygpu::Result;
use anygpu::algo::{self, Code, Functor, Operator, Order};
use anygpu::prelude::*;

use crate::loops::{RAMP, Ramp};
use crate::rig;

/// Asserts that a call on this line was refused, with `cause` in its message.
#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let (error, here) = (result.unwrap_err(), std::panic::Location::caller());
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    assert!(error.message().contains(cause), "{error}");
    assert_eq!((error.location().file(), error.location().line()), (here.file(), here.line()));
}

#[test]
fn wrong_lengths_and_ranges() -> Result<()> {
    let stream = &rig::cpu()?.stream;
    let (x, flags) = (stream.upload(&[1u32, 2, 3])?, stream.zeros::<u8>(2)?);
    let (mut two, mut three) = (stream.zeros::<u32>(2)?, stream.zeros::<u32>(3)?);
    refused(algo::dot(stream, &x, &two), "the length of `y` is 2, and must be 3");
    refused(algo::sum_into(stream, &mut two, &x), "`result` is 2, and must be 1");
    refused(algo::min(stream, &x.slice(..0)?), "empty");
    refused(algo::argmax(stream, &x.slice(..0)?), "empty");
    refused(algo::exclusive_sum(stream, &mut two, &x), "`out` is 2");
    refused(algo::inclusive_sum(stream, &mut two, &x), "`out` is 2");
    refused(algo::select(stream, &mut three, &x, &flags), "`flags` is 2");
    refused(algo::partition(stream, &mut two, &x, &x), "`out` is 2");
    refused(algo::sort_by_key(stream, &mut three, &mut two), "`values` is 2");
    refused(algo::sort_with(stream, &mut two, &Order::ascending().bits(0..33)), "0..33");
    refused(algo::gather(stream, &mut two, &x, &x), "`out` is 2");
    refused(algo::gather(stream, &mut three, &x, &x), "`indices[2]` is 3");
    refused(algo::scatter(stream, &mut three, &two, &x), "`x` is 2");
    refused(algo::segmented_sum(stream, &mut three, &x, &x), "`offsets` is 3, and must be 4");
    refused(algo::segmented_sum(stream, &mut two, &x.slice(..2)?, &x), "segment 1 is 2..3");
    let falling = stream.upload(&[0u32, 2, 1])?;
    refused(algo::segmented_sum(stream, &mut two, &x, &falling), "segment 1 is 2..1");
    refused(algo::sort_by_key(stream, &mut two, &mut stream.zeros::<()>(2)?), "no bytes");
    let (order, add) = (Order::ascending(), Operator::new(0, "a + b"));
    refused(algo::sort_by_key_with(stream, &mut three, &mut two, &order), "`values` is 2");
    // SAFETY: none of this gets to run.
    unsafe {
        refused(algo::exclusive_scan(stream, &mut two, &x, &add), "`out` is 2");
        refused(algo::inclusive_scan(stream, &mut two, &x, &add), "`out` is 2");
        refused(algo::segmented_reduce(stream, &mut three, &x, &x, &add), "`offsets` is 3");
    }
    assert_eq!(algo::sum(stream, &x)?, 6);
    Ok(())
}

#[test]
fn wrong_bins_needles_and_runs() -> Result<()> {
    let stream = &rig::cpu()?.stream;
    let (x, reals) = (stream.upload(&[1u32, 2, 3])?, stream.zeros::<f32>(3)?);
    let (mut two, mut three) = (stream.upload(&[7u32; 2])?, stream.zeros::<u32>(3)?);
    refused(algo::histogram_even(stream, &mut two, &reals, 1.0..), "`low..high` or `low..=high`");
    for (low, high) in [(1.0, 1.0), (2.0, 1.0), (f64::NAN, 1.0), (0.0, 1e39), (-3e38, 3e38)] {
        refused(algo::histogram_even(stream, &mut two, &reals, low..=high), "must rise");
    }
    refused(algo::histogram_even(stream, &mut two, &reals, 1e8..1e8 + 8.0), "too narrow for `f32`");
    refused(algo::histogram_even(stream, &mut two, &reals, 0.0..1e-40), "too narrow");
    refused(algo::histogram_even(stream, &mut two.slice_mut(..0)?, &x, 0.0..1.0), "no bins");
    refused(algo::lower_bound(stream, &mut two, &x, &x), "`out` is 2, and must be 3");
    refused(algo::upper_bound(stream, &mut two, &x, &x), "`out` is 2, and must be 3");
    refused(algo::unique(stream, &mut two, &x), "`out` is 2");
    refused(algo::run_lengths(stream, &mut three, &mut two, &x), "`lengths` is 2");
    refused(algo::sum_by_key(stream, &mut two, &mut three, &x, &x), "`out_keys` is 2");
    refused(algo::min_by_key(stream, &mut three, &mut two, &x, &x), "`out_values` is 2");
    refused(algo::max_by_key(stream, &mut three, &mut two, &x, &x.slice(1..)?), "`values` is 2");
    refused(algo::any_into(stream, &mut two, &x), "`result` is 2");
    refused(algo::gather_no_wait(stream, &mut two, &x, &x), "`out` is 2");
    refused(algo::scatter_no_wait(stream, &mut two, &x, &x.slice(1..)?), "`x` is 3");
    assert_eq!(stream.download(&two)?, [7; 2]);
    Ok(())
}

#[test]
fn a_gather_that_does_not_wait_reports_a_bad_index_later() -> Result<()> {
    let device = rig::host(32);
    let stream = device.stream();
    let (x, mut out) = (stream.upload(&[1u32, 77])?, stream.zeros::<u32>(2)?);
    let (line, queued) = (line!(), algo::gather_no_wait(stream, &mut out, &x, &x));
    let error = queued.and_then(|()| stream.synchronize()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    assert!(
        error.to_string().contains("index 77 is out of bounds for a span of length 2"),
        "{error}"
    );
    assert_eq!(error.fault().unwrap().launched_at().line(), line);
    Ok(())
}

#[test]
fn memory_of_another_device() -> Result<()> {
    let (rig, other) = (rig::warp32()?, rig::host(32));
    let (x, mut y) = (other.stream().zeros::<u32>(2)?, other.stream().zeros::<u32>(2)?);
    for stream in [&rig.stream, &rig::cpu()?.stream] {
        refused(algo::sum(stream, &x), "device");
        refused(algo::exclusive_sum(stream, &mut y, &x), "device");
        refused(algo::sort(stream, &mut y), "device");
        refused(algo::iota(stream, &mut y, 0), "device");
    }
    Ok(())
}

#[test]
fn a_capture_refuses_waits_and_faults_on_a_bad_index() -> Result<()> {
    let device = rig::host(32);
    let (x, mut out) = (device.stream().upload(&[1u32, 2])?, device.stream().zeros::<u32>(2)?);
    let mut gathered_at = 0;
    let graph = device.stream().capture(|stream| {
        refused(algo::sum(stream, &x), "`sum_into` can");
        gathered_at = line!() + 1;
        algo::gather(stream, &mut out, &x, &x)
    })?;
    // SAFETY: the host borrows none of the graph's memory.
    let error =
        unsafe { graph.replay(device.stream()) }.and_then(|()| device.synchronize()).unwrap_err();
    assert!(error.to_string().contains("indices_are_in_range"), "{error}");
    assert_eq!(error.fault().unwrap().launched_at().line(), gathered_at);
    Ok(())
}

#[test]
fn bad_code() -> Result<()> {
    let stream = &rig::cpu()?.stream;
    let mut x = stream.zeros::<u32>(2)?;
    let named = |name| Code::new("0").value("a", 1).value(name, 2);
    // SAFETY: none of this gets to run.
    unsafe {
        refused(algo::parallel_for(stream, 1, &named("b; int c")), "not an identifier");
        refused(algo::parallel_for(stream, 1, &named("")), "not an identifier");
        refused(algo::parallel_for(stream, 1, &named("a")), "already taken");
        refused(algo::parallel_for(stream, (1, 1), &named("j")), "already taken");
        for keyword in ["new", "and", "xor_eq", "__shared__"] {
            refused(algo::parallel_for(stream, 1, &named(keyword)), "is a C++ keyword");
        }
        refused(algo::map(stream, &mut x, (2, 2), &named("b")), "must be 4");
        let ramp = Ramp { falls: false, out: Ptr::null() };
        let twin = &RAMP.replace("int* out", "float* out");
        refused(algo::for_each(stream, (1, 1), &Functor::new(&ramp, twin)), "`out`");

        let (line, misspelt) = (line!(), Operator::new(0, "a + c"));
        let error = algo::reduce(stream, &x, &misspelt).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Compile);
        assert!(error.message().contains(&format!("{}:{line}:", file!())), "{error}");

        let text = "struct Fine {};\n\n__device__ Misspelt value;";
        let (line, code) = (line!(), Code::new("0").header(text));
        let error = algo::parallel_for(stream, 1, &code).unwrap_err();
        let place = format!("<text given at {}:{line}>:3:", file!());
        assert!(error.message().contains(&place), "{error}");
    }
    Ok(())
}

#[test]
fn a_functor_that_no_buffer_is_aligned_for() -> Result<()> {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C, align(512))]
    struct Wide([u8; 1 << 16]);

    let twin = "struct alignas(512) Wide { unsigned char bytes[1 << 16];
        __device__ void operator()(size_t) const {} };";
    let (stream, wide) = (&rig::cpu()?.stream, Wide([0; 1 << 16]));
    // SAFETY: it does nothing.
    refused(unsafe { algo::for_each(stream, 1, &Functor::new(&wide, twin)) }, "aligned to 512");
    Ok(())
}

#[test]
fn a_sort_under_a_lock_inside_a_parallel_loop_finishes() -> Result<()> {
    use rayon::prelude::*;

    let stream = &rig::cpu()?.stream;
    let falling: Vec<u32> = (0..20_000).rev().collect();
    let shared = std::sync::Mutex::new(stream.upload(&falling)?);
    (0..32).into_par_iter().try_for_each(|_| algo::sort(stream, &mut shared.lock().unwrap()))?;
    assert!(stream.download(&shared.lock().unwrap())?.is_sorted());
    Ok(())
}
