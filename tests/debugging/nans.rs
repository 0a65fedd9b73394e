//! `ANYGPU_NAN`: which launch is named, for which float, and which NaNs are no findings.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each launch stays within its buffers")]

use anygpu::float16::{bf16, f16};
use anygpu::loops::{Max, Scalar, Sum};
use anygpu::prelude::*;
use anygpu::{DeviceCopy, Pod, Result, Zeroable, algo};

use crate::warnings::{Bench, Mesh, assert_silent, assert_warns, warnings, with_check};

const ITEMS: usize = 1000;

/// Twelve bytes, so that its floats fall on both halves of a word.
#[derive(Clone, Copy, DeviceCopy, Pod, Zeroable)]
#[repr(C)]
struct Particle {
    id: u32,
    velocity: [f32; 2],
}

impl<B: GpuBackend> Bench<B> {
    /// Item 77 turns negative in the second launch of `take_root`, and into a NaN in the third.
    fn almost_sound(&self) -> Result<Buffer<f32, B>> {
        let items: Vec<_> = (0..ITEMS).map(|i| if i == 77 { 2.0 } else { 1e30 }).collect();
        Ok(self.stream.upload(&items)?.with_label("energy"))
    }

    #[track_caller]
    fn take_root(&self, stream: &Stream<B>, x: &mut Slice<f32, B>) -> Result<()> {
        let count = x.len();
        unsafe { self.kernels.take_root(stream, Launch::over(count), x, count) }
    }
}

pub fn the_first_launch_that_makes_a_nan_is_named<B: GpuBackend>() {
    with_check("ANYGPU_NAN", "1", || {
        let named = ["kernel `take_root`: new NaN", "`x[77]` by launch number 3 ", "item 77 of"];
        let launch = format!("launched at {}:{}:", file!(), line!() + 3);
        assert_warns::<B>(&[&named[..], &[&launch, "buffer \"energy\""]].concat(), |bench| {
            let (stream, mut x) = (&bench.stream, bench.almost_sound()?);
            (0..4).try_for_each(|_| bench.take_root(stream, &mut x))?;
            let mut y = stream.zeros(ITEMS)?;
            unsafe { bench.kernels.add(stream, Launch::over(ITEMS), &mut y, &x, ITEMS) }
        });
        assert_warns::<B>(&named, |bench| {
            let mut x = bench.almost_sound()?;
            bench.stream.batch(|stream| (0..4).try_for_each(|_| bench.take_root(stream, &mut x)))
        });
        assert_warns::<B>(&[&named[..], &["in a graph replayed at"]].concat(), |bench| {
            let mut x = bench.almost_sound()?;
            let graph = bench.stream.capture(|stream| bench.take_root(stream, &mut x))?;
            (0..4).try_for_each(|_| unsafe { graph.replay(&bench.stream) })
        });
        assert_warns::<B>(&named, |bench| {
            let (mut x, mut done) = (bench.almost_sound()?, Scalar::new(&bench.stream, false)?);
            let body = |stream: &Stream<B>, _: &mut _| bench.take_root(stream, &mut x);
            bench.stream.repeat_until(&mut done, 4, body).map(drop)
        });
    });
}

pub fn old_nans_are_no_findings_and_hide_none<B: GpuBackend>() {
    with_check("ANYGPU_NAN", "1", || {
        let marked = |bench: &Bench<B>| bench.stream.upload(&[4.0, f32::NAN, 4.0, 4.0, -f32::NAN]);
        assert_silent::<B>(|bench| bench.take_root(&bench.stream, &mut marked(bench)?));
        assert_warns::<B>(&["`memory[2]`"], |bench| bench.poke(&mut marked(bench)?, 8, f32::NAN));
        // One marker goes as the new one comes, so their number stays the same.
        assert_warns::<B>(&["`memory[0]`"], |bench| {
            bench.poke(&mut marked(bench)?, 0, [f32::NAN, 0.0])
        });
        assert_warns::<B>(&["`y[1]`", "inputs already held"], |bench| {
            let (x, mut y) = (marked(bench)?, bench.stream.zeros(5)?);
            unsafe { bench.kernels.copy(&bench.stream, Launch::over(5), &mut y, &x, 5) }
        });

        let stale = |bench: &Bench<B>| {
            drop(bench.stream.upload(&[f32::NAN; ITEMS])?);
            unsafe { bench.stream.uninit::<f32>(ITEMS) }
        };
        assert_silent::<B>(|bench| {
            let (mut half, mut y) = (stale(bench)?, bench.stream.zeros(ITEMS)?);
            bench.poke(&mut half, 0, 1.0f32)?;
            unsafe { bench.kernels.copy(&bench.stream, Launch::over(ITEMS), &mut y, &half, ITEMS) }
        });
        assert_warns::<B>(&["`memory[9]`"], |bench| bench.poke(&mut stale(bench)?, 36, f32::NAN));
    });
}

