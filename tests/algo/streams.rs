//! The scratch memory of a stream, under graphs and threads.

use anygpu::Result;
use anygpu::algo;
use anygpu::loops::Scalar;
use anygpu::prelude::*;

use crate::data::random;
use crate::rig::Rig;

fn wrapping_sum(x: &[u32]) -> u32 {
    x.iter().copied().fold(0, u32::wrapping_add)
}

pub fn graphs_replay<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (stream, len) = (&rig.stream, if rig.is_gpu() { 100_000 } else { 9000 });
    let (mut keys, mut flags) = (stream.zeros::<u32>(len)?, stream.zeros::<u8>(len)?);
    let (mut sums, mut chosen) = (stream.zeros(len)?, stream.zeros(len)?);
    let (mut total, mut count) = (stream.zeros(1)?, stream.zeros(1)?);
    let (ends, mut extremes) = (stream.upload(&[0, len as u64 - 1])?, stream.zeros(2)?);
    let graph = stream.capture(|stream| {
        algo::sort(stream, &mut keys)?;
        algo::gather(stream, &mut extremes, &keys, &ends)?;
        algo::exclusive_sum(stream, &mut sums, &keys)?;
        algo::select_into(stream, &mut count, &mut chosen, &keys, &flags)?;
        algo::sum_into(stream, &mut total, &keys)
    })?;
    for round in 1..=3 {
        let mut items = random(len + round)[round..].to_vec();
        stream.write(&mut keys, &items)?;
        stream
            .write(&mut flags, &(0..len).map(|at| u8::from(at % round == 0)).collect::<Vec<_>>())?;
        // SAFETY: the host borrows none of the graph's memory.
        unsafe { graph.replay(stream)? };
        items.sort_unstable();
        assert_eq!(stream.download(&keys)?, items);
        assert_eq!(stream.download(&extremes)?, [items[0], items[len - 1]]);
        assert_eq!(stream.download(&sums)?[len - 1], wrapping_sum(&items[..len - 1]));
        assert_eq!(stream.download(&total)?, [wrapping_sum(&items)]);
        let kept = stream.download(&chosen.slice(..stream.download(&count)?[0] as usize)?)?;
        assert_eq!(kept, items.into_iter().step_by(round).collect::<Vec<_>>());
    }
    Ok(())
}

pub fn primitives_run_in_batches_and_device_loops<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (stream, mut items) = (&rig.stream, random::<u32>(if rig.is_gpu() { 30_000 } else { 500 }));
    let (mut keys, mut sums) = (stream.upload(&items)?, stream.zeros(items.len())?);
    let mut step = |stream: &Stream<B>| {
        algo::sort(stream, &mut keys)?;
        algo::inclusive_sum(stream, &mut sums, &keys)?;
        stream.copy(&mut keys, &sums)
    };
    let steps = if rig.is_gpu() { 50 } else { 2 };
    stream.batch(|stream| (0..steps).try_for_each(|_| step(stream)))?;
    stream.repeat_until(&mut Scalar::new(stream, false)?, steps, |stream, _| step(stream))?;
    for _ in 0..2 * steps {
        items.sort_unstable();
        (1..items.len()).for_each(|at| items[at] = items[at].wrapping_add(items[at - 1]));
    }
    assert_eq!(stream.download(&keys)?, items);
    Ok(())
}

/// Bins items into cells in each way that there is, with no wait.
pub fn cells_are_binned_in_batches_and_graphs<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const CELLS: usize = 50;
    let (stream, len) = (&rig.stream, if rig.is_gpu() { 100_000 } else { 1100 });
    let (mut cell_of, mut masses) = (stream.zeros::<i32>(len)?, stream.zeros::<f32>(len)?);
    let cells = stream.upload(&Vec::from_iter(0..CELLS as i32))?;
    let (ones, backwards) = (vec![1.0; len], Vec::from_iter((0..len as u32).rev()));
    let (ones, backwards) = (stream.upload(&ones)?, stream.upload(&backwards)?);
    let (mut found, mut totals, mut runs) =
        (stream.zeros(len)?, stream.zeros(len)?, stream.zeros(1)?);
    let (mut counts, mut ends) = (stream.zeros::<u32>(CELLS)?, stream.zeros::<u32>(CELLS)?);
    let mut reversed = stream.zeros(len)?;
    for is_batch in [true, false] {
        let cell = |key: u32| (key % CELLS as u32) as i32;
        let mut items = Vec::from_iter(random(len + usize::from(is_batch)).into_iter().map(cell));
        items.truncate(len);
        items.sort_unstable_by(|a, b| b.cmp(a));
        stream.write(&mut reversed, &items)?;
        let mut step = |stream: &Stream<B>| {
            algo::gather_no_wait(stream, &mut cell_of, &reversed, &backwards)?;
            algo::scatter_no_wait(stream, &mut masses, &ones, &backwards)?;
            algo::histogram(stream, &mut counts, &cell_of)?;
            algo::upper_bound(stream, &mut ends, &cell_of, &cells)?;
            algo::sum_by_key_into(stream, &mut runs, &mut found, &mut totals, &cell_of, &masses)
        };
        if is_batch {
            stream.batch(|stream| (0..3).try_for_each(|_| step(stream)))?;
        } else {
            let graph = stream.capture(step)?;
            // SAFETY: the host borrows none of the graph's memory.
            (0..3).try_for_each(|_| unsafe { graph.replay(stream) })?;
        }
        let sizes = Vec::from_iter(items.chunk_by(i32::eq).rev().map(|run| run.len() as u32));
        assert_eq!(stream.download(&counts)?, sizes);
        let sums = (1..=CELLS).map(|cells| wrapping_sum(&sizes[..cells]));
        assert_eq!(stream.download(&ends)?, Vec::from_iter(sums));
        assert_eq!(stream.download(&runs)?, [CELLS as u64]);
        let masses = Vec::from_iter(sizes.iter().map(|&size| size as f32));
        assert_eq!(stream.download(&totals.slice(..CELLS)?)?, masses);
    }
    Ok(())
}

pub fn threads_share_a_stream<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let stream = &rig.stream;
    let work = |thread: usize| -> Result<()> {
        for round in 1..4 {
            let mut items = random::<u32>(if rig.is_gpu() { 30_000 } else { 500 } * round + thread);
            let (mut keys, mut sums) = (stream.upload(&items)?, stream.zeros(items.len())?);
            algo::sort(stream, &mut keys)?;
            algo::inclusive_sum(stream, &mut sums, &keys)?;
            assert_eq!(algo::sum(stream, &keys)?, wrapping_sum(&items));
            assert_eq!(stream.download(&sums)?.pop(), Some(wrapping_sum(&items)));
            items.sort_unstable();
            assert_eq!(stream.download(&keys)?, items);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = [0, 1, 2].map(|thread| scope.spawn(move || work(thread)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}
