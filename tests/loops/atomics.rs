//! Atomics.

use anygpu::Result;
use anygpu::loops::atomic;
use anygpu::prelude::*;

const COUNT: usize = 100_000;

pub fn histograms_and_extremes<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let keys = stream.upload(&Vec::from_iter((0..COUNT).map(|index| (index % 4) as u8)))?;
    let (mut bins, mut signed) = (stream.zeros::<u32>(4)?, stream.zeros::<i64>(3)?);
    let (mut singles, mut doubles) = (stream.zeros::<f32>(3)?, stream.upload(&[1.0f64, 0.0])?);
    stream
        .for_each((&keys, atomic(&mut bins)), kernel!(|(key, bins)| bins.add(key as usize, 1)))?;
    stream.for_each(
        (0..COUNT, atomic(&mut signed), atomic(&mut singles), atomic(&mut doubles)),
        kernel!(|(index, signed, singles, doubles)| {
            signed.fetch_sub(0, 3);
            signed.min(1, 7 - index as i64);
            signed.max(2, index as i64 - 7);
            singles.add(0, 0.5);
            singles.min(1, -(index as f32));
            singles.max(2, if index == 777 { f32::NAN } else { index as f32 });
            doubles.fetch_sub(1, 0.25);
            if index % 10_000 == 0 {
                let mut seen = doubles.load(0);
                while let Err(newer) = doubles.compare_exchange(0, seen, 2.0 * seen) {
                    seen = newer;
                }
            }
        }),
    )?;
    assert_eq!(stream.download(&bins)?, [25_000; 4]);
    assert_eq!(stream.download(&signed)?, [-300_000, -99_992, 99_992]);
    let singles = stream.download(&singles)?;
    assert!(singles[..2] == [50_000.0, -99_999.0] && singles[2].is_nan(), "{singles:?}");
    assert_eq!(stream.download(&doubles)?, [1024.0, -25_000.0]);
    Ok(())
}

pub fn cell_lists_and_queues<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (mut heads, mut links) = (stream.upload(&[u32::MAX; 10])?, stream.zeros::<u32>(COUNT)?);
    let (mut length, mut queue) = (stream.zeros::<usize>(1)?, stream.zeros::<[u16; 3]>(100)?);
    stream.for_each(
        (0..COUNT, &mut links, atomic(&mut heads), atomic(&mut length), atomic(&mut queue)),
        kernel!(|(index, link, heads, length, queue)| {
            *link = heads.swap(index % heads.len(), index as u32);
            if index % 1000 == 0 {
                queue.store(length.fetch_add(0, 1), [(index / 1000) as u16; 3]);
            }
        }),
    )?;
    let links = stream.download(&links)?;
    for (cell, head) in stream.download(&heads)?.into_iter().enumerate() {
        let next = |index: &u32| Some(links[*index as usize]).filter(|next| *next != u32::MAX);
        let mut members: Vec<_> = std::iter::successors(Some(head), next).take(COUNT).collect();
        members.sort_unstable();
        assert!(members.into_iter().eq((cell as u32..COUNT as u32).step_by(10)));
    }
    let mut queued = stream.download(&queue)?;
    queued.sort_unstable();
    assert!(queued.into_iter().eq((0..100).map(|item| [item; 3])));
    Ok(())
}

/// The CPU gathers additions in private, which no other atomic may notice.
pub fn additions_are_seen_in_order<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (mut counts, mut others) = (stream.zeros::<i64>(7)?, stream.zeros::<u32>(5)?);
    let (mut weights, mut seen) = (stream.upload(&[-0.0f32; 3])?, stream.zeros::<i64>(1)?);
    stream.for_each(
        (
            0..COUNT,
            atomic(&mut counts),
            atomic(&mut others),
            atomic(&mut weights),
            atomic(&mut seen),
        ),
        kernel!(|(index, counts, others, weights, seen)| {
            counts.add(index % 5, -2);
            others.add(index % 5, 1);
            weights.add(index % 2, 0.5);
            if index == 3000 {
                counts.add(6, 9);
                seen.store(0, counts.load(6));
            }
        }),
    )?;
    assert_eq!(stream.download(&counts)?, [-40_000, -40_000, -40_000, -40_000, -40_000, 0, 9]);
    assert_eq!((stream.download(&others)?, stream.download(&seen)?), (vec![20_000; 5], vec![9]));
    let weights = Vec::from_iter(stream.download(&weights)?.into_iter().map(f32::to_bits));
    assert_eq!(weights, [25_000.0, 25_000.0, -0.0].map(f32::to_bits));
    Ok(())
}