/// Pokes `nan` into a view that starts and ends at seeded places, after values that are no NaNs.
fn find_in<B: GpuBackend, T: Pod + DeviceCopy, F: Pod>(at: (usize, &str), nan: F, fine: [F; 3]) {
    let mut rng = fastrand::Rng::with_seed((size_of::<T>() + at.0) as u64);
    for (start, count) in [(0, 100_001), (1, rng.usize(2..50)), (3, 1)] {
        let item = if start == 1 { rng.usize(..count) } else { count - 1 };
        let offset = (item * size_of::<T>() + at.0) as i64;
        let place = format!("`memory[{item}]{}` by launch number 4 ", at.1);
        assert_warns::<B>(&[&place, &format!("is item {} of", start + item)], |bench| {
            let mut buffer = bench.stream.zeros::<T>(start + count + 1)?;
            let mut view = buffer.slice_mut(start..start + count)?;
            fine.into_iter().chain([nan]).try_for_each(|it| bench.poke(&mut view, offset, it))
        });
    }
}

pub fn a_nan_is_found_in_any_type<B: GpuBackend>() {
    with_check("ANYGPU_NAN", "1", || {
        macro_rules! find {
            ($($item:ty, $float:ident, $at:expr;)*) => {$(
                let least_nan = $float::from_bits($float::INFINITY.to_bits() + 1);
                let fine = [$float::INFINITY, $float::NEG_INFINITY, $float::MAX];
                find_in::<B, $item, _>($at, least_nan, fine);
            )*};
        }
        find! {
            f32, f32, (0, "");
            f64, f64, (0, "");
            f16, f16, (0, "");
            bf16, bf16, (0, "");
            Particle, f32, (8, ".velocity[1]");
            [f64; 301], f64, (2400, "[300]");
        }
        assert_silent::<B>(|bench| {
            bench.poke(&mut bench.stream.zeros::<Particle>(3)?, 12, f32::NAN)?;
            bench.poke(&mut bench.stream.zeros::<u32>(3)?, 4, f32::NAN)?;
            bench.poke(&mut bench.stream.zeros::<f64>(3)?, 8, f32::NAN)
        });
    });
}

