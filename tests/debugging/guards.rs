//! `ANYGPU_GUARD`: writes just outside a buffer, where nothing faults.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each overrun stays within a guard band")]

use anygpu::prelude::*;

use crate::warnings::{assert_silent, assert_warns, watched, with_check};

pub fn an_overrun_by_one_item_is_named<B: GpuBackend>() {
    with_check("ANYGPU_GUARD", "1", || {
        let past = "write to item 1000, past the end of a buffer of 1000 items";
        let launch = format!("launched at {}:{}:", file!(), line!() + 3);
        assert_warns::<B>(&["kernel `poke`: out of bounds", past, "\"x\"", &launch], |bench| {
            let mut x = bench.stream.zeros::<f32>(1000)?.with_label("x");
            bench.poke(&mut x, 4000, 1.0f32)?;
            // The band has been mended, so this launch is not blamed too.
            unsafe { bench.kernels.take_root(&bench.stream, Launch::over(1000), &mut x, 1000) }
        });
        assert_warns::<B>(&["item -1, before the start"], |bench| {
            bench.poke(&mut bench.stream.managed::<f64>(32)?, -8, 0.0f64)
        });
        assert_warns::<B>(&["item 7, past the end"], |bench| {
            bench.poke(&mut bench.stream.pinned::<u8>(7)?, 7, 0u8)
        });
        assert_warns::<B>(&["byte 10, past the end of a buffer of 10 bytes"], |bench| {
            let device = bench.stream.device();
            let memory = device_malloc(&device, 10)?;
            bench.poke(memory, 10, 0u8)?;
            unsafe { device_free(&device, memory) }
        });
        assert_warns::<B>(&["item 3, past the end", "in a graph replayed at"], |bench| unsafe {
            let mut x = bench.stream.zeros::<f32>(3)?;
            let overrun = |stream: &_| bench.kernels.take_root(stream, Launch::over(4), &mut x, 4);
            bench.stream.capture(overrun)?.replay(&bench.stream)
        });
        assert_silent::<B>(|bench| {
            let mut x = bench.stream.zeros::<u8>(7)?;
            assert!(x.device_ptr().address().is_multiple_of(256));
            [0, 6].into_iter().try_for_each(|offset| bench.poke(&mut x, offset, 1u8))
        });
    });
}

pub fn an_overrun_that_reads_another_band_is_named<B: GpuBackend>() {
    with_check("ANYGPU_GUARD", "1", || {
        for name in ["copy", "add"] {
            assert_warns::<B>(&[&format!("kernel `{name}`"), "item 5, past", "\"y\""], |bench| {
                let (stream, kernels) = (&bench.stream, &bench.kernels);
                let (x, mut y) = (stream.zeros::<f32>(5)?, stream.zeros::<f32>(5)?.with_label("y"));
                let kernel =
                    if name == "add" { kernels.add_kernel() } else { kernels.copy_kernel() };
                unsafe { kernel?.launch(stream, Launch::over(6), (&mut y, &x, 6usize)) }
            });
        }
    });
}

pub fn an_overrun_through_an_undeclared_pointer_blames_no_later_launch<B: GpuBackend>() {
    with_check("ANYGPU_GUARD", "1", || {
        let parts = ["work on the device: out of bounds", "by work before kernel `take_root`"];
        assert_warns::<B>(&parts, |bench| {
            let mut x = bench.stream.zeros::<f32>(5)?;
            bench.poke(x.device_ptr(), 20, 0.0f32)?;
            unsafe { bench.kernels.take_root(&bench.stream, Launch::over(5), &mut x, 5) }
        });
    });
}

pub fn the_checks_leak_nothing<B: GpuBackend>() {
    let variables = [("ANYGPU_GUARD", "1"), ("ANYGPU_NAN", "1")];
    let ending = crate::child::run(&variables, || {
        let device = Device::new(Faulty::new(B::open(0).unwrap())).unwrap();
        let (faults, stream) = (device.backend().faults(), device.stream().clone());
        let (kernels, mut x) = (watched::load(&device).unwrap(), stream.upload(&[4.0]).unwrap());
        unsafe { kernels.take_root(&stream, Launch::over(1), &mut x, 1).unwrap() };
        assert_eq!(stream.download(&x).unwrap(), [1.0f32]);
        drop((x, kernels, stream, device));
        assert_eq!(faults.outstanding(), 0);
    });
    ending.inspect(|ending| ending.assert_passed());
}
