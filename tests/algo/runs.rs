//! Runs of equal keys.

use anygpu::Result;
use anygpu::algo::tuning::Tile;
use anygpu::algo::{self, Operator};
use anygpu::float16::f16;
use anygpu::prelude::*;
use anygpu::vector::Uint2;
use fastrand::Rng;

use crate::data::{Arithmetic, Ordered, offset_for, random, rounding};
use crate::rig::Rig;

/// Keys at each awkward length, in runs from one item to many tiles.
fn inputs<K: Ordered, B: GpuBackend>(rig: &Rig<B>, total_size: usize) -> Vec<Vec<K>> {
    let Tile { threads, per_thread } = rig.tuning.run_items(size_of::<K>() + total_size);
    let tile = threads * per_thread;
    let edges = rig.lengths(threads, tile).into_iter();
    let group = threads.min(rig.stream.device().info().warp_size as usize);
    let many_groups = (rig.tuning.scan_window + 2) * group * tile + 5;
    let shapes = edges.zip([1, 3, 40, 3 * tile].into_iter().cycle());
    let mut rng = Rng::with_seed(21);
    let keys = |(len, longest): (usize, usize)| {
        let keys = K::awkward(len).into_iter().cycle();
        let run = |key| std::iter::repeat_n(key, rng.usize(1..=longest));
        keys.flat_map(run).take(len).collect()
    };
    let mut inputs = Vec::from_iter(shapes.chain([(many_groups, many_groups / 2)]).map(keys));
    // Zero is also what fills the last tile.
    inputs.push(vec![K::zeroed(); 2 * tile + 3]);
    inputs
}

/// The key of each run, and its values combined from the first to the last.
fn by_key<K: Ordered, T: Copy>(keys: &[K], values: &[T], join: fn(T, T) -> T) -> (Vec<K>, Vec<T>) {
    let mut values = values.iter().copied();
    let runs = keys.chunk_by(|a, b| a.order(b).is_eq());
    runs.map(|run| (run[0], values.by_ref().take(run.len()).reduce(join).unwrap())).unzip()
}

pub fn unique_keys_and_run_lengths<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    for keys in inputs::<i8, B>(rig, 0) {
        let (len, (expected, _)) = (keys.len(), by_key(&keys, &keys, |a, _| a));
        let (keys, mut out) = (rig.place(&keys, offset_for(len))?, rig.room(len, len % 3)?);
        assert_eq!(algo::unique(&rig.stream, &mut out.view_mut(), &keys.view())?, expected.len());
        out.assert_holds(&expected, "unique");
    }
    for keys in inputs::<f64, B>(rig, size_of::<u32>()) {
        let len = keys.len();
        let expected = by_key(&keys, &vec![1u32; len], |a, b| a + b);
        let (keys, mut runs) = (rig.place(&keys, offset_for(len))?, rig.room(1, 1)?);
        let (mut out, mut lengths) = (rig.room(len, len % 3)?, rig.room(len, len % 2)?);
        algo::run_lengths_into(
            &rig.stream,
            &mut runs.view_mut(),
            &mut out.view_mut(),
            &mut lengths.view_mut(),
            &keys.view(),
        )?;
        out.assert_holds(&expected.0, "the runs' keys");
        lengths.assert_holds(&expected.1, "their lengths");
        runs.assert_holds(&[expected.0.len() as u64], "their number");
    }
    Ok(())
}

/// The outputs and the inputs of a reduction by key.
type Arrays<'a, K, T, B> =
    (&'a mut Slice<K, B>, &'a mut Slice<T, B>, &'a Slice<K, B>, &'a Slice<T, B>);

