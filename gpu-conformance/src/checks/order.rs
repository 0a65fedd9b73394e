//! What ordering costs in driver calls, and what it guarantees to threads.

use gpu_core::backend::Call;
use gpu_core::{GpuBackend, Result};

use crate::support::{Arithmetic, Rig, assert_same, counting};

pub fn one_stream_costs_no_extra_call<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let (stream, kernels) = (device.new_stream()?, Arithmetic::load(&device)?);
    let (mut totals, mut terms) = (stream.zeros::<u32>(64)?, stream.zeros::<u32>(64)?);
    let mut copied = stream.zeros::<u32>(64)?;
    kernels.accumulate(&stream, &mut totals, &terms)?;
    let before = faults.calls();
    for round in 1..=20 {
        stream.fill(&mut terms, round)?;
        kernels.accumulate(&stream, &mut totals, &terms)?;
        stream.copy(&mut copied, &totals)?;
    }
    assert_eq!(faults.calls() - before, 60);
    assert_eq!(stream.download(&copied)?, [210; 64]);
    Ok(())
}

pub fn one_wait_covers_all_earlier_work<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let (producer, consumer) = (device.new_stream()?, device.new_stream()?);
    let (kernels, mut totals) = (Arithmetic::load(&device)?, consumer.zeros::<u32>(64)?);
    let terms: Result<Vec<_>> = (1..=10).map(|term| producer.upload(&[term; 64])).collect();
    let (terms, before) = (terms?, faults.calls_of(Call::StreamWaitEvent));
    for term in terms.iter().rev() {
        kernels.accumulate(&consumer, &mut totals, term)?;
    }
    assert!(faults.calls_of(Call::StreamWaitEvent) - before <= 1);
    assert_eq!(consumer.download(&totals)?, [55; 64]);
    Ok(())
}

pub fn a_buffer_is_passed_round_many_streams<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (pool, kernels) = (device.stream_pool(5)?, Arithmetic::load(&device)?);
    let (mut items, mut expected) = (pool.next().zeros::<u32>(3000)?, 0u32);
    for round in 0..100 {
        // Every tenth stream is dropped with its work still queued.
        let stream = if round % 10 == 0 { device.new_stream()? } else { pool.next().clone() };
        kernels.affine(&stream, &mut items, 3, round)?;
        expected = expected.wrapping_mul(3).wrapping_add(round);
    }
    assert_same(&device.stream().download(&items)?, &[expected; 3000]);
    Ok(())
}

pub fn hundreds_of_slices_are_each_remembered<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (pool, mut items) = (device.stream_pool(3)?, device.stream().zeros::<u32>(500)?);
    for index in 0..500 {
        pool.next().fill(&mut items.slice_mut(index..=index)?, index as u32)?;
    }
    assert_same(&device.stream().download(&items)?, &counting(0, 500));
    Ok(())
}

pub fn threads_share_a_stream_and_a_source<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (shared, kernels) = (device.stream(), Arithmetic::load(&device)?);
    let terms = shared.upload(&[2u32; 100])?;
    let add_up = || -> Result<()> {
        let (own, mut totals) = (device.new_stream()?, shared.zeros::<u32>(100)?);
        for _ in 0..50 {
            kernels.accumulate(shared, &mut totals, &terms)?;
            kernels.accumulate(&own, &mut totals, &terms)?;
        }
        assert_eq!(shared.download(&totals)?, [200; 100]);
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(add_up));
        threads.into_iter().try_for_each(|thread| thread.join().expect("a thread panicked"))
    })
}
