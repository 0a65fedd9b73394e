//! How the calls fit with streams, batches, captures, threads and the end of a device.

use anygpu::loops::Scalar;
use anygpu::prelude::*;
use anygpu::{Grid, Result, math};
use num_complex::Complex64;

use crate::rig::assert_refused;

/// Doubles a square of equal cells by a product, and leaves it so through a transform and its inverse.
struct Doubler<B> {
    field: Grid<f64, 2, B>,
    factor: Grid<f64, 2, B>,
    product: Grid<f64, 2, B>,
    spectrum: Grid<Complex64, 2, B>,
}

impl<B: GpuBackend> Doubler<B> {
    /// `side` is a power of two, so that nothing is rounded.
    fn new(stream: &Stream<B>, side: usize) -> Result<Self> {
        let filled = |value| Grid::upload(stream, [side; 2], &vec![value; side * side]);
        let spectrum = Grid::zeros(stream, [side, side / 2 + 1])?;
        let (field, factor) = (filled(1.0)?, filled(2.0 / side as f64)?);
        Ok(Self { field, factor, product: filled(0.0)?, spectrum })
    }

    fn step(&mut self, [first, second, third]: [&Stream<B>; 3]) -> Result<()> {
        math::matmul(first, &mut self.product, &self.field, &self.factor)?;
        math::rfftn(second, &mut self.spectrum, &self.product)?;
        math::irfftn(third, &mut self.field, &self.spectrum)
    }

    #[track_caller]
    fn assert_holds(&self, stream: &Stream<B>, value: f64) {
        let cells = stream.download(&self.field).unwrap();
        assert_eq!(cells.into_iter().find(|cell| (cell / value - 1.0).abs() > 1e-12), None);
    }
}

/// On a GPU, each call takes far longer than the host takes to make the next.
fn slow_side<B: GpuBackend>(stream: &Stream<B>) -> usize {
    if stream.device().info().is_cpu { 16 } else { 2048 }
}

pub fn calls_are_ordered_among_streams<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (second, third) = (stream.device().new_stream()?, stream.device().new_stream()?);
    let mut doubler = Doubler::new(stream, slow_side(stream))?;
    (0..5).try_for_each(|_| doubler.step([stream, &second, &third]))?;
    doubler.assert_holds(&second, 32.0);
    second.fill(&mut doubler.field, 3.0)?;
    doubler.step([stream, &second, &third])?;
    third.fill(&mut doubler.factor, f64::NAN)?;
    doubler.assert_holds(stream, 6.0);
    Ok(())
}

pub fn calls_work_in_a_batch<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let mut doubler = Doubler::new(stream, 8)?;
    stream.batch(|stream| {
        (0..20).try_for_each(|_| {
            // The batch holds this copy back, and the product must still come after it.
            std::mem::swap(&mut doubler.field, &mut doubler.product);
            stream.copy(&mut doubler.field, &doubler.product)?;
            doubler.step([stream; 3])
        })
    })?;
    doubler.assert_holds(stream, f64::from(1 << 20));
    Ok(())
}

pub fn captures_are_refused<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let mut doubler = Doubler::new(stream, 2)?;
    let captured = stream.capture(|stream| doubler.step([stream; 3]));
    assert_refused(captured.map(drop), "matmul", "cannot be captured");
    let repeated = stream.repeat_until(&mut Scalar::new(stream, false)?, 2, |stream, _| {
        math::rfftn(stream, &mut doubler.spectrum, &doubler.field)
    });
    assert_refused(repeated.map(drop), "rfftn", "a loop that the device runs");
    doubler.step([stream; 3])?;
    doubler.assert_holds(stream, 2.0);
    Ok(())
}

/// They share a handle and plans, each on a stream of its own, and two also share one stream.
pub fn threads_share_a_device<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let device = stream.device();
    let streams = [stream.clone(), stream.clone(), device.new_stream()?, device.new_stream()?];
    let work = |(stream, start): (&Stream<B>, u32)| {
        let mut doubler = Doubler::new(stream, slow_side(stream) / 4)?;
        stream.fill(&mut doubler.field, f64::from(start))?;
        (0..20).try_for_each(|_| doubler.step([stream; 3]))?;
        doubler.assert_holds(stream, f64::from(start << 20));
        Ok(())
    };
    std::thread::scope(|scope| {
        let start = |job| scope.spawn(move || work(job));
        let threads: Vec<_> = streams.iter().zip(1..).map(start).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

/// A reset would take the GPU from the other tests, so this runs in a process of its own.
pub fn devices_close_and_reset<B: GpuBackend>(_: &Stream<B>) -> Result<()> {
    let body = || {
        let device = Device::new(B::open(0).unwrap())?;
        for _ in 0..2 {
            let stream = device.stream();
            let mut doubler = Doubler::new(stream, 64)?;
            doubler.step([stream; 3])?;
            doubler.assert_holds(stream, 2.0);
            // The plans and the handle go while this step may still be running.
            doubler.step([stream; 3])?;
            drop(doubler);
            // SAFETY: nothing else in this process has used the GPU.
            unsafe { device_reset(&device)? };
        }
        Doubler::new(device.stream(), slow_side(device.stream()) / 2)?.step([device.stream(); 3])
    };
    if let Some(ending) = crate::child::run(&[], || body().unwrap()) {
        ending.assert_passed();
    }
    Ok(())
}

/// Only this back end has graphs by default.
mod cuda {
    use anygpu::backend::Call;

    use super::*;

    #[test]
    #[ignore = "needs an NVIDIA GPU, cuBLAS and cuFFT"]
    fn a_batch_still_sends_graphs() -> Result<()> {
        let device = Device::<Faulty<Cuda>>::open(0)?;
        let mut doubler = Doubler::new(device.stream(), 8)?;
        device.stream().batch(|stream| {
            doubler.step([stream; 3])?;
            (0..10_000).try_for_each(|_| stream.copy(&mut doubler.product, &doubler.field))
        })?;
        doubler.assert_holds(device.stream(), 2.0);
        assert!(device.backend().faults().calls_of(Call::GraphLaunch) > 0);
        Ok(())
    }
}