fn check<K: Ordered, T: Pod, B: GpuBackend>(
    rig: &Rig<B>,
    values: fn(usize) -> Vec<T>,
    join: fn(T, T) -> T,
    reduce: impl Fn(Arrays<'_, K, T, B>) -> Result<usize>,
) -> Result<()> {
    for keys in inputs::<K, B>(rig, size_of::<T>()) {
        let (len, values) = (keys.len(), values(keys.len()));
        let expected = by_key(&keys, &values, join);
        let (keys, values) = (rig.place(&keys, offset_for(len))?, rig.place(&values, len % 2)?);
        let (mut out_keys, mut totals) = (rig.room(len, len % 3)?, rig.room(len, len % 4)?);
        let runs = reduce((
            &mut out_keys.view_mut(),
            &mut totals.view_mut(),
            &keys.view(),
            &values.view(),
        ))?;
        assert_eq!(runs, expected.0.len(), "{len}");
        out_keys.assert_holds(&expected.0, "the runs' keys");
        totals.assert_holds(&expected.1, "their totals");
    }
    Ok(())
}

pub fn reductions_by_key<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let stream = &rig.stream;
    check::<u32, f32, B>(rig, f32::exact, f32::plus, |(a, b, c, d)| {
        algo::sum_by_key(stream, a, b, c, d)
    })?;
    check::<u128, i16, B>(rig, random, i16::least, |(a, b, c, d)| {
        algo::min_by_key(stream, a, b, c, d)
    })?;
    if rig.is_gpu() {
        check::<u64, i64, B>(rig, random, i64::plus, |(a, b, c, d)| {
            algo::sum_by_key(stream, a, b, c, d)
        })?;
        check::<u16, f64, B>(rig, f64::exact, f64::greatest, |(a, b, c, d)| {
            algo::max_by_key(stream, a, b, c, d)
        })?;
    }

    // Maps of the form x * t + y, whose composition depends on the order.
    let compose = Operator::new(Uint2::new(1, 0), "make_uint2(a.x * b.x, a.y * b.x + b.y)");
    let maps = |len| random(len).into_iter().map(|[x, y]: [u32; 2]| Uint2::new(x | 1, y)).collect();
    let composed = |a: Uint2, b: Uint2| Uint2::new(a.x.times(b.x), a.y.times(b.x).plus(b.y));
    check::<u32, Uint2, B>(rig, maps, composed, |(a, b, c, d)| {
        // SAFETY: the operator only computes.
        unsafe { algo::reduce_by_key(stream, a, b, c, d, &compose) }
    })
}

pub fn sums_by_key_are_accurate_and_repeat<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (stream, len) = (&rig.stream, if rig.is_gpu() { 3_000_000 } else { 40_000 });
    let keys = stream.upload(&Vec::from_iter((0..len).map(|at| u32::from(at >= len / 2))))?;
    let (mut out_keys, mut totals) = (stream.zeros(len)?, stream.zeros(len)?);

    // One running total would lose every one of the small items.
    let mut values = rounding(len);
    values[..len / 2].fill(f32::EPSILON / 2.0);
    values[0] = 1.0;
    let mut seen = Vec::new();
    for offset in 0..4 {
        let values = rig.place(&values, offset)?;
        algo::sum_by_key(stream, &mut out_keys, &mut totals, &keys, &values.view())?;
        seen.push(stream.download(&totals.slice(..2)?)?);
    }
    assert!(seen.iter().all(|totals| *totals == seen[0]), "{seen:?}");
    let exact: f64 = values[..len / 2].iter().copied().map(f64::from).sum();
    assert!((f64::from(seen[0][0]) - exact).abs() < 32.0 * f64::from(f32::EPSILON), "{seen:?}");

    // A total in `f16` would be infinite between the first two items of a run and its last two.
    let mut halves = vec![f16::from_f32(0.0); len];
    for run in halves.chunks_mut(len / 2) {
        run[..3].copy_from_slice(&[f16::MAX, f16::MAX, f16::ONE]);
        run[len / 2 - 2..].fill(f16::MIN);
    }
    let mut totals = rig.room(len, 0)?;
    algo::sum_by_key(
        stream,
        &mut out_keys,
        &mut totals.view_mut(),
        &keys,
        &stream.upload(&halves)?,
    )?;
    totals.assert_holds(&[f16::ONE; 2], "halves");
    Ok(())
}