pub fn a_nan_is_found_behind_pointers<B: GpuBackend>() {
    with_check("ANYGPU_NAN", "1", || {
        assert_warns::<B>(&["kernel `normalise`", "written to item 1 "], |bench| {
            let volumes = bench.stream.managed::<f64>(2)?;
            let mesh = Mesh { count: 0, volumes: volumes.ptr() };
            let (kernel, launch) = (bench.kernels.normalise_kernel()?, Launch::new(1, 1));
            unsafe { kernel.launch(&bench.stream, launch.writes(&volumes), (mesh,)) }
        });
        // As a float, -2 would be a NaN.
        assert_silent::<B>(|bench| unsafe {
            let (device, launch) = (bench.stream.device(), Launch::new(1, 1));
            let (raw, bytes) = (device_malloc(&device, 8)?, bench.stream.zeros::<u8>(8)?);
            device_memset(&device, raw, 0, 8)?;
            for (launch, arena) in [(launch, raw), (launch.writes(&bytes), bytes.device_ptr())] {
                bench.kernels.mark_unused(&bench.stream, launch, arena, arena.byte_add(4))?;
            }
            device_free(&device, raw)
        });
        assert_warns::<B>(&["written to `memory[2]`"], |bench| {
            let buffer = bench.stream.pinned::<f32>(3)?;
            let (kernel, launch) =
                (bench.kernels.poke_kernel()?, Launch::new(1, 1).writes(&buffer));
            let arguments = (buffer.device_ptr(), 8i64, u64::from(f32::NAN.to_bits()), 4usize);
            unsafe { kernel.launch(&bench.stream, launch, arguments) }
        });
        assert_warns::<B>(
            &["kernel `take_root`", "`x[0]`", "byte 8 of a buffer"],
            |bench| unsafe {
                let device = bench.stream.device();
                let memory = device_malloc(&device, 16)?;
                device_memset(&device, memory, 0xc0, 16)?;
                bench.kernels.take_root(&bench.stream, Launch::over(2), memory.byte_add(8), 2)?;
                device_free(&device, memory)
            },
        );
    });
}

pub fn infinities_count_if_asked<B: GpuBackend>() {
    with_check("ANYGPU_NAN", "inf", || {
        let distances = |bench: &Bench<B>| bench.stream.upload(&[0.0, f32::INFINITY]);
        assert_silent::<B>(|bench| bench.poke(&mut distances(bench)?, 0, f32::MAX));
        assert_warns::<B>(&["new infinity", "`memory[0]`"], |bench| {
            bench.poke(&mut distances(bench)?, 0, f32::NEG_INFINITY)
        });
        assert_warns::<B>(&["new NaN", "`memory[1]`"], |bench| {
            bench.poke(&mut distances(bench)?, 4, f32::NAN)
        });
    });
}

pub fn nans_of_rust_kernels_and_primitives_are_named<B: GpuBackend>() {
    with_check("ANYGPU_NAN", "inf", || {
        let in_rust = warnings::<B>(|bench| {
            let mut x = bench.stream.upload(&[1.0f64, 4.0, -1.0])?.with_label("pressure");
            bench.stream.for_each(&mut x, kernel!(|x| *x = x.sqrt()))
        });
        assert!(in_rust[0].contains("item 2 of the buffer \"pressure\""));
        assert!(in_rust[0].contains(&format!("launched at {}:{}:", file!(), line!() - 3)));

        assert_warns::<B>(&["new infinity: written to `.1` of item 0"], |bench| {
            let x = bench.stream.upload(&vec![-f32::MAX; 100_000])?;
            let (mut totals, stream) = (Scalar::new(&bench.stream, (0.0, 0.0))?, &bench.stream);
            // The identity of `Max` is an infinity too, but is never a result.
            stream.reduce_into(&mut totals, &x, (Max, Sum), kernel!(|x| (x, x)))
        });
        assert_warns::<B>(&["new infinity", "launch number 2 "], |bench| {
            algo::sum(&bench.stream, &bench.stream.upload(&[1.0f32; 3])?)?;
            algo::sum(&bench.stream, &bench.stream.upload(&[f32::MAX; 3])?).map(drop)
        });
    });
}

pub fn with_debug_a_nan_is_a_fault<B: GpuBackend>() {
    with_check("ANYGPU_DEBUG", "1", || {
        let device = Device::new(B::open(0).unwrap()).unwrap();
        let kernels = crate::warnings::watched::load(&device).unwrap();
        let bench = Bench { stream: device.stream().clone(), kernels };
        let mut x = bench.almost_sound().unwrap();
        let launched = (0..4).try_for_each(|_| bench.take_root(&bench.stream, &mut x));
        let error = launched.and_then(|()| device.synchronize()).unwrap_err();
        eprintln!("{error}");
        let fault = error.fault().unwrap();
        assert!(error.is_fatal() && fault.is_certain());
        assert_eq!((fault.kernel(), fault.item()), ("take_root", Some(77)));
        assert_eq!(fault.buffer().unwrap().label(), Some("energy"));
    });
}
