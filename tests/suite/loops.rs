//! What loops keep on a device, which must not keep it from closing or from being reset.

use anygpu::Result;
use anygpu::backend::Call;
use anygpu::loops::{Scalar, Sum};
use anygpu::prelude::*;

use crate::discrete::Discrete;
use crate::process::in_child;

/// Doubles 1 until it passes `goal`, and gives the rounds and the number.
fn doublings<B: GpuBackend>(stream: &Stream<B>, goal: u32, most: usize) -> Result<(usize, u32)> {
    let (mut number, mut copy) = (Scalar::new(stream, 1u32)?, stream.zeros(1)?);
    let rounds = stream.repeat_until(&mut Scalar::new(stream, false)?, most, |stream, done| {
        stream.for_each(
            (&mut number, done),
            kernel!(|(number, done)| {
                *number *= 2;
                *done = *number > goal;
            }),
        )?;
        stream.copy(&mut copy, &number.view())
    })?;
    Ok((rounds.get(stream)?, stream.download(&copy)?[0]))
}

#[test]
fn a_refusal_leaves_no_new_scalar_unset() -> Result<()> {
    let device = Device::new(Faulty::new(Discrete(crate::cpu().open(0).unwrap())))?;
    let (stream, mut made) = (device.stream(), Vec::new());
    let (mut to, from) = (stream.zeros::<u32>(1)?, stream.zeros::<u32>(1)?);
    device.backend().faults().fail_each(Call::MemcpyAsync, ErrorKind::Driver);
    let refused = stream.batch(|stream| {
        stream.copy(&mut to, &from)?;
        Scalar::new(stream, 7u32).map(|scalar| made.push(scalar))
    });
    device.backend().faults().heal();
    assert_eq!(refused.unwrap_err().call(), "copy");
    made.iter().try_for_each(|scalar| scalar.get(stream).map(|value| assert_eq!(value, 7)))
}

#[test]
fn a_stream_keeps_only_so_many_loops() -> Result<()> {
    let device = Device::new(Faulty::new(Discrete(crate::cpu().open(0).unwrap())))?;
    let (stream, faults) = (device.stream(), device.backend().faults());
    let (mut done, mut item) = (Scalar::new(stream, false)?, stream.zeros::<u32>(1)?);
    for fills in 1..=150 {
        let rounds = stream.repeat_until(&mut done, 1, |on, _| {
            (0..fills).try_for_each(|_| on.fill(&mut item, 1))
        })?;
        assert_eq!(rounds.get(stream)?, 1);
    }
    assert_eq!(faults.calls_of(Call::GraphCreateLoop) - faults.calls_of(Call::GraphDestroy), 129);
    Ok(())
}

pub fn a_loop_keeps_one_graph_and_survives_any_error<B: GpuBackend>() {
    in_child(&[], || match device_info::<B>(0)?.is_cpu {
        true => fail_each_call_of_a_loop(Discrete(B::open(0).unwrap())),
        false => fail_each_call_of_a_loop(B::open(0).unwrap()),
    });
}

fn fail_each_call_of_a_loop<B: GpuBackend>(backend: B) -> Result<()> {
    let device = Device::new(Faulty::new(backend))?;
    let (stream, faults) = (device.stream(), device.backend().faults());
    for (goal, most, expected) in [(100, 20, (7, 128)), (1000, 20, (10, 1024)), (1000, 3, (3, 8))] {
        assert_eq!(doublings(stream, goal, most)?, expected);
    }
    if device.info().backend != "hip" {
        assert_eq!(
            [Call::GraphCreateLoop, Call::GraphLaunch].map(|it| faults.calls_of(it)),
            [1, 3]
        );
    }
    for has_loops in [true, false] {
        for nth in 1.. {
            let injected = faults.injected();
            faults.heal();
            if !has_loops {
                faults.fail_each(Call::GraphCreateLoop, ErrorKind::Unsupported);
                faults.fail_each(Call::GraphLaunch, ErrorKind::Unsupported);
            }
            let calls = faults.calls();
            faults.fail_nth(nth, ErrorKind::Driver);
            match doublings(stream, 4 + nth as u32 % 3, 20) {
                Ok(found) => assert_eq!(found, (3, 8), "failing call {nth}"),
                Err(error) => assert!(
                    error.location().file() == file!() && faults.injected() > injected,
                    "{error}"
                ),
            }
            if faults.calls() - calls < nth {
                break;
            }
        }
    }
    faults.heal();
    drop(device);
    assert_eq!(faults.outstanding(), 0);
    Ok(())
}

/// Leaves kernels and graphs on the device, and scratch memory on its default stream and on another.
fn run_loops<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    for stream in [device.stream(), &device.new_stream()?] {
        let mut items = stream.zeros::<usize>(100)?;
        stream.for_each((0..100, &mut items), kernel!(|(index, item)| *item = index))?;
        assert_eq!(stream.reduce(&items, Sum, kernel!(|item| item))?, 4950);
        assert_eq!(doublings(stream, 100, 20)?, (7, 128));
    }
    Ok(())
}

pub fn a_device_closes_after_loops<B: GpuBackend>() {
    in_child(&[], || {
        let device = Device::new(Faulty::new(B::open(0).unwrap()))?;
        let faults = device.backend().faults();
        run_loops(&device)?;
        assert_ne!(faults.outstanding(), 0);
        drop(device);
        assert_eq!(faults.outstanding(), 0);
        Ok(())
    });
}

pub fn a_device_resets_after_loops<B: GpuBackend>() {
    in_child(&[], || {
        let device = Device::<Faulty<B>>::open(0)?;
        for _ in 0..2 {
            run_loops(&device)?;
            // SAFETY: nothing else in this process uses the device.
            unsafe { device_reset(&device)? };
            assert_eq!(device.backend().faults().outstanding(), 0);
        }
        Ok(())
    });
}
