//! Histograms.

use std::ops::{Bound, RangeBounds};

use anygpu::Result;
use anygpu::algo::{self, Index, IntegerKey, Number};
use anygpu::float16::f16;
use anygpu::prelude::*;
use fastrand::Rng;

use crate::data::{offset_for, random};
use crate::rig::Rig;

fn counted<C: From<u32>>(bins: usize, places: impl Iterator<Item = usize>) -> Vec<C> {
    let mut counts = vec![0; bins];
    places.filter(|&bin| bin < bins).for_each(|bin| counts[bin] += 1);
    counts.into_iter().map(C::from).collect()
}

fn check_keys<K: IntegerKey + TryInto<usize>, C: Index + From<u32>, B: GpuBackend>(
    rig: &Rig<B>,
    keys: &[K],
    bins: usize,
) -> Result<()> {
    let (placed, mut counts) = (rig.place(keys, offset_for(keys.len()))?, rig.room::<C>(bins, 1)?);
    algo::histogram(&rig.stream, &mut counts.view_mut(), &placed.view())?;
    let expected = counted(bins, keys.iter().filter_map(|&key| key.try_into().ok()));
    counts.assert_holds(&expected, &format!("the histogram of {} keys", keys.len()));
    Ok(())
}

pub fn histograms_of_keys<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let mut rng = Rng::with_seed(19);
    let lengths = rig.lengths_of::<i32>(rig.tuning.histogram);
    let few = lengths.into_iter().zip([7, 1, 256, 0, 4096].into_iter().cycle());
    // These take each place that tallies can be kept in.
    let long = if rig.is_gpu() { 5_000_003 } else { 250_003 };
    let many = [(long, 300), (long, 4097), (long, 60_000), (long, 1 << 20), (999, 5000)];
    for (case, (len, bins)) in few.chain(many).enumerate() {
        let mut keys = Vec::from_iter((0..len).map(|_| match rng.u8(..16) {
            0 => rng.i32(..),
            1..8 if case % 2 == 0 => bins / 3,
            _ => rng.i32(-1..=bins),
        }));
        keys[..len / 8].sort_unstable();
        check_keys::<i32, u32, B>(rig, &keys, bins as usize)?;
    }
    check_keys::<i8, u64, B>(rig, &random(70_001), 300)?;
    check_keys::<u64, u32, B>(rig, &[0, 1 << 32, 2, (1 << 32) + 2, u64::MAX], 3)
}

/// Compares with a search among the edges, for random items and those on and beside each edge.
fn check_even<T: Number + Into<f64>, B: GpuBackend>(
    rig: &Rig<B>,
    (range, bins): ((Bound<f64>, Bound<f64>), usize),
    rounded: fn(f64) -> f64,
    around: fn(f64) -> [T; 3],
) -> Result<()> {
    let (Bound::Included(low), Bound::Included(high) | Bound::Excluded(high)) = range else {
        unreachable!("each range has two ends")
    };
    let step = (high - low) / bins as f64;
    let edges = Vec::from_iter((0..bins).map(|bin| rounded(low + bin as f64 * step)));
    let mut rng = Rng::with_seed(bins as u64);
    let anywhere = (0..2000).map(|_| low + (high - low) * (1.2 * rng.f64() - 0.1));
    let special = [high, 0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    let x = Vec::from_iter(edges.iter().copied().chain(anywhere).chain(special).flat_map(around));

    let (placed, mut counts) = (rig.place(&x, offset_for(bins))?, rig.room::<u32>(bins, 0)?);
    algo::histogram_even(&rig.stream, &mut counts.view_mut(), &placed.view(), range)?;
    let rounded_range = (range.0.map(rounded), range.1.map(rounded));
    let inside = x.iter().map(|&item| item.into()).filter(|item| rounded_range.contains(item));
    let places = inside.map(|item| edges.partition_point(|edge| *edge <= item) - 1);
    counts.assert_holds(&counted(bins, places), &format!("even bins over {range:?}"));
    Ok(())
}

pub fn histograms_of_even_bins<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let mut rng = Rng::with_seed(20);
    let chosen = [(0.0, 49.0, 49), (0.0, 1.0, 10), (-1e38, 1e38, 1), (1e6, 1e6 + 8.0, 64)];
    let drawn = (0..12).map(|_| {
        let low = 100.0 * rng.f64() - 50.0;
        (low, low + 0.1 + 30.0 * rng.f64(), rng.usize(1..6000))
    });
    for (case, (low, high, bins)) in chosen.into_iter().chain(drawn).enumerate() {
        let end = if case % 2 == 0 { Bound::Excluded(high) } else { Bound::Included(high) };
        let shape = ((Bound::Included(low), end), bins);
        let single = |number| f64::from(number as f32);
        check_even(rig, shape, single, |at| {
            [(at as f32).next_down(), at as f32, (at as f32).next_up()]
        })?;
        // Those with more bins, which have no table of edges, would take one more kernel.
        if bins < 4096 || rig.is_gpu() {
            check_even(rig, shape, |edge| edge, |at| [at.next_down(), at, at.next_up()])?;
        }
        if rig.is_gpu() {
            check_even(rig, shape, single, |at| [f16::from_f64(at); 3])?;
            check_even(rig, shape, |edge| edge, |at| [at as i16; 3])?;
            check_even(rig, shape, |edge| edge, |at| [at as i8; 3])?;
        }
    }

    // These are NumPy's counts.
    let (stream, mut counts) = (&rig.stream, rig.stream.zeros::<u32>(10)?);
    let tenths = stream.upload(&[0.1, 0.3, 0.6, 0.7, 1.0])?;
    algo::histogram_even(stream, &mut counts, &tenths, 0.0..=1.0)?;
    assert_eq!(stream.download(&counts)?, [0, 1, 1, 0, 0, 1, 1, 0, 0, 1]);
    Ok(())
}
